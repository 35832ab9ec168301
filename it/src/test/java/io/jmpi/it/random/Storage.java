package io.jmpi.it.random;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.it.device.StandIn;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The real memory of a {@link BufferSpec}. An arena here only lends its lifetime to memory that belongs to the test.
 * So after a fault has closed the arena, the test can still see whether jmpi touches that memory.
 */
final class Storage implements AutoCloseable {
    private static final byte REUSED = 0x5A;

    final BufferSpec spec;

    /** All cells, as the test reads and writes them. */
    private final MemorySegment cells;

    /** All cells, as a NIO buffer for the program. */
    private final Buffer nio;

    private @Nullable Arena arena;
    private @Nullable RandomAccessFile file;

    /** Set if the memory is allocated or registered by jmpi. */
    private @Nullable MpiBuffer owned;

    private final MpiBuffer whole;
    private @Nullable Object persistentRequest;
    private volatile State state = State.INTACT;

    /** What a fault has done to the memory. */
    enum State {
        INTACT,
        FREED,
        SHORTENED
    }

    @SuppressWarnings("restricted")
    Storage(Mpi mpi, BufferSpec spec) {
        this.spec = spec;
        int bytes = spec.cellCount() * spec.element().bytes;
        Buffer own = switch (spec.kind()) {
            case ARRAY -> array(spec.element(), spec.cellCount());
            case HEAP_BUFFER -> typed(ByteBuffer.allocate(bytes));
            case DIRECT_BUFFER -> typed(ByteBuffer.allocateDirect(bytes));
            default -> null;
        };
        cells = switch (spec.kind()) {
            case ARRAY, HEAP_BUFFER, DIRECT_BUFFER -> MemorySegment.ofBuffer(own);
            case CONFINED, SHARED, GLOBAL, REGISTERED -> Arena.ofAuto().allocate(bytes, Long.BYTES);
            case MAPPED_FILE -> map(bytes);
            case ALLOCATED, DEVICE -> allocate(mpi, bytes);
        };
        MemorySegment visible = switch (spec.kind()) {
            case CONFINED -> lend(Arena.ofConfined());
            case SHARED, REGISTERED -> lend(Arena.ofShared());
            case GLOBAL -> MemorySegment.ofAddress(cells.address()).reinterpret(bytes);
            default -> cells;
        };
        if (spec.kind() == BufferSpec.Kind.REGISTERED) {
            owned = mpi.register(MpiBuffer.of(visible, Datatype.BYTE));
        }
        nio = own == null ? typed(visible.asByteBuffer()) : own;
        Datatype type = JmpiTypes.of(spec.element());
        whole = owned != null ? owned.as(type) : own != null ? MpiBuffer.of(own) : MpiBuffer.of(visible, type);
    }

    /** All cells, for {@code io.jmpi}. */
    MpiBuffer whole() {
        return whole;
    }

    /** The cells from the first element on. For device memory, these are the simulated device's own view of them. */
    Buffer nio() {
        return nio.slice(spec.lead(), spec.cellCount() - spec.lead());
    }

    /** The cells from the first element on, as an argument for the package {@code mpi}. */
    Object argument() {
        if (owned != null) {
            return whole.slice(spec.lead(), spec.cellCount() - spec.lead());
        }
        return spec.kind() == BufferSpec.Kind.ARRAY && spec.lead() == 0 ? nio.array() : nio();
    }

    /** The persistent request on this buffer. The first pass makes it, and later passes start it again. */
    <T> T persistentRequest(Class<T> type, Supplier<T> maker) {
        if (persistentRequest == null) {
            persistentRequest = maker.get();
        }
        return type.cast(persistentRequest);
    }

    boolean hasPersistentRequest() {
        return persistentRequest != null;
    }

    void write(long[] values) {
        spec.element().write(values, cells);
    }

    long[] read() {
        return spec.element().read(cells);
    }

    /** Overwrites all cells, as a program does that reuses the memory. */
    void reuse() {
        cells.fill(REUSED);
    }

    /** The first byte that has changed since {@link #reuse}, or -1. */
    long firstChange() {
        byte[] untouched = new byte[(int) cells.byteSize()];
        Arrays.fill(untouched, REUSED);
        return cells.mismatch(MemorySegment.ofArray(untouched));
    }

    State state() {
        return state;
    }

    /** Closes the arena and reuses its memory, unless jmpi is copying it at this moment. */
    void closeArena() {
        try {
            arena.close();
        } catch (IllegalStateException inUse) {
            return;
        }
        reuse();
        state = State.FREED;
    }

    void shortenFile() {
        state = State.SHORTENED;
        try {
            file.setLength(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        if (owned != null) {
            owned.close();
        }
        if (file != null) {
            try {
                file.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @SuppressWarnings("restricted")
    private MemorySegment lend(Arena lifetime) {
        arena = lifetime;
        return cells.reinterpret(lifetime, null);
    }

    private MemorySegment map(int bytes) {
        try {
            Path path = Files.createTempFile("jmpi-random", null);
            file = new RandomAccessFile(path.toFile(), "rw");
            Files.delete(path);
            return file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, bytes, Arena.ofAuto());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private MemorySegment allocate(Mpi mpi, int bytes) {
        owned = spec.kind() == BufferSpec.Kind.DEVICE && !Device.all().isEmpty()
                ? mpi.allocate(
                        Datatype.BYTE, bytes, MemoryKind.DEVICE, Device.all().getFirst())
                : mpi.allocate(Datatype.BYTE, bytes);
        return StandIn.behind(owned).segment();
    }

    private Buffer typed(ByteBuffer bytes) {
        bytes.order(ByteOrder.nativeOrder());
        return switch (spec.element()) {
            case BYTE -> bytes;
            case SHORT -> bytes.asShortBuffer();
            case INT -> bytes.asIntBuffer();
            case LONG -> bytes.asLongBuffer();
            case FLOAT -> bytes.asFloatBuffer();
            case DOUBLE -> bytes.asDoubleBuffer();
        };
    }

    private static Buffer array(Element element, int length) {
        return switch (element) {
            case BYTE -> ByteBuffer.wrap(new byte[length]);
            case SHORT -> ShortBuffer.wrap(new short[length]);
            case INT -> IntBuffer.wrap(new int[length]);
            case LONG -> LongBuffer.wrap(new long[length]);
            case FLOAT -> FloatBuffer.wrap(new float[length]);
            case DOUBLE -> DoubleBuffer.wrap(new double[length]);
        };
    }
}
