package io.jmpi.runtime.coll;

import static java.util.Objects.requireNonNull;

import io.jmpi.MpiException;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.AccessFaults;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.mtl.Gate;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.DeviceStream;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.SystemException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of a collective at one rank, whichever component carries it out. It holds the collective's number and its
 * failure, drives the component's {@link CollExecutor}, and offers that executor the checks that all components share.
 * One thread at a time uses it.
 */
public final class CollRun {
    /** Odd and large, so that the tags of neighbouring persistent requests lie far apart. */
    private static final int TAG_STRIDE = 0x9E37_79B1;

    /** Odd, so that no two persistent requests have the same mask. */
    private static final long MASK_STRIDE = 0x9E37_79B9_7F4A_7C15L;

    public final CollModule comm;

    /** Whether the calling thread runs it to its end. Otherwise it runs inside progress, on any thread. */
    public final boolean blocking;

    final CollCall call;
    final CollExecutor executor;
    final boolean isShort;

    /** Called under the lock when the work of {@link #runUnlocked} has ended. */
    @Nullable
    Runnable onResume;

    private final int preparation;

    /** What {@link OfiBtl#hold} has returned for this run. */
    private final List<BufferRange> held = new ArrayList<>(0);

    private long sequence;

    /** Makes the header data of this run depend on the earlier collectives, and on which persistent request it is. */
    private long historyMask;

    /** The call's signature. If the call gave BYTE, it takes on the type that the data was received with. */
    private long sentSignature;

    /** Follows the work that was on the buffers' streams at the call. The executor does not advance before it opens. */
    private @Nullable Gate gate;

    private boolean started;
    private boolean suspended;
    private @Nullable RuntimeException failure;

    CollRun(CollModule comm, CollCall call, boolean blocking, int preparation) {
        this.comm = comm;
        this.call = call;
        this.blocking = blocking;
        this.preparation = preparation;
        if (call.op instanceof UserOp) {
            comm.rank.expectOperator();
        }
        this.executor = requireNonNull(call.plan).newExecutor(this);
        this.isShort = executor.isShort();
    }

    /** The collective's place among those of its communicator, from 0. It is the same at all ranks. */
    public long number() {
        return sequence;
    }

    public String describe() {
        return call.describe();
    }

    /** The tag of its messages. Those of different persistent requests never match, so their ranks wait and compare. */
    public int tag() {
        return ((int) sequence + preparation * TAG_STRIDE) & Integer.MAX_VALUE;
    }

    /** What must travel with a block of that type, for {@link #checkHeaderData}. BYTE stands for no block at all. */
    public long sentHeaderData(Primitive block) {
        return CallSignature.forBlock(sentSignature, block) ^ historyMask;
    }

    /** Header data that needs no further check. */
    public long expectedHeaderData(Primitive block) {
        return CallSignature.forBlock(call.signature, block) ^ historyMask;
    }

    /** Throws unless a peer's header data shows that it is in the same call, after the same earlier ones. */
    public void checkHeaderData(int peer, long headerData, Primitive block) {
        long own = CallSignature.forBlock(call.signature, block);
        long theirs = headerData ^ historyMask;
        if (theirs == own) {
            return;
        }
        if (!agrees(own, theirs)) {
            disagreeOnHeader(peer, own, theirs);
            checkPossible();
        }
        sentSignature = CallSignature.relaying(sentSignature, theirs);
    }

    /** Throws, and tells all ranks that a peer has sent a block of the wrong length. */
    public void disagreeOnLength(int peer, long expected, long received) {
        disagree("in " + CallSignature.describe(call.signature) + ", rank " + comm.rank.rank() + " expected " + expected
                + " bytes where rank " + peer + " sent " + received);
    }

    /** Throws if a rank has failed, the communicator is revoked, or a rank has abandoned this or an earlier call. */
    public void checkPossible() {
        comm.checkPossible(sequence, call);
    }

    /** While the executor drains, reports the cause of which the known failure was only a consequence. */
    public void replaceFailure(MpiException cause) {
        failure = cause;
    }

