package io.jmpi.btl.rma;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Memory that a peer has exposed. Puts and gets are in no order, among themselves or with atomics. Atomics work element
 * by element, and those to one peer take effect in the order started.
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

    /** Whether such an access is possible at {@code offset}. Atomics need aligned elements in host memory. */
    boolean supports(RmaAccess.Kind kind, ReduceOp op, ElementType type, long offset);

    /**
     * Either throws what {@link #check} does and starts nothing, or ends through {@code completion}. The caller keeps
     * the local memory alive until the end. Unless accesses are {@linkplain #isImmediate immediate}, any thread that
     * polls may copy that memory.
     */
    void start(RmaAccess access, Completion completion);

    /** Refuses an access that lies outside this memory, or that the transport does not support. */
    default void check(RmaAccess access) {
        Objects.checkFromIndexSize(access.offset(), access.length(), length());
        if (!supports(access.kind(), access.op(), access.type(), access.offset())) {
            throw new IllegalArgumentException("this transport does not support " + access);
        }
    }

    /**
     * Maps the memory for plain loads and stores, or returns null if it cannot be. The mapping lasts as long as {@code
     * arena}, even if the peer dies, and cannot be revoked: close the arena before the peer reuses the memory.
     */
    default @Nullable MemorySegment map(Arena arena) {
        return null;
    }
}
