package io.jmpi.compat.data;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.compat.Backstage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The buffers of a reduction, with its operator. In place, both buffers are the same.
 *
 * @param type in which the operator sees them
 * @param predefined whether the operator is one of MPI's own
 */
public record Operands(@Nullable Object in, @Nullable Object out, Datatype type, Op op, boolean predefined) {
    private static final long ALIGNMENT = 64;

    public MpiBuffer input(long count) {
        return view(in, count);
    }

    public MpiBuffer output(long count) {
        return view(out, count);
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
                Backstage.RUNTIME.combine(op, type, vectors.get(i), vectors.getLast());
            }
            Backstage.RUNTIME.unpack(vectors.getLast(), result, 0);
        }
    }

    /** Room for a packed vector. */
    public static MemorySegment allocate(long bytes, Arena arena) {
        return arena.allocate(bytes, ALIGNMENT);
    }

    /** A bitwise operator gives the right result in any byte order, provided that both buffers share it. */
    private MpiBuffer view(@Nullable Object buffer, long count) {
        if (op.equals(Op.BAND) || op.equals(Op.BOR) || op.equals(Op.BXOR)) {
            return out == null || BufferChecks.isInNativeOrder(in) == BufferChecks.isInNativeOrder(out)
                    ? Views.bits(buffer, count, type)
                    : Views.values(buffer, count, type);
        }
        if (count > 0 && type.equals(Datatype.UINT8) && predefined) {
            BufferChecks.checkHoldsBytes(buffer);
        }
        return Views.values(buffer, count, type);
    }

    private static MemorySegment packed(MpiBuffer buffer, Arena arena) {
        MemorySegment packed = allocate(buffer.byteSize(), arena);
        Backstage.RUNTIME.pack(buffer, 0, packed);
        return packed;
    }
}
