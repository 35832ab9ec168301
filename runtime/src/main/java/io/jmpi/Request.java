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
 * An operation that has been started and may not have finished yet. It is a send, a receive, a collective or an access
 * to a {@link Window}. The program can do other work, and then {@linkplain #await() await} the request:
 *
 * {@snippet :
 * int right = (world.rank() + 1) % world.size();
 * double[] outgoing = {world.rank()};
 * double[] incoming = new double[1];
 * Request receive = world.irecv(MpiBuffer.of(incoming), Communicator.ANY_SOURCE, tag);
 * Request send = world.isend(MpiBuffer.of(outgoing), right, tag);
 * // Compute here, with anything but those two arrays.
 * Request.awaitAll(receive, send);
 * }
 *
 * <p>Until a request is <em>done</em>, do not change the memory that it sends, and do not touch the memory that it
 * receives into. A request that is done gives the same result, or throws the same exception, each time it is asked.
 *
 * <p>Once a call has reported that a request is done, the request is <em>inactive</em>. {@link #awaitAny},
 * {@link #awaitSome}, {@link #testAny} and {@link #testSome} skip inactive requests, so a loop can pass them the same
 * list again and again. Only one thread at a time should pass a request to those four methods.
 *
 * <p>The methods that await or test throw the {@link MpiException} of a request that has failed. A wait also throws if
 * the thread is interrupted. A wait that is interrupted or times out leaves its requests pending.
 *
 * <p>Any thread may use a request. The exception is a request whose buffer is in a confined arena, for which other
 * threads get a {@link WrongThreadException}.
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
     * @return the {@link Status} of the operation
     * @throws MpiException if the operation failed, or the thread is interrupted
     */
    public final Status await() {
        return await(Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #await()}, with a timeout.
     *
     * @param timeout how long to wait at most, zero or longer
     * @return the {@link Status} of the operation
     * @throws MpiException if the operation failed, or the thread is interrupted
     * @throws MpiTimeoutException if the timeout passes first
     */
    public final Status await(Duration timeout) {
        return await(Waiter.nanosOf(timeout));
    }

    /**
     * Advances pending operations without waiting, and tells whether this request is done.
     *
     * @return true if it is done, and then {@link #await()} returns at once
     * @throws MpiException if the operation failed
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
     * Withdraws a send or a receive, unless it has already been matched. For a send, the call waits up to a second for
     * the receiver's answer. Collectives and accesses to windows cannot be withdrawn.
     *
     * @return true if the request is now cancelled. Otherwise, await it and check {@link Status#isCancelled}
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
     * Turns the request into a future. A virtual thread awaits the request, so it finishes without any further call.
     * Stages that depend on the future may run on that thread. Cancelling the future leaves the request pending.
     *
     * @return a future of what {@link #await()} would return or throw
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
     * Waits until all requests are done. If a request fails because a rank is lost or the communicator is revoked, the
     * call throws at once. It throws any other failure after all requests are done.
     *
     * @param requests the requests to wait for
     * @return their statuses, in the same order
     */
    public static List<Status> awaitAll(Request... requests) {
        return awaitAll(Arrays.asList(requests));
    }

    /**
     * Does the same as {@link #awaitAll(Request...)}, for a list.
     *
     * @param requests the requests to wait for
     * @return their statuses, in the same order
     */
    public static List<Status> awaitAll(List<? extends Request> requests) {
        return RequestLists.awaitAll(requests, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #awaitAll(Request...)}, with a timeout.
     *
     * @param requests the requests to wait for
     * @param timeout how long to wait at most, zero or longer
     * @return their statuses, in the same order
     * @throws MpiTimeoutException if the timeout passes first
     */
    public static List<Status> awaitAll(List<? extends Request> requests, Duration timeout) {
        return RequestLists.awaitAll(requests, Waiter.nanosOf(timeout));
    }

    /**
     * Waits until one of the active requests is done, and makes it inactive.
     *
     * @param requests the requests to wait for, which must all belong to one {@link Mpi}
     * @return the index of that request, or {@link #NONE} if no request is active
     * @throws IllegalArgumentException if the call has to wait for requests of more than one {@code Mpi}
     */
    public static int awaitAny(Request... requests) {
        return awaitAny(Arrays.asList(requests));
    }

    /**
     * Does the same as {@link #awaitAny(Request...)}, for a list.
     *
     * @param requests the requests to wait for, which must all belong to one {@link Mpi}
     * @return the index of that request, or {@link #NONE} if no request is active
     * @throws IllegalArgumentException if the call has to wait for requests of more than one {@code Mpi}
     */
    public static int awaitAny(List<? extends Request> requests) {
        RequestLists.awaitOne(requests, Waiter.FOREVER);
        return RequestLists.reportFirst(requests);
    }

    /**
     * Does the same as {@link #awaitAny(Request...)}, with a timeout.
     *
     * @param requests the requests to wait for, which must all belong to one {@link Mpi}
     * @param timeout how long to wait at most, zero or longer
     * @return the index of that request, or {@link #NONE} if no request is active
     * @throws IllegalArgumentException if the call has to wait for requests of more than one {@code Mpi}
     * @throws MpiTimeoutException if the timeout passes first
     */
    public static int awaitAny(List<? extends Request> requests, Duration timeout) {
        RequestLists.awaitOne(requests, Waiter.nanosOf(timeout));
        return RequestLists.reportFirst(requests);
    }

    /**
     * Waits until at least one of the active requests is done, and makes all that are done inactive.
     *
     * @param requests the requests to wait for, which must all belong to one {@link Mpi}
     * @return the indexes of those requests, which is an empty array if no request is active
     * @throws IllegalArgumentException if the call has to wait for requests of more than one {@code Mpi}
     */
    public static int[] awaitSome(Request... requests) {
        return awaitSome(Arrays.asList(requests));
    }

    /**
     * Does the same as {@link #awaitSome(Request...)}, for a list.
     *
     * @param requests the requests to wait for, which must all belong to one {@link Mpi}
     * @return the indexes of those requests, which is an empty array if no request is active
     * @throws IllegalArgumentException if the call has to wait for requests of more than one {@code Mpi}
     */
    public static int[] awaitSome(List<? extends Request> requests) {
        RequestLists.awaitOne(requests, Waiter.FOREVER);
        return RequestLists.reportDone(requests);
    }

    /**
     * Does the same as {@link #awaitSome(Request...)}, with a timeout.
     *
     * @param requests the requests to wait for, which must all belong to one {@link Mpi}
     * @param timeout how long to wait at most, zero or longer
     * @return the indexes of those requests, which is an empty array if no request is active
     * @throws IllegalArgumentException if the call has to wait for requests of more than one {@code Mpi}
     * @throws MpiTimeoutException if the timeout passes first
     */
    public static int[] awaitSome(List<? extends Request> requests, Duration timeout) {
        RequestLists.awaitOne(requests, Waiter.nanosOf(timeout));
        return RequestLists.reportDone(requests);
    }

    /**
     * Advances pending operations without waiting, and tells whether all requests are done.
     *
     * @param requests the requests to test
     * @return true if all are done, and then they are all inactive
     */
    public static boolean testAll(Request... requests) {
        return testAll(Arrays.asList(requests));
    }

    /**
     * Does the same as {@link #testAll(Request...)}, for a list.
     *
     * @param requests the requests to test
     * @return true if all are done, and then they are all inactive
     */
    public static boolean testAll(List<? extends Request> requests) {
        return RequestLists.testAll(requests);
    }

    /**
     * Advances pending operations without waiting, and looks for one active request that is done.
     *
     * @param requests the requests to test
     * @return the index of that request, which is now inactive, or {@link #NONE} if there is none
     */
    public static int testAny(Request... requests) {
        return testAny(Arrays.asList(requests));
    }

    /**
     * Does the same as {@link #testAny(Request...)}, for a list.
     *
     * @param requests the requests to test
     * @return the index of that request, which is now inactive, or {@link #NONE} if there is none
     */
    public static int testAny(List<? extends Request> requests) {
        RequestLists.poll(requests);
        return RequestLists.reportFirst(requests);
    }

    /**
     * Advances pending operations without waiting, and looks for all active requests that are done.
     *
     * @param requests the requests to test
     * @return the indexes of those requests, which are now inactive
     */
    public static int[] testSome(Request... requests) {
        return testSome(Arrays.asList(requests));
    }

    /**
     * Does the same as {@link #testSome(Request...)}, for a list.
     *
     * @param requests the requests to test
     * @return the indexes of those requests, which are now inactive
     */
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
