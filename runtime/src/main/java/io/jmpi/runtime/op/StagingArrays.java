package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.sys.DontInline;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * Small primitive arrays for each thread. C2 vectorises a loop over arrays but not one over segments, which more than
 * pays for a copy through the first-level cache.
 */
final class StagingArrays {
    /** Elements in each array. */
    static final int LENGTH = 1024;

    /** Holds only the JDK's types, so that a pooled thread does not keep our class loader alive. */
    private static final ThreadLocal<Object[] @Nullable []> PAIRS =
            ThreadLocal.withInitial(() -> new Object[ElementType.values().length][]);

    private StagingArrays() {}

    /** This thread's two arrays of the primitive that holds {@code element}. */
    @SuppressWarnings("EnumOrdinal")
    @DontInline
    static Object[] arrays(ElementType element) {
        Object[] @Nullable [] pairs = PAIRS.get();
        Object[] pair = pairs[element.ordinal()];
        if (pair == null) {
            pair = (Object[]) Array.newInstance(element.layout().carrier(), 2, LENGTH);
            pairs[element.ordinal()] = pair;
        }
        return pair;
    }

    /** Fills the start of an array from a segment, at any offset. */
    @DontInline
    static void load(MemorySegment from, ValueLayout layout, long offset, Object array, int length) {
        MemorySegment.copy(from, layout, offset, array, 0, length);
    }

    /** The reverse of {@link #load}. */
    @DontInline
    static void store(Object array, MemorySegment to, ValueLayout layout, long offset, int length) {
        MemorySegment.copy(array, 0, to, layout, offset, length);
    }
}
