package io.jmpi.runtime.bootstrap.client;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.PeerFailedException;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.server.JobState;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The notices for one rank, which go to its exchanges and then to its listener. {@link #post} only queues, so it may be
 * called under any lock; {@link #dispatch} calls the listener, and holds no lock meanwhile.
 */
public final class Inbox {
    private final Queue<ServerMessage> backlog = new ArrayDeque<>();

    /** Those that come while the rank exchanges cards, which any other notice would put an end to. */
    private final Queue<ServerMessage> earlyInquiries = new ArrayDeque<>();

    private Membership.@Nullable Listener listener;
    private @Nullable ServerConnection uplink;
    private Membership.@Nullable Route route;
    private boolean dispatching;
    private boolean jobOver;
    private boolean closed;

    public synchronized void post(ServerMessage notice) {
        if (listener == null && notice instanceof ServerMessage.Inquiry) {
            earlyInquiries.add(notice);
        } else if (!jobOver && !closed) {
            backlog.add(notice);
            jobOver = notice instanceof ServerMessage.Ended;
            notifyAll();
        }
    }

    /** Drops what the listener has not heard yet, and releases a thread that waits for cards. */
    synchronized void close() {
        closed = true;
        backlog.clear();
        notifyAll();
    }

    public synchronized void connected(Membership.Route found) {
        route = found;
        notifyAll();
    }

    public synchronized Membership.Route awaitRoute() {
        while (route == null) {
            if (closed || !backlog.isEmpty()) {
                throw refusal(next());
            }
            awaitChange();
        }
        return route;
    }

    public synchronized ServerMessage.Seat awaitSeat() {
        return awaitNext(ServerMessage.Seat.class);
    }

    /** Any notice that comes before the cards means that the round cannot complete, nor any later one. */
    synchronized List<byte[]> awaitCards() {
        if (listener != null) {
            throw new IllegalStateException("cards cannot be exchanged once a listener watches");
        }
        return awaitNext(ServerMessage.Cards.class).byRank();
    }

    private <T extends ServerMessage> T awaitNext(Class<T> expected) {
        while (backlog.isEmpty() && !closed) {
            awaitChange();
        }
        if (expected.isInstance(next())) {
            return expected.cast(backlog.remove());
        }
        throw refusal(next());
    }

    private ServerMessage next() {
        return closed ? new ServerMessage.Ended("this rank has left it") : backlog.element();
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

    private static MpiException refusal(ServerMessage notice) {
        return switch (notice) {
            case ServerMessage.Failed(int rank, String cause) -> peerFailed(rank, cause);
            case ServerMessage.Left(List<Integer> ranks) -> peerFailed(ranks.getFirst(), JobState.LEFT_EARLY);
            case ServerMessage.TimedOut(String cause) -> new MpiTimeoutException(cause);
            case ServerMessage.Ended(String cause) -> new MpiException("could not join the job: " + cause);
            case ServerMessage.Seat _,
                    ServerMessage.Cards _,
                    ServerMessage.Beat _,
                    ServerMessage.Decided _,
                    ServerMessage.Reminder _,
                    ServerMessage.Revoked _,
                    ServerMessage.Deadlocked _,
                    ServerMessage.Inquiry _,
                    ServerMessage.Findings _ -> throw new AssertionError(notice);
        };
    }

    private static MpiException peerFailed(int rank, String cause) {
        return new PeerFailedException(rank, "rank " + rank + " failed: " + cause);
    }

    void watch(Membership.Listener newListener, ServerConnection forAnswers) {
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
    public void dispatch() {
        while (true) {
            Membership.Listener target;
            ServerMessage notice;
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

    private void tell(Membership.Listener target, ServerMessage notice) {
        if (notice instanceof ServerMessage.Left left) {
            for (int rank : left.ranks()) {
                target.rankLeft(rank);
            }
        } else if (notice instanceof ServerMessage.Failed failed) {
            target.rankFailed(failed.rank(), failed.cause());
        } else if (notice instanceof ServerMessage.Decided decided) {
            target.decided(decided.verdict());
        } else if (notice instanceof ServerMessage.Revoked revoked) {
            target.revoked(revoked.members(), revoked.byRank());
        } else if (notice instanceof ServerMessage.Reminder reminder) {
            target.reminded(reminder.poll(), reminder.context());
        } else if (notice instanceof ServerMessage.Deadlocked deadlocked) {
            target.deadlocked(deadlocked.now());
        } else if (notice instanceof ServerMessage.Inquiry inquiry) {
            Objects.requireNonNull(uplink).send(new ClientMessage.Answer(inquiry.number(), target.statement()));
        } else if (notice instanceof ServerMessage.Findings findings) {
            target.reported(findings.number(), findings.report());
        } else if (notice instanceof ServerMessage.Ended ended) {
            target.jobEnded(ended.cause());
        }
    }
}
