package io.jmpi.mtl;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.OwnedMemory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.mtl.rndv.BounceBuffer;
import io.jmpi.ofi.mr.Registrar;
import io.jmpi.ofi.mr.Registration;
import io.jmpi.sys.Memcpy;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A send, a receive, or work that a {@code ProgressCallback} does with those. Any thread may read one that {@link
 * #isDone}; all else happens under the engine's lock. Once an operation is done, nothing touches its memory again.
 */
public abstract sealed class Operation implements Awaitable permits Send, Receive, ServiceRequest {
    public static final int NO_HANDLE = -1;

    static final Memory NO_MEMORY = new SegmentMemory(MemorySegment.ofArray(new byte[0]));
    private static final CompletionStatus[] OUTCOMES = CompletionStatus.values();
    private static final byte PENDING = 0;
    private static final byte RECYCLED = -1;
    private static final VarHandle STATE = stateHandle();

    int peer;
    long context;
    int tag;
    long headerData;

    /** The size of the buffer. */
    public long length;

    /** This side's and the other side's name for a rendezvous. */
    public int handle = NO_HANDLE;

    public int remoteHandle;

    /** How many bytes a rendezvous moves, and how many of them are under way or done. */
    public long transferLength;

    public long position;

    /** Parts of a rendezvous that have yet to end. */
    public int openParts;

    /** The other side's {@link RndvDescriptor}, and on a direct route where this side's share of the copy ends. */
    public long exposure;

    public long shareEnd;

    /** A thread to wake when the operation is done. */
    public @Nullable Thread sleeper;

    /** What a rendezvous holds until the operation is done. */
    public @Nullable Registration registration;

    public @Nullable BounceBuffer bounce;

    public TransferMethod path = TransferMethod.EAGER;

    private Memory memory = NO_MEMORY;
    private long offset;
    private boolean stable;
    private @Nullable Thread owner;
    private @Nullable CompletionStatus fault;
    private @Nullable String cause;
    private @Nullable Runnable onDone;

    /** An ordinal, since storing a reference costs a barrier for the collector on the way to the caller. */
    @SuppressWarnings("UnusedVariable") // through STATE
    private byte state = RECYCLED;

    @Override
    public final boolean isDone() {
        return (byte) STATE.getAcquire(this) != PENDING;
    }

    public final CompletionStatus outcome() {
        return OUTCOMES[(byte) STATE.getAcquire(this)];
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

    /** The way that this side's payload took. Known once the operation is done, unless it is a blocking call's. */
    public final TransferMethod path() {
        return path;
    }

    /** Why the peer or the driver failed, or the engine stopped. */
    public final String cause() {
        return String.valueOf(cause);
    }

    /** Whether the calling thread is able to finish the operation: a confined buffer obeys only its owner. */
    public final boolean canTouchMemory() {
        return owner == null || owner.equals(Thread.currentThread());
    }

    /** Whether it is pending, and only one thread is able to finish it. */
    public final boolean isConfined() {
        return owner != null;
    }

    /**
     * Has {@code action} run once when this pending operation ends, in place of any earlier action. Both this call and
     * the action hold the engine's lock. The action must only take note, and not call the engine.
     */
    public final void whenDone(Runnable action) {
        onDone = action;
    }

    /** Lets the engine reuse a blocking call's operation, which its caller must not look at again. */
    public final void recycle() {
        if (isDone() && handle == NO_HANDLE) {
            STATE.setRelease(this, RECYCLED);
        }
    }

    final boolean isRecycled() {
        return (byte) STATE.getAcquire(this) == RECYCLED;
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
        this.position = 0;
        this.openParts = 0;
        this.fault = null;
        STATE.set(this, PENDING);
    }

    final void confineToCurrentThread() {
        owner = Thread.currentThread();
    }

    public final Memory memory() {
        return memory;
    }

    public final long offset() {
        return offset;
    }

    public final @Nullable Thread owner() {
        return owner;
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

    /** Registers the first {@code count} bytes with a fabric, and returns false if they have to be staged. */
    public final boolean tryRegister(Registrar registrar, long count) {
        if (stable && memory.isMappedFile()) {
            return false;
        }
        if (memory.isOnDevice() || memory instanceof OwnedMemory) {
            registration = registrar.acquire(Objects.requireNonNull(memory.span()), offset, count);
        } else if (stable) {
            registration = registrar.acquire(addressAt(0), count, memory.location());
        }
        return registration != null;
    }

    /** Where a fabric finds a byte of a registered buffer. */
    public final long registeredAddressAt(long at) {
        return hasAddress()
                ? addressAt(at)
                : Objects.requireNonNull(memory.span()).address() + offset + at;
    }

    /** Copies out of the buffer, unless the operation has a fault or gets one here. */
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
        } catch (AcceleratorException refusal) {
            fault(refusal);
        }
    }

    /** Copies into the buffer, unless the operation has a fault or gets one here. */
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
        } catch (AcceleratorException refusal) {
            fault(refusal);
        }
    }

    /**
     * After a kernel's copy has failed, dooms the operation if its own buffer was the cause. A file is cut short from
     * its end, so the last byte tells.
     */
    public final void checkOwnBuffer() {
        if (!memory.isAlive()) {
            fault(CompletionStatus.BUFFER_FREED);
        } else if (hasAddress() && transferLength > 0 && canTouchMemory()) {
            try (Arena arena = Arena.ofConfined()) {
                read(transferLength - 1, arena.allocate(1).address(), 1);
            }
        }
    }

    /** Dooms the operation. Its protocol still runs to the end, without payload, so that both sides stay in step. */
    public final void fault(CompletionStatus outcome) {
        if (fault == null) {
            fault = outcome;
        }
    }

    final void fault(AcceleratorException refusal) {
        if (fault == null) {
            fault = CompletionStatus.DEVICE_FAILED;
            cause = refusal.getMessage();
        }
    }

    public final boolean hasFault() {
        return fault != null;
    }

    final void fail(CompletionStatus outcome, int culprit, String why) {
        if (!isDone()) {
            peer = culprit;
            cause = why;
            fault = outcome;
            complete(outcome);
        }
    }

    /** Ends the operation as {@code outcome}, or with its fault if it has one. Does nothing the second time. */
    @SuppressWarnings("EnumOrdinal")
    void complete(CompletionStatus outcome) {
        if (!isDone()) {
            releaseMemory();
            STATE.setRelease(this, (byte) (fault == null ? outcome : fault).ordinal());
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
    }

    /** Lets go of the buffer, which the operation will never touch again. */
    final void releaseMemory() {
        Memory used = memory;
        memory = NO_MEMORY;
        stable = false;
        owner = null;
        releaseHoldings();
        used.release();
    }

    private void copyStable(long from, long to, long count) {
        if (count >= Memcpy.MIN_LENGTH && memory.suitsBulk(count)) {
            Memcpy.copy(from, to, count);
        } else {
            NativeMemory.copy(from, to, count);
            memory.checkFaults(count);
        }
    }

    private void releaseHoldings() {
        if (registration != null) {
            registration.release();
            registration = null;
        }
        if (bounce != null) {
            bounce.release();
            bounce = null;
        }
    }

    private static VarHandle stateHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Operation.class, "state", byte.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Operation.state", e);
        }
    }
}
