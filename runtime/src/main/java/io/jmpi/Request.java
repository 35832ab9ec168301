package io.jmpi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.p2p.Operations;
import io.jmpi.runtime.trace.Recorder;
import io.jmpi.sys.DontInline;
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

    final P2pAdapter calls;

    /** Null for a collective. */
    private final @Nullable MpiBuffer buffer;

    private final boolean sending;
    private final int tag;

    /** Null if there was nothing to wait for, or if the receive has been {@linkplain #collect collected}. */
    private @Nullable Operation operation;

    private @Nullable Status received;

    /** Set once the operation has been read without the engine's lock, after which it cannot be reused. */
    private volatile boolean kept;

    boolean active = true;

    /** False in a persistent request until its first start. */
    boolean begun = true;

    /** Whether it is among the requests that its rank reports at close as never awaited. */
    private boolean counted;

    Request(P2pAdapter calls, @Nullable MpiBuffer buffer, boolean sending, int tag, @Nullable Operation operation) {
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
            Operations.checkThread(operation());
            Operations.poll(calls);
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
        boolean cancelled = current != null && Operations.cancel(calls, current);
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
        // A persistent request may be started again before the thread has read its state.
        Request snapshot = new Request(calls, begun ? buffer : null, sending, tag, current);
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
        return RequestLists.awaitAll(requests, Waiter.FOREVER);
    }

    /** As {@link #awaitAll(Request...)}, or throws {@link MpiTimeoutException}. */
    public static List<Status> awaitAll(List<? extends Request> requests, Duration timeout) {
        return RequestLists.awaitAll(requests, Waiter.nanosOf(timeout));
    }

    /**
     * Waits for one active request, all of one {@link Mpi}, and returns its index, or {@link #NONE} if none is active.
     */
    public static int awaitAny(Request... requests) {
        return awaitAny(Arrays.asList(requests));
    }

    /** As {@link #awaitAny(Request...)}. */
    public static int awaitAny(List<? extends Request> requests) {
        RequestLists.awaitOne(requests, Waiter.FOREVER);
        return RequestLists.reportFirst(requests);
    }

    /** As {@link #awaitAny(Request...)}, or throws {@link MpiTimeoutException}. */
    public static int awaitAny(List<? extends Request> requests, Duration timeout) {
        RequestLists.awaitOne(requests, Waiter.nanosOf(timeout));
        return RequestLists.reportFirst(requests);
    }

    /** Waits for at least one active request, and returns the indexes of all that are done; none if none is active. */
    public static int[] awaitSome(Request... requests) {
        return awaitSome(Arrays.asList(requests));
    }

    /** As {@link #awaitSome(Request...)}. */
    public static int[] awaitSome(List<? extends Request> requests) {
        RequestLists.awaitOne(requests, Waiter.FOREVER);
        return RequestLists.reportDone(requests);
    }

    /** As {@link #awaitSome(Request...)}, or throws {@link MpiTimeoutException}. */
    public static int[] awaitSome(List<? extends Request> requests, Duration timeout) {
        RequestLists.awaitOne(requests, Waiter.nanosOf(timeout));
        return RequestLists.reportDone(requests);
    }

    /** Makes some progress, and returns whether all requests are done. */
    public static boolean testAll(Request... requests) {
        return testAll(Arrays.asList(requests));
    }

    /** As {@link #testAll(Request...)}. */
    public static boolean testAll(List<? extends Request> requests) {
        return RequestLists.testAll(requests);
    }

    /** Makes some progress, and returns the index of an active request that is done, or {@link #NONE}. */
    public static int testAny(Request... requests) {
        return testAny(Arrays.asList(requests));
    }

    /** As {@link #testAny(Request...)}. */
    public static int testAny(List<? extends Request> requests) {
        RequestLists.poll(requests);
        return RequestLists.reportFirst(requests);
    }

    /** Makes some progress, and returns the indexes of the active requests that are done. */
    public static int[] testSome(Request... requests) {
        return testSome(Arrays.asList(requests));
    }

    /** As {@link #testSome(Request...)}. */
    public static int[] testSome(List<? extends Request> requests) {
        RequestLists.poll(requests);
        return RequestLists.reportDone(requests);
    }

    @Override
    public String toString() {
        return "Request[" + describe() + (isDone() ? ", done]" : ", pending]");
    }

    /** Returns the operation, and makes sure that it is not reused from now on. */
    final @Nullable Operation operation() {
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
        begun = true;
        active = true;
        count();
    }

    /** Lets the request go on unawaited, without a report at close. */
    final void detach() {
        if (counted) {
            counted = false;
            calls.rank.leftovers.countRequest(-1);
        }
    }

    /** Records that the program has learned of the request's end. */
    final void deactivate() {
        active = false;
        detach();
    }

    /** Whether it is pending, and the calling thread may advance it. Needs the engine's lock. */
    final boolean isUnderWay() {
        Operation current = operation;
        return current != null && !current.isDone() && current.canTouchMemory();
    }

    /** As {@link Awaitable#tryUnparkWhenDone}. Needs the engine's lock. */
    final boolean tryUnparkWhenDone(Thread thread) {
        Operation current = operation;
        return current != null && !current.isDone() && current.tryUnparkWhenDone(thread);
    }

    /**
     * Returns the result of a message that has succeeded, and otherwise null. A receive goes back to the engine for
     * reuse here, since allocating one for each message would halve the message rate. Needs the engine's lock.
     */
    final @Nullable Status collect() {
        Operation current = operation;
        if (buffer == null || !begun || (current != null && current.status() != CompletionStatus.DONE)) {
            return null;
        }
        if (sending) {
            return calls.statusOf(current, buffer.ref, buffer.datatype(), tag);
        }
        if (!kept && current instanceof Receive receive && receive.headerData() == buffer.ref.type.id) {
            received = calls.statusOf(receive, buffer.ref, buffer.datatype());
            operation = null;
            calls.engine.reuse(receive);
        }
        return received;
    }

    final boolean isDone() {
        Operation current = operation();
        return current == null || current.isDone();
    }

    /** Reports the request if it has ended because a rank, its communicator or the job is gone. */
    final void throwIfLost() {
        if (Operations.isLost(operation())) {
            var _ = report();
        }
    }

    final String describe() {
        Operation current = operation();
        return current == null
                ? (buffer == null ? "collective" : sending ? "send" : "recv")
                : Operations.describe(current);
    }

    /** Makes a request that is done inactive, and returns or throws its result. */
    final Status report() {
        deactivate();
        return result();
    }

    final Status result() {
        Operation current = operation();
        Operations.checkCollective(current);
        if (buffer == null || !begun) {
            return Status.EMPTY;
        }
        if (sending) {
            return calls.statusOf(current, buffer.ref, buffer.datatype(), tag);
        }
        return current == null
                ? Objects.requireNonNullElse(received, Status.FROM_NOBODY)
                : calls.statusOf((Receive) current, buffer.ref, buffer.datatype());
    }

    @DontInline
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
            calls.rank.leftovers.countRequest(1);
        }
    }

    private Status finish(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        if (!sending
                && !kept
                && buffer != null
                && calls.waiter.awaitBriefly(new Collector(), timeoutNanos, start)
                && received != null) {
            deactivate();
            return received;
        }
        Operation current = operation();
        if (current != null && !Operations.awaitBriefly(calls, current, timeoutNanos, start)) {
            Operations.awaitRest(calls, current, timeoutNanos, start, null);
        }
        return report();
    }

    /** The fast path of {@code await}: a wait that collects the result while it still holds the engine's lock. */
    private final class Collector implements Awaitable {
        @Override
        public boolean isDone() {
            if (isUnderWay()) {
                return false;
            }
            var _ = collect();
            return true;
        }

        @Override
        public boolean tryUnparkWhenDone(Thread thread) {
            return Request.this.tryUnparkWhenDone(thread);
        }
    }
}
