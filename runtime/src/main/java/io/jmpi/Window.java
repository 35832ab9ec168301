package io.jmpi;

import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.runtime.coll.InternalCollective;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.window.Accesses;
import io.jmpi.runtime.window.Accesses.Destination;
import io.jmpi.runtime.window.WindowCore;
import io.jmpi.runtime.window.WindowRequest;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the ranks of a communicator read, write and update without a matching call by its owner. Thread-safe.
 *
 * {@snippet :
 * try (Window counter = Window.allocate(world, Datatype.LONG, 1)) {
 *     long[] before = new long[1];
 *     counter.lockShared(0);
 *     counter.fetchAndOp(MpiBuffer.of(new long[] {1}), MpiBuffer.of(before), 0, 0, Op.SUM);
 *     counter.unlock(0);
 * }
 * }
 *
 * <p>An access needs an epoch: it comes after a {@link #fence}, or under a lock of its target. It has taken effect once
 * a fence, a {@linkplain #flush flush} or an unlock has returned, which also reports its failure. Until then its
 * buffers belong to jmpi, except that a source of up to 256 bytes may be overwritten as soon as the call returns. That
 * does not hold for one {@linkplain MpiBuffer#withStream with a stream}, which is read only after its event.
 *
 * <p>Offsets count elements of the target's type, and an access that does not fit the target throws {@link
 * IndexOutOfBoundsException}. A buffer must be of the target's type, unless either is {@link Datatype#BYTE}. Updates
 * are atomic element by element against other updates of the same type, and those of one rank take effect in order.
 * Puts and gets are in no order and not atomic. A buffer may be of a derived type, and a {@code layout} says where its
 * values lie at the target, counting from the offset.
 *
 * <p>Making a window, {@link #fence} and {@link #close} are collectives of the communicator, so all ranks must call
 * them in the same order among its other collectives.
 */
public final class Window implements AutoCloseable {
    final WindowCore core;

    private final Communicator communicator;
    private final P2pAdapter calls;
    private final @Nullable MpiBuffer owner;
    private final @Nullable MpiBuffer buffer;

    /** By offset. Each stays open while it is attached, since jmpi copies to and from no buffer that is closed. */
    private final Map<Long, MpiBuffer> attached = new ConcurrentHashMap<>();

    private Window(Communicator communicator, InternalCollective making, @Nullable MpiBuffer owner) {
        this.communicator = communicator;
        this.calls = communicator.calls;
        this.owner = owner;
        this.buffer = owner == null ? null : owner.slice(0, owner.count());
        this.core = WindowCore.make(
                communicator.owner.windows(), communicator.coll, making, buffer == null ? null : buffer.ref);
    }

    /**
     * Opens each rank's buffer to the others. The buffers may differ in size, type and kind of memory. Until the window
     * is closed the memory must not be freed, and closing a shared arena that holds it throws.
     *
     * @throws IllegalArgumentException for a read-only buffer, or one in a confined arena
     */
    public static Window create(Communicator communicator, MpiBuffer buffer) {
        return over(communicator, InternalCollective.CREATE_WINDOW, retain(communicator, buffer));
    }

    /** Makes a window of zeroed memory of the fastest kind, which closing it frees. */
    public static Window allocate(Communicator communicator, Datatype datatype, long count) {
        return allocate(communicator, InternalCollective.CREATE_WINDOW, datatype, count, MemoryLocation.HOST);
    }

    /** As {@link #allocate(Communicator, Datatype, long)}, in any kind of memory. */
    public static Window allocate(
            Communicator communicator, Datatype datatype, long count, MemoryKind kind, Device device) {
        return allocate(communicator, InternalCollective.CREATE_WINDOW, datatype, count, kind.on(device));
    }

    /**
     * As {@link #allocate(Communicator, Datatype, long)}, and each rank can also load and store the others' memory
     * through {@link #buffer(int)}.
     *
     * @throws MpiException unless all ranks are on one host
     */
    public static Window allocateShared(Communicator communicator, Datatype datatype, long count) {
        return allocate(communicator, InternalCollective.ALLOCATE_SHARED, datatype, count, MemoryLocation.HOST);
    }

    /**
     * Makes a window without memory, to which each rank can {@link #attach} some. Its offsets are addresses, in bytes.
     */
    public static Window createDynamic(Communicator communicator) {
        communicator.calls.checkOpen();
        return new Window(communicator, InternalCollective.CREATE_DYNAMIC, null);
    }

    /**
     * This rank's memory. It is valid until the window is closed.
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
     * Any rank's memory in a shared window. Order loads and stores with a {@link #fence}, or with {@link #sync} on both
     * sides of a message.
     *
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

    /** How many elements a rank has in the window, or 0 if it is dynamic. */
    public long count(int rank) {
        calls.checkRank("rank", rank);
        return core.lengthOf(rank) / core.typeOf(rank).byteSize;
    }

    /**
     * Adds memory to a dynamic window, on the terms of {@link #create}.
     *
     * @return the offset of its first byte, to be passed on to the ranks that will access it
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
     * Takes back what {@link #attach} put at this offset, after the accesses to it that are under way. It waits for
     * those even if the thread is interrupted.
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

    /** Writes a whole buffer into a rank's memory. */
    public void put(MpiBuffer source, int target, long offset) {
        core.accesses.put(source.ref, at(target, offset, null));
    }

    /** As {@link #put(MpiBuffer, int, long)}, into as many elements of {@code layout} as the buffer fills. */
    public void put(MpiBuffer source, int target, long offset, Datatype layout) {
        core.accesses.put(source.ref, at(target, offset, layout.named));
    }

    /** Fills a whole buffer from a rank's memory. */
    public void get(MpiBuffer result, int target, long offset) {
        core.accesses.get(result.ref, at(target, offset, null));
    }

    /** As {@link #get(MpiBuffer, int, long)}, from elements of {@code layout}. */
    public void get(MpiBuffer result, int target, long offset, Datatype layout) {
        core.accesses.get(result.ref, at(target, offset, layout.named));
    }

    /** Combines each operand into the target's element. */
    public void accumulate(MpiBuffer operands, int target, long offset, Op op) {
        update("accumulate", operands, null, op, at(target, offset, null));
    }

    /** As {@link #accumulate(MpiBuffer, int, long, Op)}, into elements of {@code layout}. */
    public void accumulate(MpiBuffer operands, int target, long offset, Datatype layout, Op op) {
        update("accumulate", operands, null, op, at(target, offset, layout.named));
    }

    /** As {@link #accumulate}, and fetches what each element was before. {@link Op#NO_OP} ignores the operands. */
    public void getAccumulate(MpiBuffer operands, MpiBuffer result, int target, long offset, Op op) {
        update("getAccumulate", operands, result.ref, op, at(target, offset, null));
    }

    /** As {@link #getAccumulate(MpiBuffer, MpiBuffer, int, long, Op)}, on elements of {@code layout}. */
    public void getAccumulate(MpiBuffer operands, MpiBuffer result, int target, long offset, Datatype layout, Op op) {
        update("getAccumulate", operands, result.ref, op, at(target, offset, layout.named));
    }

    /** As {@link #getAccumulate}, for buffers of one element. */
    public void fetchAndOp(MpiBuffer operand, MpiBuffer result, int target, long offset, Op op) {
        Accesses.checkSingle("fetchAndOp", result.ref);
        update("fetchAndOp", operand, result.ref, op, at(target, offset, null));
    }

    /** Replaces one element if it has the very bits of {@code expected}, and fetches what it was before. */
    public void compareAndSwap(MpiBuffer replacement, MpiBuffer expected, MpiBuffer result, int target, long offset) {
        core.accesses.swap(replacement.ref, expected.ref, result.ref, at(target, offset, null));
    }

    /**
     * Starts a {@link #put}. Like the other three, its request is done when it has taken effect, and cannot be
     * cancelled. The source of its status is the target.
     */
    public Request rput(MpiBuffer source, int target, long offset) {
        return request(source, target, offset, null, to -> core.accesses.put(source.ref, to));
    }

    /** Starts a {@link #put(MpiBuffer, int, long, Datatype)}. */
    public Request rput(MpiBuffer source, int target, long offset, Datatype layout) {
        return request(source, target, offset, layout.named, to -> core.accesses.put(source.ref, to));
    }

    /** Starts a {@link #get}. */
    public Request rget(MpiBuffer result, int target, long offset) {
        return request(result, target, offset, null, to -> core.accesses.get(result.ref, to));
    }

    /** Starts a {@link #get(MpiBuffer, int, long, Datatype)}. */
    public Request rget(MpiBuffer result, int target, long offset, Datatype layout) {
        return request(result, target, offset, layout.named, to -> core.accesses.get(result.ref, to));
    }

    /** Starts an {@link #accumulate}. */
    public Request raccumulate(MpiBuffer operands, int target, long offset, Op op) {
        return request(operands, target, offset, null, to -> update("accumulate", operands, null, op, to));
    }

    /** Starts an {@link #accumulate(MpiBuffer, int, long, Datatype, Op)}. */
    public Request raccumulate(MpiBuffer operands, int target, long offset, Datatype layout, Op op) {
        return request(operands, target, offset, layout.named, to -> update("accumulate", operands, null, op, to));
    }

    /** Starts a {@link #getAccumulate}. */
    public Request rgetAccumulate(MpiBuffer operands, MpiBuffer result, int target, long offset, Op op) {
        return request(result, target, offset, null, to -> update("getAccumulate", operands, result.ref, op, to));
    }

    /** Starts a {@link #getAccumulate(MpiBuffer, MpiBuffer, int, long, Datatype, Op)}. */
    public Request rgetAccumulate(
            MpiBuffer operands, MpiBuffer result, int target, long offset, Datatype layout, Op op) {
        return request(
                result, target, offset, layout.named, to -> update("getAccumulate", operands, result.ref, op, to));
    }

    /** Returns once every rank's earlier accesses have taken effect, and opens an epoch to all ranks. */
    public void fence() {
        core.epochs.fence(Waiter.FOREVER);
    }

    /** As {@link #fence()}, or throws {@link MpiTimeoutException}. */
    public void fence(Duration timeout) {
        core.epochs.fence(Waiter.nanosOf(timeout));
    }

    /**
     * Waits until no other rank holds the target's lock, and takes it. Locks belong to ranks, not to threads. They are
     * granted in the order asked for, and one whose holder dies passes on. Take several in the order of their ranks.
     */
    public void lock(int target) {
        lock(target, true, Waiter.FOREVER);
    }

    /** As {@link #lock(int)}, or throws {@link MpiTimeoutException}. */
    public void lock(int target, Duration timeout) {
        lock(target, true, Waiter.nanosOf(timeout));
    }

    /** As {@link #lock(int)}, but along with any other ranks that share the lock. */
    public void lockShared(int target) {
        lock(target, false, Waiter.FOREVER);
    }

    /** As {@link #lockShared(int)}, or throws {@link MpiTimeoutException}. */
    public void lockShared(int target, Duration timeout) {
        lock(target, false, Waiter.nanosOf(timeout));
    }

    /** Takes a shared lock of every rank. */
    public void lockAll() {
        core.epochs.lockAll(Waiter.FOREVER);
    }

    /** As {@link #lockAll()}, or throws {@link MpiTimeoutException} and holds none. */
    public void lockAll(Duration timeout) {
        core.epochs.lockAll(Waiter.nanosOf(timeout));
    }

    /**
     * {@linkplain #flush Flushes} the target, and gives up its lock even if an access has failed or the thread is
     * interrupted.
     */
    public void unlock(int target) {
        if (isRank(target)) {
            core.epochs.unlock(target);
        }
    }

    /** As {@link #unlock}, for every rank. */
    public void unlockAll() {
        core.epochs.unlockAll();
    }

    /** Returns once this rank's earlier accesses to the target have taken effect. */
    public void flush(int target) {
        if (isRank(target)) {
            core.epochs.flush(target, Waiter.FOREVER);
        }
    }

    /** As {@link #flush(int)}, or throws {@link MpiTimeoutException} and leaves the accesses pending. */
    public void flush(int target, Duration timeout) {
        if (isRank(target)) {
            core.epochs.flush(target, Waiter.nanosOf(timeout));
        }
    }

    /** As {@link #flush(int)}, for every rank. */
    public void flushAll() {
        core.epochs.flushAll(Waiter.FOREVER);
    }

    /** As {@link #flush(int, Duration)}, for every rank. */
    public void flushAll(Duration timeout) {
        core.epochs.flushAll(Waiter.nanosOf(timeout));
    }

    /** Orders this thread's loads and stores of the window's memory with other ranks'. Call it in a loop that polls. */
    public void sync() {
        core.epochs.sync();
    }

    /**
     * Ends this rank's accesses and locks, even if the thread is interrupted, waits for all ranks to do the same, and
     * frees the window. A second call does nothing.
     *
     * <p>If an exception is leaving the window's {@code try} block, or the thread is interrupted, the other ranks get 5
     * seconds to close the window too. After that this rank abandons it, so that the exception is shown, and their
     * calls on the window throw. While an exception is propagating, this method throws no {@link MpiException} that
     * would hide it.
     *
     * <p>Whether it returns or throws, the window is closed, and the live ranks' accesses to its memory have ended.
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

    private Request request(
            MpiBuffer local, int target, long offset, @Nullable NamedType layout, Consumer<Destination> start) {
        boolean real = isRank(target);
        WindowRequest access = new WindowRequest(calls.members.peer(target));
        try {
            start.accept(new Destination(target, offset, layout, access));
            return new Request(calls, local, real, Communicator.ANY_TAG, real ? access : null);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    private void lock(int target, boolean exclusive, long timeoutNanos) {
        if (isRank(target)) {
            core.epochs.lock(target, exclusive, timeoutNanos);
        }
    }

    private void update(String call, MpiBuffer operands, @Nullable BufferRef result, Op op, Destination to) {
        core.accesses.update(call, operands.ref, result, op.update((result == null ? operands.ref : result).type), to);
    }

    private Destination at(int target, long offset, @Nullable NamedType layout) {
        return new Destination(isRank(target) ? target : RankMap.PROC_NULL, offset, layout, null);
    }

    /** Returns false for {@link Communicator#PROC_NULL}, and throws for anything else that is not a rank. */
    private boolean isRank(int target) {
        if (target != Communicator.PROC_NULL) {
            calls.checkRank("target", target);
        }
        return target != Communicator.PROC_NULL;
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
