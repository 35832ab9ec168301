package io.jmpi.mtl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.mtl.progress.PendingWork;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.Memcpy;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A send, a receive or a {@link ServiceRequest}. Any thread may read one that {@link #isDone}, and all else happens
 * under the engine's lock. Once an operation is done, nothing touches its memory again.
 *
 * <p>An operation whose buffer fails gets a <em>fault</em>. Its protocol still runs to the end, without payload, so
 * that both sides stay in step, and the operation then ends with the fault as its status.
 */
public abstract sealed class Operation implements Awaitable permits Send, Receive, ServiceRequest {
    static final int NO_ID = -1;
    static final Memory NO_MEMORY = new SegmentMemory(MemorySegment.ofArray(new byte[0]));

    private static final CompletionStatus[] STATUSES = CompletionStatus.values();
    private static final byte PENDING = 0;
    private static final byte RECYCLED = -1;

    int peer;
    long context;
    int tag;
    long headerData;
    long length;
    long transferLength;
    TransferMethod method = TransferMethod.EAGER;

    // This side's and the other side's id for a rendezvous, and its protocol's state.
    int id = NO_ID;
    int remoteId;

    @Nullable
    RndvTransfer<?, ?> transfer;

    /** How many of its {@link DeviceCopies} are under way. */
    int deviceCopies;

    /** While there is one, nothing may touch the buffer. */
    @Nullable
    Gate gate;

    private Memory memory = NO_MEMORY;
    private long offset;
    private boolean stable;
    private @Nullable Thread owner;
    private @Nullable Thread sleeper;
    private @Nullable CompletionStatus fault;
    private @Nullable CompletionStatus statusAfterCopies;
    private @Nullable String cause;
    private @Nullable Runnable onDone;

    /** An ordinal, since storing a reference costs a barrier for the collector on the way to the caller. */
    private byte state = RECYCLED;

    @Override
    public final boolean isDone() {
        return readState() != PENDING;
    }

    /** Only its owner can finish an operation on confined memory, and only one thread can be woken. */
    @Override
    public final boolean tryUnparkWhenDone(Thread thread) {
        if (owner != null || (sleeper != null && !sleeper.equals(thread))) {
            return false;
        }
        sleeper = thread;
        return true;
    }

    public final CompletionStatus status() {
        return STATUSES[readState()];
    }

    /** The other side, or the peer that failed. For a receive from any source, known once it is done. */
    public final int peer() {
        return peer;
    }

    public final long context() {
        return context;
    }

    /** For a receive with any tag, known once it is done. */
    public final int tag() {
        return tag;
    }

    /** How this side's payload was moved. Known once the operation is done, unless it is a blocking call's. */
    public final TransferMethod method() {
        return method;
    }

    /** Why the peer or the driver failed, or the engine stopped. */
    public final String cause() {
        return String.valueOf(cause);
    }

    /** Whether the calling thread is able to finish the operation. Only its owner can touch a confined buffer. */
    public final boolean canTouchMemory() {
        return owner == null || owner.equals(Thread.currentThread());
    }

    /** Whether it is pending, and only one thread is able to finish it. */
    public final boolean isConfined() {
        return owner != null;
    }

    /**
     * Has {@code action} run once when this pending operation ends, in place of any earlier action. Both this call and
     * the action hold the engine's lock. The action must only record the fact, and not call the engine.
     */
    public final void whenDone(Runnable action) {
        onDone = action;
    }

    /** Lets the engine reuse a blocking call's operation, which its caller must not look at again. */
    public final void recycle() {
        if (isDone() && id == NO_ID) {
            publishState(RECYCLED);
        }
    }

    // The public methods from here on are for rendezvous protocols.

    public final int id() {
        return id;
    }

    public final int remoteId() {
        return remoteId;
    }

    public final Memory memory() {
        return memory;
    }

    public final long offset() {
        return offset;
    }

    /** The size of the buffer. */
    public final long length() {
        return length;
    }

    /** How many bytes move, which is known once the message has been matched. */
    public final long transferLength() {
        return transferLength;
    }

    public final void setMethod(TransferMethod chosen) {
        method = chosen;
    }

    /** Whether its memory is touched only through {@link DeviceCopies}, or by a fabric. */
    public final boolean isOnDevice() {
        return memory.isOnDevice();
    }

    /** Whether the buffer has an address that stays valid until the operation is done. */
    public final boolean isStable() {
        return stable;
    }

    public final boolean hasAddress() {
        return memory.address() != Memory.NOWHERE;
    }

    public final long addressAt(long at) {
        return memory.address() + offset + at;
    }

    /** Runs {@code step} when the owner of the confined buffer next polls, unless the operation is done by then. */
    public final void leaveToOwner(PendingWork pendingWork, Runnable step) {
        pendingWork.leaveTo(Objects.requireNonNull(owner), () -> {
            if (!isDone()) {
                step.run();
            }
        });
    }

    /** Copies out of a buffer in host memory, unless the operation has a fault or gets one here. */
    @DontInline
    public final void read(long at, long to, long count) {
        if (fault != null) {
            return;
        }
        try {
            if (stable) {
                copyStable(addressAt(at), to, count);
            } else {
                memory.copyTo(offset + at, to, count);
            }
        } catch (IllegalStateException | InternalError gone) {
            fault(CompletionStatus.BUFFER_FREED);
        }
    }

    /** Copies into a buffer in host memory, unless the operation has a fault or gets one here. */
    @DontInline
    public final void write(long from, long at, long count) {
        if (fault != null) {
            return;
        }
        try {
            if (stable) {
                copyStable(from, addressAt(at), count);
            } else {
                memory.copyFrom(from, offset + at, count);
            }
        } catch (IllegalStateException | InternalError gone) {
            fault(CompletionStatus.BUFFER_FREED);
        }
    }

    /** As the other {@code write}, for the whole payload of an eager frame. */
    final void write(FrameCursor frame, int count) {
        if (stable) {
            write(frame.nextFrame() + FrameLayout.EAGER_HEADER, 0, count);
            return;
        }
        try {
            frame.copyTo(FrameLayout.EAGER_HEADER, memory, offset, count);
        } catch (IllegalStateException | InternalError gone) {
            fault(CompletionStatus.BUFFER_FREED);
        }
    }

    /** Keeps the first fault. */
    public final void fault(CompletionStatus status) {
        if (fault == null) {
            fault = status;
        }
    }

    public final boolean hasFault() {
        return fault != null;
    }

    final void fault(AcceleratorException refusal) {
        if (fault == null) {
            fault = CompletionStatus.DEVICE_FAILED;
            cause = refusal.getMessage();
        }
    }

    final boolean isRecycled() {
        return readState() == RECYCLED;
    }

    /** Whether it is done, or will be as soon as its device has finished copying. */
    final boolean hasEnded() {
        return statusAfterCopies != null || isDone();
    }

    final void begin(int peer, long context, int tag, Memory memory, long offset, long length, boolean blocking) {
        memory.retain();
        boolean confined = memory.lifetime() == Memory.Lifetime.CONFINED;
        this.peer = peer;
        this.context = context;
        this.tag = tag;
        this.memory = memory;
        this.offset = offset;
        this.length = length;
        // Other threads can serve a blocking call's confined memory only by its address.
        this.owner = confined && !(blocking && memory.address() != Memory.NOWHERE) ? Thread.currentThread() : null;
        this.stable = memory.address() != Memory.NOWHERE
                && (confined ? blocking : memory.lifetime() == Memory.Lifetime.STABLE);
        this.fault = null;
        state = PENDING;
    }

    final void confineToCurrentThread() {
        owner = Thread.currentThread();
    }

    final void onDeviceCopyEnded() {
        CompletionStatus status = statusAfterCopies;
        if (--deviceCopies == 0 && status != null) {
            statusAfterCopies = null;
            complete(status);
        }
    }

    final void fail(CompletionStatus status, int culprit, String why) {
        if (!hasEnded()) {
            peer = culprit;
            cause = why;
            fault = status;
            complete(status);
        }
    }

    /** Ends the operation with this status, or with its fault if it has one. Does nothing the second time. */
    @SuppressWarnings("EnumOrdinal")
    final void complete(CompletionStatus status) {
        if (hasEnded()) {
            return;
        }
        if (deviceCopies > 0) {
            statusAfterCopies = status;
            return;
        }
        releaseMemory();
        publishState((byte) (fault == null ? status : fault).ordinal());
        if (sleeper != null) {
            LockSupport.unpark(sleeper);
            sleeper = null;
        }
        Runnable action = onDone;
        if (action != null) {
            onDone = null;
            action.run();
        }
    }

    /** Lets go of the buffer, which the operation will never touch again. */
    void releaseMemory() {
        Memory used = memory;
        memory = NO_MEMORY;
        stable = false;
        owner = null;
        if (transfer != null) {
            transfer.onBufferReleased();
        }
        if (gate != null && !needsGate()) {
            gate.close();
            gate = null;
        }
        used.release();
    }

    /** Whether something must happen when its gate opens, even after it has ended. */
    boolean needsGate() {
        return false;
    }

    // Fences give the same order as a VarHandle would, with far less code for the interpreter and the compilers.

    private byte readState() {
        byte read = state;
        VarHandle.acquireFence();
        return read;
    }

    private void publishState(byte next) {
        VarHandle.releaseFence();
        state = next;
    }

    private void copyStable(long from, long to, long count) {
        if (count >= Memcpy.MIN_LENGTH && memory.suitsMemcpy(count)) {
            Memcpy.copy(from, to, count);
        } else {
            NativeMemory.copy(from, to, count);
            memory.checkFaults(count);
        }
    }
}
