package io.jmpi.runtime.comm;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.PeerFailedException;
import io.jmpi.RevokedException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.mtl.progress.WaitResult;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Waits on a caller's behalf, and explains in the API's terms why a wait cannot end well. A wait has two parts:
 * {@link #awaitBriefly}, which allocates nothing and is nearly always enough, and then {@link #awaitRest}.
 */
public final class Waiter {
    public static final long FOREVER = Long.MAX_VALUE;

    /** How often a long wait looks round. */
    public static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A rank that closes may be about to throw, and its exception is the one that the user should see first. */
    public static final long LEFT_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How long a receiver gets to answer the recall of a send. */
    private static final long RECALL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Engine engine;
    private final RankContext owner;
    private final int rank;
    private final CommContext scope;

    /** Looks for a reason to give a long wait up. */
    @FunctionalInterface
    public interface Watch {
        /** Returns the peer whose absence dooms the wait, or null. May also throw to end the wait. */
        @Nullable
        Failure look();
    }

    /** A wait that only this peer can end. */
    public record OnPeer(Awaitable awaited, int peer) implements Awaitable {
        @Override
        public boolean isDone() {
            return awaited.isDone();
        }
    }

    /** A wait for a message that has no receive. */
    public interface Search extends Awaitable {
        int source();

        int tag();
    }

    /** A wait that any one of several peers can end. */
    public interface AnyOf extends Awaitable {
        /** Their ranks in the world. A negative one stands for a request that has no single peer. */
        List<Integer> peers();
    }

    /** A wait for a nonblocking collective. */
    public interface Collective extends Awaitable {
        /** How many collectives the communicator had begun before this one. */
        long number();
    }

    /**
     * A wait for data that moves without the engine's knowledge, as a window's accesses through a fabric do. It ends by
     * itself however long it takes, so it is never part of a deadlock.
     */
    public interface Transfer extends Awaitable {}

    public Waiter(RankContext rank, CommContext scope) {
        this.owner = rank;
        this.scope = scope;
        this.engine = rank.engine();
        this.rank = rank.rank();
    }

    public static long nanosOf(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("a timeout of " + timeout + " is negative; give zero or more");
        }
        return TimeUnit.NANOSECONDS.convert(timeout);
    }

    /** The time at which a call with this timeout began. Spares calls without one a look at the clock. */
    public static long startOf(long timeoutNanos) {
        return timeoutNanos == FOREVER ? 0 : System.nanoTime();
    }

    public boolean awaitBriefly(Awaitable awaited, long timeoutNanos, long start) {
        return engine.await(awaited, Math.min(SLICE_NANOS, remaining(timeoutNanos, start))) == WaitResult.DONE;
    }

    /**
     * Waits until {@code awaited} is done, or throws. A wait with a timeout runs its course even for a peer that has
     * left, since its caller is prepared for nothing to come.
     *
     * @param call names what is waiting, as in "recv from rank 1 with tag 5"
     */
    public void awaitRest(Awaitable awaited, long timeoutNanos, long start, Supplier<String> call, Watch watch) {
        try (LongWait wait = LongWait.begin(owner, scope, awaited, call.get())) {
            awaitRest(awaited, timeoutNanos, start, call, watch, wait);
        }
    }

    private void awaitRest(
            Awaitable awaited, long timeoutNanos, long start, Supplier<String> call, Watch watch, LongWait known) {
        for (long doomedFor = 0; ; ) {
            Failure absence = watch.look();
            long remaining = remaining(timeoutNanos, start);
            boolean failed = absence != null && absence.status() != CompletionStatus.PEER_LEFT;
            WaitResult wait = engine.awaitFurther(awaited, failed ? 0 : Math.min(SLICE_NANOS, remaining));
            if (wait == WaitResult.DONE) {
                return;
            }
            if (Thread.currentThread().isInterrupted()) {
                throw interrupted(call.get());
            }
            if (absence != null && (failed || (timeoutNanos == FOREVER && doomedFor >= LEFT_GRACE_NANOS))) {
                throw explain(absence, call.get());
            }
            if (remaining <= SLICE_NANOS) {
                throw timedOut(call.get(), timeoutNanos);
            }
            known.checkForStall(timeoutNanos != FOREVER || absence != null);
            doomedFor = absence == null ? 0 : doomedFor + SLICE_NANOS;
        }
    }

    /** Asks for an operation to be withdrawn, and waits a bounded time for its peer to answer if it must. */
    public void cancel(Operation operation) {
        engine.cancel(operation);
        if (operation instanceof Send) {
            awaitUninterruptibly(operation, RECALL_NANOS);
        }
    }

    /** Ends a blocking call's operation before the call throws: withdrawn if unmatched, and otherwise finished. */
    public void cancelAndWait(Operation operation) {
        cancel(operation);
        engine.detach(operation);
        awaitUninterruptibly(operation, FOREVER);
    }

    public MpiException explain(Failure absence, String call) {
        String prefix = subject(call) + " cannot finish: ";
        return switch (absence.status()) {
            case PEER_FAILED ->
                new PeerFailedException(
                        absence.peer(), prefix + "rank " + absence.peer() + " failed: " + absence.cause());
            case PEER_LEFT ->
                new PeerFailedException(
                        absence.peer(),
                        prefix + "rank " + absence.peer()
                                + (absence.cause().equals(Failure.CLOSED_COMMUNICATOR)
                                        ? " closed the communicator"
                                        : " closed its Mpi")
                                + " without making the matching call");
            default -> new MpiException(prefix + absence.cause());
        };
    }

    /** The exception for an operation that went wrong on the way, or null if it did not. */
    public @Nullable MpiException failureOf(Operation operation, String call) {
        return switch (operation.outcome()) {
            case PENDING, DONE, CANCELLED, TRUNCATED -> null;
            case BUFFER_FREED ->
                new MpiException(subject(call)
                        + " failed: its buffer's arena was closed first, or its mapped file cut short. Keep the memory"
                        + " until the request is done, or use Mpi.allocate");
            case DEVICE_FAILED, ACCESS_FAILED -> new MpiException(subject(call) + " failed: " + operation.cause());
            case TRANSFER_FAILED ->
                new MpiException(subject(call) + " failed: the payload could not be moved, because rank "
                        + operation.peer() + " freed its buffer, could not read it or gave the call up");
            case REVOKED -> new RevokedException(subject(call) + " cannot finish: " + operation.cause());
            case PEER_LEFT, PEER_FAILED, STOPPED ->
                explain(new Failure(operation.outcome(), operation.peer(), operation.cause()), call);
        };
    }

    public MpiException interrupted(String call) {
        return new MpiException(subject(call) + " was interrupted", new InterruptedException());
    }

    public MpiTimeoutException timedOut(String call, long timeoutNanos) {
        return new MpiTimeoutException(
                subject(call) + " did not finish within " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + " ms");
    }

    public String subject(String call) {
        return "rank " + rank + ": " + call;
    }

    public void awaitUninterruptibly(Awaitable awaited, long timeoutNanos) {
        boolean interrupted = false;
        while (engine.await(awaited, timeoutNanos) == WaitResult.INTERRUPTED) {
            interrupted |= Thread.interrupted();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    public static long remaining(long timeoutNanos, long start) {
        return timeoutNanos == FOREVER ? FOREVER : Math.max(0, timeoutNanos - (System.nanoTime() - start));
    }
}
