package io.jmpi.compat.data;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The buffers of one reduction, with its operator. In place, both buffers are the same. */
public final class Operands {
    private static final long ALIGNMENT = 64;

    private final @Nullable Object in;
    private final @Nullable Object out;
    private final TypeGeometry geometry;

    /** The type in which the operator sees the buffers. */
    public final Datatype type;

    public final Op op;

    /** Whether the operator is one of MPI's own. */
    private final boolean predefined;

    private @Nullable Runnable copyBack;

    public Operands(@Nullable Object in, @Nullable Object out, TypeGeometry geometry, Op op, boolean predefined) {
        this.in = in;
        this.out = out;
        this.geometry = geometry;
        this.type = geometry.values();
        this.op = op;
        this.predefined = predefined;
    }

    public MpiBuffer input(long count) {
        return isPadded(count) ? BufferViewCache.values(copyOf(in, count), count, type) : view(in, count);
    }

    /** The result is in the program's buffer only once {@link #copyBack} has run. */
    public MpiBuffer output(long count) {
        if (!isPadded(count)) {
            return view(out, count);
        }
        byte[] copy = copyOf(out, count);
        MpiBuffer result = BufferViewCache.bytes(out, 0, count, geometry);
        copyBack = () -> BufferViewCache.bytes(copy, 0, count, geometry).copyTo(result);
        return BufferViewCache.values(copy, count, type);
    }

    /** The step that must follow the reduction, if there is one. */
    public @Nullable Runnable copyBack() {
        return copyBack;
    }

    /** Describes the reduction, for the ranks to compare. */
    @Override
    public String toString() {
        return predefined ? "of " + geometry.primitive() + " with " + op : "with a UserFunction";
    }

    /** Combines the input into the output, at this rank alone. */
    public void combine(long count) {
        MpiBuffer left = input(count);
        MpiBuffer right = output(count);
        try (Arena arena = Arena.ofConfined()) {
            fold(List.of(packed(left, arena), packed(right, arena)), right);
        }
    }

    /** Reduces packed vectors, in order, into a buffer. The last of them is overwritten. */
    public void fold(List<MemorySegment> vectors, MpiBuffer result) {
        if (result.byteSize() > 0) {
            for (int i = vectors.size() - 2; i >= 0; i--) {
                RuntimeAccess.combine(op, type, vectors.get(i), vectors.getLast());
            }
            RuntimeAccess.unpack(vectors.getLast(), result, 0);
        }
        if (copyBack != null) {
            copyBack.run();
        }
    }

    /** Room for a packed vector. */
    public static MemorySegment allocate(long bytes, Arena arena) {
        return arena.allocate(bytes, ALIGNMENT);
    }

    /**
     * The runtime takes the padding of a pair such as DOUBLE_INT for part of it. MPI does not, so a buffer may end
     * before its last padding, or keep other data there. Such a type is reduced in a copy.
     */
    private boolean isPadded(long count) {
        return type.byteSize() != geometry.size()
                && count > 0
                && geometry.map().reach().start() >= 0;
    }

    private byte[] copyOf(@Nullable Object buffer, long count) {
        MpiBuffer original = BufferViewCache.bytes(buffer, 0, count, geometry);
        BufferChecks.checkNativeOrder(buffer);
        byte[] copy = new byte
                [Math.toIntExact(RuntimeAccess.mapOf(type).times(count).reach().end())];
        original.copyTo(BufferViewCache.bytes(copy, 0, count, geometry));
        return copy;
    }

    private MpiBuffer view(@Nullable Object buffer, long count) {
        if (count > 0 && type.equals(Datatype.UINT8) && predefined) {
            BufferChecks.checkBytesSuit(op, BufferChecks.elementOf(buffer));
        }
        return BufferViewCache.values(buffer, count, type);
    }

    private static MemorySegment packed(MpiBuffer buffer, Arena arena) {
        MemorySegment packed = allocate(buffer.byteSize(), arena);
        RuntimeAccess.pack(buffer, 0, packed);
        return packed;
    }
}
