package io.jmpi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.CollRequest;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.trace.Recorder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A send, a receive, a collective or an access to a {@link Window} in progress. Its buffers belong to jmpi until it is
 * done. Any thread may use a request, unless its buffer is confined to another.
 *
 * <p>A request that is done gives the same result, or throws the same failure, each time it is asked. Once a call has
 * reported it done, it is <em>inactive</em>, and {@link #awaitAny}, {@link #awaitSome} and their {@code test} forms
 * pass over it, so a loop can go on handing them the same requests. Only one thread at a time should
 * hand a request to those four.
 *
 * <p>A wait that times out or is interrupted leaves its requests pending.
 */
public sealed class Request permits PersistentRequest {
    /** What {@link #awaitAny} and {@link #testAny} return when they have no request to report. */
    public static final int NONE = -1;

    final PointToPoint calls;

    /** Null for a collective. */
    final @Nullable MpiBuffer buffer;

    final boolean sending;
    final int tag;

    /** Null if there was nothing to wait for, or if the receive has been {@linkplain #collect collected}. */
    private @Nullable Operation operation;

    private @Nullable Status received;

    /** Set once the operation has been looked at without the engine's lock, after which it cannot be reused. */
    private volatile boolean kept;

    boolean active = true;

    /** Whether it is among the requests that its rank reports at close as never awaited. */
    private boolean counted;

    Request(PointToPoint calls, @Nullable MpiBuffer buffer, boolean sending, int tag, @Nullable Operation operation) {
        this.calls = calls;
        this.buffer = buffer;
        this.sending = sending;
        this.tag = tag;
        this.operation = operation;
        count();
    }

    /**
     * Waits until the request is done.
     *
     * @throws MpiException if it failed, or the thread is interrupted
     */
    public final Status await() {
        return await(Waiter.FOREVER);
    }

    /** As {@link #await()}, or throws {@link MpiTimeoutException}. */
    public final Status await(Duration timeout) {
        return await(Waiter.nanosOf(timeout));
    }

    /**
     * Makes some progress, and returns whether the request is done. If it is, {@link #await()} returns at once.
     *
     * @throws MpiException if it failed
     */
    public final boolean test() {
        if (!isDone()) {
            checkThread();
            try {
                calls.engine.poll();
            } catch (Error e) {
                throw calls.engine.stopAfter(e);
            }
            if (!isDone()) {
                return false;
            }
        }
        var _ = report();
        return true;
    }

    /**
     * Withdraws a message's request unless it has been matched. For a send, this waits up to a second for the
     * receiver's answer. Collectives and accesses cannot be withdrawn.
     *
     * @return true if the request is now cancelled. Otherwise await it, and see {@link Status#isCancelled}
     */
    public final boolean cancel() {
        Operation current = operation();
        if (current == null) {
            return false;
        }
        try {
            calls.waiter.cancel(current);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
        boolean cancelled = current.outcome() == CompletionStatus.CANCELLED;
        if (cancelled) {
            detach();
        }
        return cancelled;
    }

    /**
     * Returns a future of what {@link #await()} would return or throw. A virtual thread drives the request, so it ends
     * without another call, and stages that depend on the future may run on that thread. Cancelling the future leaves
     * the request pending.
     *
     * @throws IllegalStateException if a buffer of a pending request is in a confined arena
     */
    public final CompletableFuture<Status> toFuture() {
        Operation current = operation();
        if (current != null && current.isConfined()) {
            throw new IllegalStateException("a future cannot finish " + describe()
                    + ", whose buffer is in a confined arena; use Arena.ofShared or Mpi.allocate, or await it");
        }
        // A persistent request may be started again before the thread has looked at it.
        Request snapshot = new Request(calls, hasBegun() ? buffer : null, sending, tag, current);
        snapshot.received = received;
        snapshot.kept = true;
        snapshot.detach();
        detach();
        return CompletableFuture.supplyAsync(snapshot::await, Thread.ofVirtual().name("jmpi-future")::start);
    }

    /**
     * Waits for all requests, and returns their results in order. The loss of a rank is thrown at once; any other
     * failure once all requests are done.
     */
    public static List<Status> awaitAll(Request... requests) {
        return awaitAll(Arrays.asList(requests));
    }

    /** As {@link #awaitAll(Request...)}. */
    public static List<Status> awaitAll(List<? extends Request> requests) {
        return Requests.awaitAll(requests, Waiter.FOREVER);
    }

    /** As {@link #awaitAll(Request...)}, or throws {@link MpiTimeoutException}. */
    public static List<Status> awaitAll(List<? extends Request> requests, Duration timeout) {
        return Requests.awaitAll(requests, Waiter.nanosOf(timeout));
    }

    /**
     * Waits for one active request, all of one {@link Mpi}, and returns its index, or {@link #NONE} if none is active.
     */
    public static int awaitAny(Request... requests) {
        return awaitAny(Arrays.asList(requests));
    }

    /** As {@link #awaitAny(Request...)}. */
    public static int awaitAny(List<? extends Request> requests) {
        return Requests.awaitAny(requests, Waiter.FOREVER);
    }

    /** As {@link #awaitAny(Request...)}, or throws {@link MpiTimeoutException}. */
    public static int awaitAny(List<? extends Request> requests, Duration timeout) {
        return Requests.awaitAny(requests, Waiter.nanosOf(timeout));
    }

    /** Waits for at least one active request, and returns the indexes of all that are done; none if none is active. */
    public static int[] awaitSome(Request... requests) {
        return awaitSome(Arrays.asList(requests));
    }

    /** As {@link #awaitSome(Request...)}. */
    public static int[] awaitSome(List<? extends Request> requests) {
        return Requests.awaitSome(requests, Waiter.FOREVER);
    }

    /** As {@link #awaitSome(Request...)}, or throws {@link MpiTimeoutException}. */
    public static int[] awaitSome(List<? extends Request> requests, Duration timeout) {
        return Requests.awaitSome(requests, Waiter.nanosOf(timeout));
    }

    /** Makes some progress, and returns whether all requests are done. */
    public static boolean testAll(Request... requests) {
        return testAll(Arrays.asList(requests));
    }

    /** As {@link #testAll(Request...)}. */
    public static boolean testAll(List<? extends Request> requests) {
        return Requests.testAll(requests);
    }

    /** Makes some progress, and returns the index of an active request that is done, or {@link #NONE}. */
    public static int testAny(Request... requests) {
        return testAny(Arrays.asList(requests));
    }

    /** As {@link #testAny(Request...)}. */
    public static int testAny(List<? extends Request> requests) {
        return Requests.testAny(requests);
    }

    /** Makes some progress, and returns the indexes of the active requests that are done. */
    public static int[] testSome(Request... requests) {
        return testSome(Arrays.asList(requests));
    }

    /** As {@link #testSome(Request...)}. */
    public static int[] testSome(List<? extends Request> requests) {
        return Requests.testSome(requests);
    }

    @Override
    public String toString() {
        return "Request[" + describe() + (isDone() ? ", done]" : ", pending]");
    }

    public final @Nullable Operation operation() {
        if (!sending && !kept) {
            calls.engine.lock();
            kept = true;
            calls.engine.unlock();
        }
        return operation;
    }

    final void restart(@Nullable Operation next) {
        kept = true;
        operation = next;
        active = true;
        count();
    }

    /** Lets the request go on unawaited, without a report at close. */
    final void detach() {
        if (counted) {
            counted = false;
            calls.rank.leftovers().countRequest(-1);
        }
    }

    /** Notes that the program has learned of the request's end. */
    final void deactivate() {
        active = false;
        detach();
    }

    /** Whether the calling thread has only to wait for it. Needs the engine's lock. */
    final boolean isUnderWay() {
        Operation current = operation;
        return current != null && !current.isDone() && current.canTouchMemory();
    }

    /**
     * The result of a message that has simply succeeded, and otherwise null. A receive goes back to the engine here,
     * since allocating one for each message would double the time of a stream. Needs the engine's lock.
     */
    final @Nullable Status collect() {
        Operation current = operation;
        if (buffer == null || !hasBegun() || (current != null && current.outcome() != CompletionStatus.DONE)) {
            return null;
        }
        if (sending) {
            return calls.results.statusOf(current, buffer, tag);
        }
        if (!kept && current instanceof Receive receive && receive.headerData() == buffer.datatype().id) {
            received = calls.results.statusOf(receive, buffer);
            operation = null;
            calls.engine.reuse(receive);
        }
        return received;
    }

    final boolean isDone() {
        Operation current = operation();
        return current == null || current.isDone();
    }

    final Awaitable awaitable() {
        Operation current = operation();
        return current == null ? () -> true : current;
    }

    /** Whether the request ended because a rank, its communicator or the job is gone. */
    final boolean isLost() {
        Operation current = operation();
        return current != null
                && (current.outcome() == CompletionStatus.PEER_FAILED
                        || current.outcome() == CompletionStatus.REVOKED
                        || current.outcome() == CompletionStatus.STOPPED);
    }

    final @Nullable Failure absence() {
        Operation current = operation();
        return current == null || current.isDone() ? null : calls.absenceOf(current);
    }

    final String describe() {
        Operation current = operation();
        return current == null
                ? (buffer == null ? "collective" : sending ? "send" : "recv")
                : PointToPoint.describe(current);
    }

    /** Makes a request that is done inactive, and returns or throws its result. */
    final Status report() {
        deactivate();
        return result();
    }

    boolean hasBegun() {
        return true;
    }

    final Status result() {
        Operation current = operation();
        RuntimeException failure = current instanceof CollRequest collective ? collective.failure() : null;
        if (failure != null) {
            // It was made wherever the collective happened to be advanced.
            failure.fillInStackTrace();
            throw failure;
        }
        if (buffer == null || !hasBegun()) {
            return Status.EMPTY;
        }
        if (sending) {
            return calls.results.statusOf(current, buffer, tag);
        }
        return current == null
                ? Objects.requireNonNullElse(received, Status.FROM_NOBODY)
                : calls.results.statusOf((Receive) current, buffer);
    }

    final void checkThread() {
        Operation current = operation();
        if (current != null && !current.canTouchMemory()) {
            throw new WrongThreadException("the buffer of " + describe() + " is confined to another thread;"
                    + " await it on that thread, or use Arena.ofShared or Mpi.allocate");
        }
    }

    /** Returns false if the request is still pending after a short wait. */
    final boolean awaitBriefly(long timeoutNanos, long start) {
        Operation current = operation();
        if (current == null || current.isDone()) {
            return true;
        }
        checkThread();
        return calls.waiter.awaitBriefly(current, timeoutNanos, start);
    }

    private Status await(long timeoutNanos) {
        Recorder recorder = calls.recorder;
        try {
            return recorder == null
                    ? finish(timeoutNanos)
                    : recorder.record(calls.activity("await", describe()), () -> finish(timeoutNanos));
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    private void count() {
        if (!counted) {
            counted = true;
            calls.rank.leftovers().countRequest(1);
        }
    }

    private Status finish(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        if (!sending
                && !kept
                && buffer != null
                && calls.waiter.awaitBriefly(this::tryCollect, timeoutNanos, start)
                && received != null) {
            deactivate();
            return received;
        }
        if (!awaitBriefly(timeoutNanos, start)) {
            calls.waiter.awaitRest(awaitable(), timeoutNanos, start, this::describe, this::absence);
        }
        return report();
    }

    private boolean tryCollect() {
        if (isUnderWay()) {
            return false;
        }
        var _ = collect();
        return true;
    }
}