    /**
     * Runs work that may take long, such as a user's operator or a wait for a device, without the rank's lock. The work
     * runs on the calling thread, must not call the engine, and abandons the collective if it throws.
     *
     * @return true if the work is done. Otherwise {@link CollExecutor#advance} must return false at once, and is called
     *     again when the work is done
     */
    public boolean runUnlocked(Runnable work) {
        if (blocking) {
            work.run();
            return true;
        }
        UnlockedStep step = new UnlockedStep(work);
        comm.engine.runUnlocked(step, step::resume);
        suspended = true;
        return false;
    }

    /** Takes the communicator's next number. The call's buffers are retained until {@link #release}. */
    @DontInline
    void begin() {
        DeviceEvent event = call.withStreams == null ? null : DeviceStream.markAll(call.withStreams);
        call.retain();
        if (event != null) {
            gate = comm.engine.streamOrder().watch(event);
        }
        History history = comm.detector.history;
        long mask = CallSignature.maskOf(history.digest()) ^ maskOf(preparation);
        start(history.begin(call.signature, call.sharedSignature, preparation), mask);
    }

    /** As {@link #begin}, for a collective that a fast path has numbered. */
    void resume(long number, long mask) {
        call.retain();
        start(number, mask);
    }

    private void start(long number, long mask) {
        sequence = number;
        historyMask = mask;
        sentSignature = call.signature;
        started = false;
        if (failure != null) {
            failure = null;
        }
        executor.begin();
        // This comes last, since a range that is never released would go on matching memory that has been freed.
        if (!isShort) {
            holdBuffers();
        }
    }

    /** Lets a fabric register each buffer once, and not for each of the run's messages. */
    private void holdBuffers() {
        OfiBtl fabric = comm.rank.fabric();
        if (fabric == null) {
            return;
        }
        for (BufferRef buffer : call.buffers) {
            Memory.Lifetime lifetime = buffer.memory.lifetime();
            boolean stays = lifetime == Memory.Lifetime.STABLE || (lifetime == Memory.Lifetime.CONFINED && blocking);
            BufferRange range = stays ? fabric.hold(buffer.memory, buffer.offset, buffer.byteSize) : null;
            if (range != null) {
                held.add(range);
            }
        }
    }

    /**
     * Returns true once the run is over, well or badly, and nothing uses its memory any more. After an {@link Error} it
     * may have lost track of a message, so the caller must stop the engine.
     */
    boolean advance() {
        if (failure == null) {
            boolean interrupted = Thread.currentThread().isInterrupted();
            try {
                if (!started) {
                    comm.checkPossible(sequence, call);
                    if (gate != null && !tryPass(gate)) {
                        return false;
                    }
                    started = true;
                }
                return executor.advance();
            } catch (IllegalStateException | InternalError stopped) {
                abandon(AccessFaults.translate(stopped, interrupted));
            } catch (RuntimeException e) {
                abandon(e);
            }
        }
        return executor.drain();
    }

    /** Returns false while the gate is shut, and throws if the work before it has failed. */
    private boolean tryPass(Gate pending) {
        if (!pending.isDone()) {
            return false;
        }
        gate = null;
        AcceleratorException refusal = pending.failure();
        if (refusal != null) {
            throw refusal;
        }
        return true;
    }

    private void closeGate() {
        if (gate != null) {
            gate.close();
            gate = null;
        }
    }

    /** As {@link CollExecutor#awaited}, or the gate of a run that has yet to pass it. */
    @Nullable
    Awaitable awaited() {
        return gate != null ? gate : executor.awaited();
    }

    private int awaitedPeer() {
        return gate != null ? -1 : executor.awaitedPeer();
    }

    /** Whether the run waits for something that is not yet done. */
    boolean isBlocked() {
        Awaitable awaited = awaited();
        return awaited != null && !awaited.isDone();
    }

    /** Whether work from {@link #runUnlocked} is under way. Until it ends, the run must neither advance nor end. */
    boolean isSuspended() {
        return suspended;
    }

    CallId id() {
        return new CallId(call.signature, preparation);
    }

    @Nullable
    RuntimeException failure() {
        return failure;
    }

