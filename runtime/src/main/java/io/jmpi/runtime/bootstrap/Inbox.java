package io.jmpi.runtime.bootstrap;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.PeerFailedException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The notices for one rank. The first settles the exchange, and later ones go to the listener. {@link #post} only
 * queues, so it may be called under any lock; {@link #dispatch} calls the listener, and holds no lock meanwhile.
 */
final class Inbox {
    private final Queue<Notice> backlog = new ArrayDeque<>();
    private @Nullable Notice first;
    private Membership.@Nullable Listener listener;
    private boolean dispatching;
    private boolean jobOver;

    synchronized void post(Notice notice) {
        if (jobOver) {
            return;
        }
        if (first == null) {
            first = notice;
            jobOver = !(notice instanceof Notice.Cards);
            notifyAll();
        } else {
            backlog.add(notice);
            jobOver = notice instanceof Notice.Ended;
        }
    }

    /** Drops what the listener has not heard yet, and releases a thread that waits for the cards. */
    synchronized void close() {
        post(new Notice.Ended("this rank has left the job"));
        backlog.clear();
    }

    synchronized List<byte[]> awaitCards() {
        try {
            while (first == null) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MpiException("interrupted while waiting for the other ranks to join", e);
        }
        if (first instanceof Notice.Cards cards) {
            return cards.byRank();
        }
        throw switch (first) {
            case Notice.Failed(int rank, String cause) ->
                new PeerFailedException(rank, "rank " + rank + " failed: " + cause);
            case Notice.TimedOut(String cause) -> new MpiTimeoutException(cause);
            case Notice.Ended(String cause) -> new MpiException("could not join the job: " + cause);
            default -> new MpiException("could not join the job: its coordinator sent " + first);
        };
    }

    void watch(Membership.Listener newListener) {
        synchronized (this) {
            if (listener != null) {
                throw new IllegalStateException("this membership has a listener already");
            }
            listener = newListener;
        }
        dispatch();
    }

    /** Hands the backlog to the listener, unless another thread is doing so. */
    void dispatch() {
        while (true) {
            Membership.Listener target;
            Notice notice;
            synchronized (this) {
                if (listener == null || dispatching || backlog.isEmpty()) {
                    return;
                }
                dispatching = true;
                target = listener;
                notice = backlog.remove();
            }
            try {
                tell(target, notice);
            } finally {
                synchronized (this) {
                    dispatching = false;
                }
            }
        }
    }

    private static void tell(Membership.Listener listener, Notice notice) {
        if (notice instanceof Notice.Left left) {
            for (int rank : left.ranks()) {
                listener.rankLeft(rank);
            }
        } else if (notice instanceof Notice.Failed failed) {
            listener.rankFailed(failed.rank(), failed.cause());
        } else if (notice instanceof Notice.Ended ended) {
            listener.jobEnded(ended.cause());
        }
    }
}
