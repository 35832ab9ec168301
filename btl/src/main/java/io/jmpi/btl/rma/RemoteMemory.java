package io.jmpi.btl.rma;

import io.jmpi.btl.memory.LocalMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Memory that a peer has exposed. Offsets and lengths are in bytes, and counts in elements.
 *
 * <p>An operation either throws and does nothing, or ends through its {@link Completion}. It throws {@link
 * IndexOutOfBoundsException} for a range outside this memory, and {@link IllegalArgumentException} for an update that
 * is not {@linkplain #supports supported}. Local memory stays alive until the end, and unless operations are
 * {@linkplain #isImmediate immediate}, any thread that polls may copy it.
 *
 * <p>Updates are atomic element by element, and those to one peer take effect in the order started. Puts and gets are
 * in no order, among themselves or with updates.
 */
public interface RemoteMemory {
    /** The source of a put, or the operands of an update, may be overwritten on return if no longer than this. */
    int REUSABLE_LENGTH = 256;

    long length();

    /** Whether every operation ends before its call returns. Such operations allocate nothing. */
    boolean isImmediate();

    void put(LocalMemory source, long sourceOffset, long offset, long length, Completion completion);

    void get(LocalMemory destination, long destinationOffset, long offset, long length, Completion completion);

    default boolean supportsGet() {
        return true;
    }

    /** Whether elements from {@code offset} on can be updated so. They must be aligned, and in host memory. */
    default boolean supports(AtomicOp op, AtomicType type, long offset) {
        return false;
    }

    default boolean supportsCompareAndSwap(AtomicType type, long offset) {
        return false;
    }

    /** Combines each operand into the element that it corresponds to. */
    default void update(
            AtomicOp op,
            AtomicType type,
            LocalMemory operands,
            long operandOffset,
            long offset,
            long count,
            Completion completion) {}

    /**
     * Does as {@link #update}, and stores what each element was before.
     *
     * @param operands ignored, and may be null, for {@link AtomicOp#NO_OP}
     */
    default void fetchAndUpdate(
            AtomicOp op,
            AtomicType type,
            @Nullable LocalMemory operands,
            long operandOffset,
            LocalMemory results,
            long resultOffset,
            long offset,
            long count,
            Completion completion) {}

    /** Replaces one element if its bits are the low bits of {@code expected}, and stores what it was before. */
    default void compareAndSwap(
            AtomicType type,
            long expected,
            long replacement,
            LocalMemory result,
            long resultOffset,
            long offset,
            Completion completion) {}

    /**
     * Maps the memory for plain loads and stores, or returns null if it cannot be. The mapping lasts as long as {@code
     * arena}, even if the peer dies, and cannot be revoked: close the arena before the peer reuses the memory.
     */
    default @Nullable MemorySegment map(Arena arena) {
        return null;
    }
}
