package io.jmpi.compat.data;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A buffer argument that has a block for each rank. Nothing is checked until a block is asked for. */
@FunctionalInterface
public interface BlockedBuffer {
    /** Stands for the root's buffer in the form of a call that is meant for the other ranks. */
    BlockedBuffer ABSENT = _ -> {
        throw ERR_ARG.error("the root needs a count and a displacement for each rank; call the form that takes them");
    };

    MpiBuffer get(int index);

    default List<MpiBuffer> first(int count) {
        return IntStream.range(0, count).mapToObj(this::get).toList();
    }

    /** The blocks of a v form, whose displacements are in elements. */
    static BlockedBuffer varying(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, TypeGeometry type) {
        return index -> BufferViewCache.bytes(
                buffer, entry(displacements, index) * type.extent(), countAt(counts, index), type.typed());
    }

    /** The blocks of a w form, whose displacements are in bytes. */
    static BlockedBuffer mixed(
            @Nullable Object buffer, int[] counts, int[] displacements, IntFunction<TypeGeometry> types) {
        return index -> countAt(counts, index) == 0
                ? BufferViewCache.EMPTY
                : BufferViewCache.bytes(
                        buffer,
                        entry(displacements, index),
                        counts[index],
                        types.apply(index).typed());
    }

    /** The checked counts of that many blocks. */
    static long[] counts(int[] counts, int blocks) {
        return IntStream.range(0, blocks)
                .mapToLong(index -> countAt(counts, index))
                .toArray();
    }

    private static int countAt(int @Nullable [] counts, int index) {
        return MpiError.checkCount(entry(counts, index));
    }

    private static int entry(int @Nullable [] array, int index) {
        if (array == null || index >= array.length) {
            throw ERR_ARG.error("there is no count or displacement for block " + index + "; give one for each rank");
        }
        return array[index];
    }
}
