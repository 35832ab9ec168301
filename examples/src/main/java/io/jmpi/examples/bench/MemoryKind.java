package io.jmpi.examples.bench;

import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;

/** The places where a program can keep its messages. */
enum MemoryKind {
    /** A primitive array. */
    HEAP(MemoryKind.ARRAY_LIMIT) {
        @Override
        MpiBuffer allocate(Mpi mpi, Datatype type, long bytes) {
            return type.equals(Datatype.FLOAT)
                    ? MpiBuffer.of(new float[(int) (bytes / Float.BYTES)])
                    : MpiBuffer.of(new byte[(int) bytes]);
        }
    },

    /** A page-aligned segment of the global arena: like C's memory, it cannot be freed during a transfer. */
    NATIVE(Long.MAX_VALUE) {
        @Override
        MpiBuffer allocate(Mpi mpi, Datatype type, long bytes) {
            return MpiBuffer.of(Arena.global().allocate(bytes, PAGE), type);
        }
    },

    /** A direct NIO buffer. */
    DIRECT(MemoryKind.ARRAY_LIMIT) {
        @Override
        MpiBuffer allocate(Mpi mpi, Datatype type, long bytes) {
            ByteBuffer direct = ByteBuffer.allocateDirect((int) bytes).order(ByteOrder.nativeOrder());
            return MpiBuffer.of(type.equals(Datatype.FLOAT) ? direct.asFloatBuffer() : direct);
        }
    },

    /** {@link Mpi#allocate}. */
    ALLOCATE(Long.MAX_VALUE) {
        @Override
        MpiBuffer allocate(Mpi mpi, Datatype type, long bytes) {
            return mpi.allocate(type, bytes / type.byteSize());
        }
    };

    private static final long ARRAY_LIMIT = Integer.MAX_VALUE - 8;
    private static final long PAGE = 4096;

    private final long maxBytes;

    MemoryKind(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    /** A buffer of BYTE or FLOAT. */
    abstract MpiBuffer allocate(Mpi mpi, Datatype type, long bytes);

    long maxBytes() {
        return maxBytes;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
