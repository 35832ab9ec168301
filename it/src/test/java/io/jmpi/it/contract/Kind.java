package io.jmpi.it.contract;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Where a buffer's bytes lie. Each takes its own way through the engine. */
public enum Kind {
    HEAP,
    DIRECT,
    CONFINED,
    SHARED,
    /** Native memory that Java does not manage, as from {@code malloc}. */
    FOREIGN,
    ALLOCATED;

    /** A zeroed buffer, valid until it is closed. */
    public record Owned(MpiBuffer buffer, Runnable release) implements AutoCloseable {
        @Override
        public void close() {
            release.run();
        }
    }

    public Owned allocate(Mpi mpi, long bytes) {
        return switch (this) {
            case HEAP -> new Owned(MpiBuffer.of(new byte[(int) bytes]), () -> {});
            case DIRECT -> direct((int) bytes);
            case CONFINED -> inArena(Arena.ofConfined(), bytes);
            case SHARED -> inArena(Arena.ofShared(), bytes);
            case FOREIGN -> foreign(bytes);
            case ALLOCATED -> {
                MpiBuffer buffer = mpi.allocate(Datatype.BYTE, bytes);
                yield new Owned(buffer, buffer::close);
            }
        };
    }

    private static Owned direct(int bytes) {
        return new Owned(MpiBuffer.of(ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder())), () -> {});
    }

    private static Owned inArena(Arena arena, long bytes) {
        return new Owned(MpiBuffer.of(arena.allocate(bytes), Datatype.BYTE), arena::close);
    }

    /** The arena gets its memory from {@code malloc}, and the view hides that arena from jmpi. */
    @SuppressWarnings("restricted")
    private static Owned foreign(long bytes) {
        Arena arena = Arena.ofConfined();
        long address = arena.allocate(bytes).address();
        return new Owned(
                MpiBuffer.of(MemorySegment.ofAddress(address).reinterpret(bytes), Datatype.BYTE), arena::close);
    }
}
