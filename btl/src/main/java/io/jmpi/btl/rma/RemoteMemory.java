package io.jmpi.btl.rma;

import io.jmpi.btl.memory.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Memory that a peer has exposed. Offsets and lengths are in bytes.
 *
 * <p>An operation either throws and does nothing, or ends through its {@link Completion}. It throws {@link
 * IndexOutOfBoundsException} for a range outside this memory. The caller keeps the local memory alive until the end.
 * Unless operations are {@linkplain #isImmediate immediate}, any thread that polls may copy that memory. Puts and gets
 * are in no order, among themselves or with {@linkplain RemoteAtomics updates}.
 */
public interface RemoteMemory {
    /** A source or operands in host memory may be overwritten on return if they are no longer than this. */
    int REUSABLE_LENGTH = 256;

    long length();

    /**
     * Whether every operation ends before its call returns. Such operations allocate nothing, and take no device
     * memory.
     */
    boolean isImmediate();

    void put(Memory source, long sourceOffset, long offset, long length, Completion completion);

    void get(Memory destination, long destinationOffset, long offset, long length, Completion completion);

    default boolean supportsGet() {
        return true;
    }

    /**
     * Maps the memory for plain loads and stores, or returns null if it cannot be. The mapping lasts as long as {@code
     * arena}, even if the peer dies, and cannot be revoked: close the arena before the peer reuses the memory.
     */
    default @Nullable MemorySegment map(Arena arena) {
        return null;
    }
}
