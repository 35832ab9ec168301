package io.jmpi;

import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.window.WindowCore;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Memory that each rank of a communicator opens to the others. Any rank can then read, write and update that memory,
 * and its owner makes no matching call. MPI calls this one-sided communication. Thread-safe.
 *
 * <p>In this example, each rank draws a unique number from a counter at rank 0:
 *
 * {@snippet :
 * try (Window counter = Window.allocate(world, Datatype.LONG, 1)) {
 *     long[] before = new long[1];
 *     counter.lockShared(0);
 *     counter.fetchAndOp(MpiBuffer.of(new long[] {1}), MpiBuffer.of(before), 0, 0, Op.SUM);
 *     counter.unlock(0);
 *     System.out.println("my number is " + before[0]);
 * }
 * }
 *
 * <p>An <em>access</em> is a read, a write or an update, and its <em>target</em> is the rank whose memory it touches.
 * {@link AccessCalls} describes the accesses. They are allowed only in an <em>epoch</em>, which is the time after a
 * {@link #fence}, or the time during which this rank holds the target's {@linkplain #lock lock}.
 *
 * <p>An access may return before it has taken effect. It has taken effect once a fence, a {@linkplain #flush flush} or
 * an unlock has returned. Those calls also throw an {@link MpiException} if the access has failed.
 *
 * <p>Making a window, {@link #fence} and {@link #close} are collectives of the communicator. All ranks must call them
 * in the same order among its other collectives.
 *
 * <p>The calls of a window can throw the exceptions that {@link Communicator} lists. In particular, a target that is
 * out of range gets an {@link IllegalArgumentException}, and using a closed window gets an
 * {@link IllegalStateException}.
 */
public final class Window extends AccessCalls implements AutoCloseable {
    private final Communicator communicator;
    private final @Nullable MpiBuffer owner;
    private final @Nullable MpiBuffer buffer;

    /** By offset. Each stays open while it is attached, since jmpi copies to and from no buffer that is closed. */
    private final Map<Long, MpiBuffer> attached = new ConcurrentHashMap<>();

    private Window(Communicator communicator, InternalCollective making, @Nullable MpiBuffer owner) {
        this(communicator, making, owner, owner == null ? null : owner.slice(0, owner.count()));
    }

    private Window(
            Communicator communicator,
            InternalCollective making,
            @Nullable MpiBuffer owner,
            @Nullable MpiBuffer buffer) {
        super(
                communicator.calls,
                WindowCore.make(
                        communicator.owner.windows(), communicator.coll, making, buffer == null ? null : buffer.ref));
        this.communicator = communicator;
        this.owner = owner;
        this.buffer = buffer;
    }

    /**
     * Makes a window over memory that the program already has. The ranks' buffers may differ in length, type and kind
     * of memory. The memory must not be freed until the window is closed, and closing a shared arena that holds it
     * throws.
     *
     * @param communicator the ranks that share the window, all of which make this call
     * @param buffer this rank's memory, which may be empty
     * @return the window, which all ranks must close
     * @throws IllegalArgumentException if the buffer is read-only, is in a confined arena, or has a derived type
     */
    public static Window create(Communicator communicator, MpiBuffer buffer) {
        return over(communicator, InternalCollective.CREATE_WINDOW, retain(communicator, buffer));
    }

    /**
     * Makes a window over new memory that is filled with zeros. This is the fastest kind of window. Closing it frees
     * the memory.
     *
     * @param communicator the ranks that share the window, all of which make this call
     * @param datatype the type of the elements, which must be a predefined type
     * @param count how many elements this rank has, 0 or more; it may differ between ranks
     * @return the window, which all ranks must close
     * @throws IllegalArgumentException if the type is derived, or the count is negative or beyond the host's memory
     */
    public static Window allocate(Communicator communicator, Datatype datatype, long count) {
        return allocate(communicator, InternalCollective.CREATE_WINDOW, datatype, count, MemoryLocation.HOST);
    }

    /**
     * Does the same as {@link #allocate(Communicator, Datatype, long)}, in any kind of memory.
     *
     * @param communicator the ranks that share the window, all of which make this call
     * @param datatype the type of the elements, which must be a predefined type
     * @param count how many elements this rank has, 0 or more; it may differ between ranks
     * @param kind the kind of memory
     * @param device the device that holds or pins the memory; ignored for {@link MemoryKind#HOST}
     * @return the window, which all ranks must close
     * @throws IllegalArgumentException if the type is derived, or the count is negative
     * @throws MpiException if the device is full, or has no such memory
     */
    public static Window allocate(
            Communicator communicator, Datatype datatype, long count, MemoryKind kind, Device device) {
        return allocate(communicator, InternalCollective.CREATE_WINDOW, datatype, count, kind.on(device));
    }

    /**
     * Does the same as {@link #allocate(Communicator, Datatype, long)}, and also lets each rank use the other ranks'
     * memory directly, through {@link #buffer(int)}.
     *
     * @param communicator the ranks that share the window, all of which make this call
     * @param datatype the type of the elements, which must be a predefined type
     * @param count how many elements this rank has, 0 or more; it may differ between ranks
     * @return the window, which all ranks must close
     * @throws MpiException unless all ranks are on one host
     * @throws IllegalArgumentException if the type is derived, or the count is negative or beyond the host's memory
     */
    public static Window allocateShared(Communicator communicator, Datatype datatype, long count) {
        return allocate(communicator, InternalCollective.ALLOCATE_SHARED, datatype, count, MemoryLocation.HOST);
    }

    /**
     * Makes a <em>dynamic</em> window, which has no memory until a rank {@linkplain #attach attaches} some. Offsets in
     * such a window are addresses, in bytes.
     *
     * @param communicator the ranks that share the window, all of which make this call
     * @return the window, which all ranks must close
     */
    public static Window createDynamic(Communicator communicator) {
        communicator.calls.checkOpen();
        return new Window(communicator, InternalCollective.CREATE_DYNAMIC, null);
    }

    /**
     * {@return this rank's memory in the window} It is valid until the window is closed.
     *
     * @throws IllegalStateException for a dynamic window
     */
    public MpiBuffer buffer() {
        if (buffer == null) {
            throw new IllegalStateException("a dynamic window has no buffer of its own; use those that you attach");
        }
        return buffer;
    }

    /**
     * Returns any rank's memory in a shared window, to be read and written directly. To make one rank's writes visible
     * to another, call {@link #fence}. Or let the writer call {@link #sync} and send a message, and let the reader
     * receive it and call {@code sync} too.
     *
     * @param rank a rank of the window's communicator
     * @return that rank's memory, which is valid until the window is closed
     * @throws IllegalStateException unless the window is from {@link #allocateShared}
     */
    public MpiBuffer buffer(int rank) {
        calls.checkRank("rank", rank);
        if (!core.isShared()) {
            throw new IllegalStateException(
                    "only a shared window maps other ranks' memory; use allocateShared, or get");
        }
        return rank == communicator.rank()
                ? buffer()
                : MpiBuffer.of(core.segmentOf(rank), Datatype.withId(core.typeOf(rank).id));
    }

    /**
     * Tells how much memory a rank has in the window.
     *
     * @param rank a rank of the window's communicator
     * @return the number of its elements, or 0 if the window is dynamic
     */
    public long count(int rank) {
        calls.checkRank("rank", rank);
        return core.lengthOf(rank) / core.typeOf(rank).byteSize;
    }

    /**
     * Adds memory of this rank to a dynamic window. The memory must not be freed while it is attached.
     *
     * @param memory the memory to add
     * @return the offset of its first byte. Send this to the ranks that will access the memory
     * @throws IllegalArgumentException if the buffer is read-only, is in a confined arena, or has a derived type
     * @throws IllegalStateException if the window is not dynamic
     */
    public long attach(MpiBuffer memory) {
        checkDynamic();
        MpiBuffer retained = retain(communicator, memory);
        try {
            long offset = core.regions.attach(retained.ref);
            attached.put(offset, retained);
            return offset;
        } catch (RuntimeException e) {
            retained.close();
            throw e;
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    /**
     * Removes memory from a dynamic window. The call waits for the accesses to that memory that are under way, even if
     * the thread is interrupted.
     *
     * @param offset what {@link #attach} returned
     * @throws IllegalArgumentException if nothing is attached at that offset
     * @throws IllegalStateException if the window is not dynamic
     */
    public void detach(long offset) {
        checkDynamic();
        try {
            core.regions.detach(offset);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
        MpiBuffer retained = attached.remove(offset);
        if (retained != null) {
            retained.close();
        }
    }

    /**
     * Waits until the earlier accesses of all ranks have taken effect. Afterwards, this rank may access every rank.
     * This call is a collective.
     */
    public void fence() {
        core.epochs.fence(Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #fence()}, with a timeout.
     *
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void fence(Duration timeout) {
        core.epochs.fence(Waiter.nanosOf(timeout));
    }

    /**
     * Waits until no other rank holds the target's lock, and takes it. Afterwards, this rank may access the target.
     *
     * <p>A lock belongs to a rank, not to a thread. Ranks get a lock in the order in which they asked for it. If its
     * holder dies, it passes to the next rank. To avoid a deadlock, take several locks in the order of their ranks.
     *
     * @param target the rank whose memory to lock, or {@link Communicator#PROC_NULL} to do nothing
     * @throws IllegalStateException if this rank already holds that lock, or is waiting for it
     */
    public void lock(int target) {
        lock(target, true, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #lock(int)}, with a timeout.
     *
     * @param target the rank whose memory to lock, or {@link Communicator#PROC_NULL} to do nothing
     * @param timeout how long to wait at most, zero or longer
     * @throws IllegalStateException if this rank already holds that lock, or is waiting for it
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void lock(int target, Duration timeout) {
        lock(target, true, Waiter.nanosOf(timeout));
    }

    /**
     * Takes the target's lock in shared mode. Several ranks can share a lock, but not while a rank holds it through
     * {@link #lock(int)}.
     *
     * @param target the rank whose memory to lock, or {@link Communicator#PROC_NULL} to do nothing
     * @throws IllegalStateException if this rank already holds that lock, or is waiting for it
     */
    public void lockShared(int target) {
        lock(target, false, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #lockShared(int)}, with a timeout.
     *
     * @param target the rank whose memory to lock, or {@link Communicator#PROC_NULL} to do nothing
     * @param timeout how long to wait at most, zero or longer
     * @throws IllegalStateException if this rank already holds that lock, or is waiting for it
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void lockShared(int target, Duration timeout) {
        lock(target, false, Waiter.nanosOf(timeout));
    }

    /**
     * Takes the lock of every rank in shared mode.
     *
     * @throws IllegalStateException if this rank already holds one of the locks, or is waiting for one
     */
    public void lockAll() {
        core.epochs.lockAll(Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #lockAll()}, with a timeout. If the call times out, it gives back the locks that it has
     * taken.
     *
     * @param timeout how long to wait at most, zero or longer
     * @throws IllegalStateException if this rank already holds one of the locks, or is waiting for one
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void lockAll(Duration timeout) {
        core.epochs.lockAll(Waiter.nanosOf(timeout));
    }

    /**
     * Waits until this rank's accesses to the target have taken effect, and releases the target's lock. The lock is
     * released even if an access has failed or the thread is interrupted.
     *
     * @param target the rank whose lock to release, or {@link Communicator#PROC_NULL} to do nothing
     * @throws IllegalStateException if this rank does not hold that lock
     */
    public void unlock(int target) {
        if (isRank(target)) {
            core.epochs.unlock(target);
        }
    }

    /**
     * Does the same as {@link #unlock} for every rank.
     *
     * @throws IllegalStateException unless this rank holds the locks of all ranks
     */
    public void unlockAll() {
        core.epochs.unlockAll();
    }

    /**
     * Waits until this rank's earlier accesses to the target have taken effect. The epoch stays open.
     *
     * @param target a rank, or {@link Communicator#PROC_NULL} to do nothing
     */
    public void flush(int target) {
        if (isRank(target)) {
            core.epochs.flush(target, Waiter.FOREVER);
        }
    }

    /**
     * Does the same as {@link #flush(int)}, with a timeout. If the call times out, the accesses stay pending.
     *
     * @param target a rank, or {@link Communicator#PROC_NULL} to do nothing
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void flush(int target, Duration timeout) {
        if (isRank(target)) {
            core.epochs.flush(target, Waiter.nanosOf(timeout));
        }
    }

    /** Waits until this rank's earlier accesses to all ranks have taken effect. */
    public void flushAll() {
        core.epochs.flushAll(Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #flushAll()}, with a timeout. If the call times out, the accesses stay pending.
     *
     * @param timeout how long to wait at most, zero or longer
     * @throws MpiTimeoutException if the timeout passes first
     */
    public void flushAll(Duration timeout) {
        core.epochs.flushAll(Waiter.nanosOf(timeout));
    }

    /**
     * Orders this thread's direct reads and writes of the window's memory with the accesses of other ranks. Call it in
     * each pass of a loop that waits for another rank to change that memory.
     */
    public void sync() {
        core.epochs.sync();
    }

    /**
     * Finishes this rank's accesses and releases its locks, even if the thread is interrupted. The call then waits for
     * all ranks to do the same, and frees the window. A second call does nothing.
     *
     * <p>If an exception is leaving the window's {@code try} block, or the thread is interrupted, the other ranks get 5
     * seconds to close the window too. After that, this rank abandons the window so that the exception is shown, and
     * the other ranks' calls on the window throw. While an exception is propagating, this method throws no
     * {@link MpiException} that would hide it.
     *
     * <p>Whether the call returns or throws, the window is closed, and no living rank accesses its memory any more.
     *
     * @throws MpiException if an access has failed, a rank has failed, or the window was abandoned
     */
    @Override
    public void close() {
        try {
            core.close(Window.class);
        } finally {
            if (owner != null) {
                owner.close();
            }
            attached.values().forEach(MpiBuffer::close);
            attached.clear();
        }
    }

    @Override
    public String toString() {
        return "Window[" + (buffer == null ? "dynamic" : buffer) + "]";
    }

    /** Takes over a buffer, and closes it with the window. */
    private static Window over(Communicator communicator, InternalCollective making, MpiBuffer owner) {
        try {
            return new Window(communicator, making, owner);
        } catch (RuntimeException e) {
            owner.close();
            throw e;
        } catch (Error e) {
            Error thrown = communicator.calls.engine.stopAfter(e);
            owner.close();
            throw thrown;
        }
    }

    /** A view of the buffer whose memory nobody can free before it is closed. */
    private static MpiBuffer retain(Communicator communicator, MpiBuffer buffer) {
        communicator.calls.checkOpen();
        buffer.ref.checkWritable();
        checkPredefined(buffer.datatype());
        buffer.ref.awaitStream();
        return buffer.retain(communicator.owner.allocations);
    }

    private static Window allocate(
            Communicator communicator,
            InternalCollective making,
            Datatype datatype,
            long count,
            MemoryLocation location) {
        communicator.calls.checkOpen();
        checkPredefined(datatype);
        return over(
                communicator, making, MpiBuffer.allocate(communicator.owner.allocations, datatype, count, location));
    }

    private void lock(int target, boolean exclusive, long timeoutNanos) {
        if (isRank(target)) {
            core.epochs.lock(target, exclusive, timeoutNanos);
        }
    }

    private static void checkPredefined(Datatype type) {
        if (type.named.derived) {
            throw new IllegalArgumentException("a window cannot hold " + type
                    + "; make it of a predefined type, and give that one to each access as its layout");
        }
    }

    private void checkDynamic() {
        if (!core.isDynamic()) {
            throw new IllegalStateException("this window's memory is fixed; use Window.createDynamic");
        }
    }
}
