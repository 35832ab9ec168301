package io.jmpi.runtime.bootstrap;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.PeerFailedException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The notices for one rank, which go to its exchanges and then to its listener. {@link #post} only queues, so it may be
 * called under any lock; {@link #dispatch} calls the listener, and holds no lock meanwhile.
 */
final class Inbox {
    private final Queue<Notice> backlog = new ArrayDeque<>();

    /** Those that come while the rank exchanges cards, which any other notice would put an end to. */
    private final Queue<Notice> earlyInquiries = new ArrayDeque<>();

    private Membership.@Nullable Listener listener;
    private @Nullable Uplink uplink;
    private Membership.@Nullable Route route;
    private boolean dispatching;
    private boolean jobOver;
    private boolean closed;

    synchronized void post(Notice notice) {
        if (listener == null && notice instanceof Notice.Inquiry) {
            earlyInquiries.add(notice);
        } else if (!jobOver && !closed) {
            backlog.add(notice);
            jobOver = notice instanceof Notice.Ended;
            notifyAll();
        }
    }

    /** Drops what the listener has not heard yet, and releases a thread that waits for cards. */
    synchronized void close() {
        closed = true;
        backlog.clear();
        notifyAll();
    }

    synchronized void connected(Membership.Route found) {
        route = found;
        notifyAll();
    }

    synchronized Membership.Route awaitRoute() {
        while (route == null) {
            if (closed || !backlog.isEmpty()) {
                throw refusal(next());
            }
            awaitChange();
        }
        return route;
    }

    synchronized Notice.Seat awaitSeat() {
        return awaitNext(Notice.Seat.class);
    }

    /** Any notice that comes before the cards means that the round cannot complete, nor any later one. */
    synchronized List<byte[]> awaitCards() {
        if (listener != null) {
            throw new IllegalStateException("cards cannot be exchanged once a listener watches");
        }
        return awaitNext(Notice.Cards.class).byRank();
    }

    private <T extends Notice> T awaitNext(Class<T> expected) {
        while (backlog.isEmpty() && !closed) {
            awaitChange();
        }
        if (expected.isInstance(next())) {
            return expected.cast(backlog.remove());
        }
        throw refusal(next());
    }

    private Notice next() {
        return closed ? new Notice.Ended("this rank has left it") : backlog.element();
    }

    @SuppressWarnings("WaitNotInLoop") // The callers loop.
    private void awaitChange() {
        try {
            wait();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MpiException("interrupted while waiting for the other ranks to join", e);
        }
    }

    private static MpiException refusal(Notice notice) {
        return switch (notice) {
            case Notice.Failed(int rank, String cause) -> peerFailed(rank, cause);
            case Notice.Left(List<Integer> ranks) -> peerFailed(ranks.getFirst(), Job.LEFT_EARLY);
            case Notice.TimedOut(String cause) -> new MpiTimeoutException(cause);
            case Notice.Ended(String cause) -> new MpiException("could not join the job: " + cause);
            case Notice.Seat _,
                    Notice.Cards _,
                    Notice.Beat _,
                    Notice.Decided _,
                    Notice.Reminder _,
                    Notice.Revoked _,
                    Notice.Deadlocked _,
                    Notice.Inquiry _,
                    Notice.Findings _ -> throw new AssertionError(notice);
        };
    }

    private static MpiException peerFailed(int rank, String cause) {
        return new PeerFailedException(rank, "rank " + rank + " failed: " + cause);
    }

    void watch(Membership.Listener newListener, Uplink forAnswers) {
        synchronized (this) {
            if (listener != null) {
                throw new IllegalStateException("this membership has a listener already");
            }
            listener = newListener;
            uplink = forAnswers;
            earlyInquiries.forEach(this::post);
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
            // Among ranks that are threads, the caller may be another rank, whose interrupt must not reach this one.
            boolean interrupted = Thread.interrupted();
            try {
                tell(target, notice);
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
                synchronized (this) {
                    dispatching = false;
                }
            }
        }
    }

    private void tell(Membership.Listener target, Notice notice) {
        if (notice instanceof Notice.Left left) {
            for (int rank : left.ranks()) {
                target.rankLeft(rank);
            }
        } else if (notice instanceof Notice.Failed failed) {
            target.rankFailed(failed.rank(), failed.cause());
        } else if (notice instanceof Notice.Decided decided) {
            target.decided(decided.verdict());
        } else if (notice instanceof Notice.Revoked revoked) {
            target.revoked(revoked.members(), revoked.byRank());
        } else if (notice instanceof Notice.Reminder reminder) {
            target.reminded(reminder.poll(), reminder.context());
        } else if (notice instanceof Notice.Deadlocked deadlocked) {
            target.deadlocked(deadlocked.now());
        } else if (notice instanceof Notice.Inquiry inquiry) {
            Objects.requireNonNull(uplink).send(new Report.Answer(inquiry.number(), target.statement()));
        } else if (notice instanceof Notice.Findings findings) {
            target.reported(findings.number(), findings.report());
        } else if (notice instanceof Notice.Ended ended) {
            target.jobEnded(ended.cause());
        }
    }
}