    /** What a long wait does now and then: it {@link #check}s, and tells a peer which call this rank is in. */
    @Nullable
    Failure checkAndCompare() {
        Failure departure = check();
        if (call.watch != null) {
            call.watch.run();
        }
        if (awaited() instanceof Waiter.Transfer) {
            comm.rank.idleDetector.onTransferPending();
        }
        if (isBlocked()) {
            int peer = awaitedPeer();
            int next = comm.members.peer((comm.members.rank() + 1) % comm.members.size());
            comm.detector.tellWaiting(peer < 0 ? next : peer, sequence, id());
        }
        return departure;
    }

    /** Throws if the collective cannot finish. Otherwise returns what has become of the awaited peer, or null. */
    @Nullable
    Failure check() {
        checkPossible();
        int peer = awaitedPeer();
        if (peer < 0) {
            return null;
        }
        // Read first, since all that the peer did for this collective came before it said that it had moved on.
        String absence = comm.detector.absenceOf(peer, sequence);
        if (!isBlocked()) {
            return null;
        }
        if (absence != null && (!(executor.awaited() instanceof Operation sent) || comm.engine.isUnmatched(sent))) {
            disagree("rank " + comm.rank.rank() + " called " + id().describe() + ", but rank " + peer + " has "
                    + absence + " without making the matching call");
        }
        return comm.engine.failureOf(peer);
    }

    /** Gives up, tells the other ranks, and withdraws what it can. The run is over once the executor has drained. */
    void abandon(RuntimeException cause) {
        if (failure != null) {
            return;
        }
        failure = explain(cause);
        closeGate();
        try {
            comm.detector.abandon(
                    sequence, "rank " + comm.rank.rank() + " abandoned " + describe() + " (" + failure + ")", failure);
        } finally {
            executor.cancel();
        }
    }

    void release() {
        closeGate();
        executor.release();
        while (!held.isEmpty()) {
            held.removeLast().end();
        }
        call.release(call.buffers.length);
    }

    /** It is 0 for a collective that is not persistent. */
    private static long maskOf(int preparation) {
        return CallSignature.maskOf(preparation * MASK_STRIDE);
    }

    private boolean agrees(long own, long theirs) {
        return CallSignature.agree(CallSignature.expectedAt(own, comm.members.rank()), theirs);
    }

    /** Names the peer's persistent request if that is all that differs. In a segment, no tag keeps them apart. */
    private void disagreeOnHeader(int peer, long own, long theirs) {
        CallId id = new CallId(own, preparation);
        for (int other = comm.prepared(); other >= 0; other--) {
            long signature = theirs ^ maskOf(preparation) ^ maskOf(other);
            if (agrees(own, signature)) {
                comm.detector.disagree(sequence, id, peer, new CallId(signature, other));
                return;
            }
        }
        comm.detector.disagreeOnHeader(sequence, id, peer, theirs);
    }

    /** Always throws. */
    private void disagree(String how) {
        comm.detector.disagree(sequence, how);
        checkPossible();
    }

    private RuntimeException explain(RuntimeException cause) {
        String failed = comm.waiter.subject(describe()) + " failed: ";
        return switch (cause) {
            case MpiException explained -> explained;
            case UserOp.OperatorException thrown -> new MpiException(failed + thrown.getMessage(), thrown.getCause());
            case IllegalStateException _, AcceleratorException _, SystemException _ ->
                new MpiException(failed + cause.getMessage(), cause);
            default -> new MpiException(failed + cause, cause);
        };
    }

    /** Carries the outcome of unlocked work back under the lock. */
    private final class UnlockedStep implements Runnable {
        private final Runnable work;
        private boolean done;
        private @Nullable RuntimeException thrown;

        UnlockedStep(Runnable work) {
            this.work = work;
        }

        @Override
        public void run() {
            boolean interrupted = Thread.currentThread().isInterrupted();
            try {
                work.run();
                done = true;
            } catch (IllegalStateException | InternalError stopped) {
                thrown = AccessFaults.translate(stopped, interrupted);
            } catch (RuntimeException e) {
                thrown = e;
            }
        }

        void resume() {
            suspended = false;
            if (!done) {
                // An engine that is stopping skips the work, and an Error in the work stops the engine.
                abandon(thrown != null ? thrown : new IllegalStateException("its rank has stopped"));
            }
            requireNonNull(onResume).run();
        }
    }
}
