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
import io.jmpi.runtime.trace.Activity;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.sys.NonBlocking;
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

    /** How often a long wait checks whether it should end, unless it is one of hundreds that are parked. */
    public static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /**
     * How long a wait goes on after its peer has closed. The peer may be about to throw, and the user should see that
     * exception first.
     */
    public static final long LEFT_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How long a receiver gets to acknowledge the cancel of a send. */
    private static final long CANCEL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Engine engine;
    private final RankContext rank;
    private final CommContext comm;

    /** Checks, in each slice, whether a long wait should be given up. */
    @FunctionalInterface
    public interface Watch {
        /** Returns the failure that keeps the wait from ending well, or null. May also throw to end the wait. */
        @Nullable
        Failure check();
    }

    /** A wait that only this peer can end. */
    public record OnPeer(Awaitable awaited, int peer) implements Awaitable {
        @Override
        public boolean isDone() {
            return awaited.isDone();
        }
    }

    /** A wait in a probe. */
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

    public Waiter(RankContext rank, CommContext comm) {
        this.rank = rank;
        this.comm = comm;
        this.engine = rank.engine();
    }

    public static long nanosOf(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("a timeout of " + timeout + " is negative; give zero or more");
        }
        return TimeUnit.NANOSECONDS.convert(timeout);
    }

    /** The time at which a call with this timeout began. A call without a timeout does not read the clock. */
    public static long startOf(long timeoutNanos) {
        return timeoutNanos == FOREVER ? 0 : System.nanoTime();
    }

    public boolean awaitBriefly(Awaitable awaited, long timeoutNanos, long start) {
        return engine.await(awaited, Math.min(SLICE_NANOS, remaining(timeoutNanos, start))) == WaitResult.DONE;
    }

    /**
     * Waits until {@code awaited} is done, or throws. A wait with a timeout lasts that long even if its peer has left,
     * since its caller is prepared for nothing to come.
     *
     * @param call names what is waiting, as in "recv from rank 1 with tag 5"
     */
    public void awaitRest(Awaitable awaited, long timeoutNanos, long start, Supplier<String> call, Watch watch) {
        assert NonBlocking.mayBlock("a long wait");
        try (LongWait wait = new LongWait(rank, comm, awaited, call.get())) {
            for (long peerGoneFor = 0; ; ) {
                Failure failure = watch.check();
                long remaining = remaining(timeoutNanos, start);
                boolean failed = failure != null && failure.status() != CompletionStatus.PEER_LEFT;
                long slice = failed ? 0 : Math.min(SLICE_NANOS, remaining);
                if (engine.awaitFurther(awaited, slice, failure == null ? remaining : slice) == WaitResult.DONE) {
                    return;
                }
                if (Thread.currentThread().isInterrupted()) {
                    throw interrupted(call.get());
                }
                if (failure != null && (failed || (timeoutNanos == FOREVER && peerGoneFor >= LEFT_GRACE_NANOS))) {
                    throw explain(failure, call.get());
                }
                if (remaining <= SLICE_NANOS) {
                    throw timedOut(call.get(), timeoutNanos);
                }
                wait.checkForStall(timeoutNanos != FOREVER || failure != null);
                peerGoneFor = failure == null ? 0 : peerGoneFor + SLICE_NANOS;
            }
        }
    }

    /** Runs a call that is not on the path of a message, and times it if the rank is traced or keeps statistics. */
    public void record(String name, Supplier<String> detail, Runnable call) {
        Recorder recorder = rank.recorder();
        if (recorder == null) {
            call.run();
        } else {
            recorder.run(new Activity(name, detail.get(), comm.name()), call);
        }
    }

    /** Asks for an operation to be withdrawn, and waits a bounded time for its peer to answer if it must. */
    public void cancel(Operation operation) {
        engine.cancel(operation);
        if (operation instanceof Send) {
            awaitUninterruptibly(operation, CANCEL_NANOS);
        }
    }

    /**
     * Ends a blocking call's operation before the call throws. It is withdrawn if unmatched, and otherwise finished.
     */
    public void cancelAndWait(Operation operation) {
        cancel(operation);
        engine.detach(operation);
        awaitUninterruptibly(operation, FOREVER);
    }

    public MpiException explain(Failure failure, String call) {
        String prefix = subject(call) + " cannot finish: ";
        return switch (failure.status()) {
            case PEER_FAILED ->
                new PeerFailedException(
                        failure.peer(), prefix + "rank " + failure.peer() + " failed: " + failure.cause());
            case PEER_LEFT ->
                new PeerFailedException(
                        failure.peer(),
                        prefix + "rank " + failure.peer()
                                + (failure.cause().equals(Failure.CLOSED_COMMUNICATOR)
                                        ? " closed the communicator"
                                        : " closed its Mpi")
                                + " without making the matching call; each send needs a receive, and all ranks must"
                                + " call each collective");
            default -> new MpiException(prefix + failure.cause());
        };
    }

    /** The exception for an operation that went wrong on the way, or null if it did not. */
    public @Nullable MpiException failureOf(Operation operation, String call) {
        return switch (operation.status()) {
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
                explain(new Failure(operation.status(), operation.peer(), operation.cause()), call);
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
        return "rank " + rank.rank() + ": " + call;
    }

    public void awaitUninterruptibly(Awaitable awaited, long timeoutNanos) {
        assert NonBlocking.mayBlock("an uninterruptible wait");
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
