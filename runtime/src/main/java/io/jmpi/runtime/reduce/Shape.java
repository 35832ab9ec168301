package io.jmpi.runtime.reduce;

import java.lang.constant.ConstantDescs;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one {@linkplain Template copy of a kernel} is specialised for. The JIT trusts a record's fields, so a shape in a
 * static final field is constant all the way down.
 *
 * @param operator null for a conversion
 * @param source the class of the segment read, as {@link #kindOf} gives it
 * @param target the class of the segment written
 */
record Shape(
        @Nullable Operator operator,
        Element element,
        Class<? extends MemorySegment> source,
        Class<? extends MemorySegment> target) {

    /** Covers mapped segments too, which are a subclass. */
    static final Class<? extends MemorySegment> NATIVE = MemorySegment.NULL.getClass();

    /** The JDK has one class of heap segment for each type of array. */
    static Class<? extends MemorySegment> kindOf(MemorySegment segment) {
        return NATIVE.isInstance(segment) ? NATIVE : segment.getClass();
    }

    /** The shape that the class behind {@code copy} was defined for. */
    static Shape of(MethodHandles.Lookup copy) {
        try {
            Shape shape = MethodHandles.classData(copy, ConstantDescs.DEFAULT_NAME, Shape.class);
            return Objects.requireNonNull(shape, "a template runs only as a copy");
        } catch (IllegalAccessException e) {
            throw new LinkageError("cannot read the shape of " + copy, e);
        }
    }

    Operator requireOperator() {
        return Objects.requireNonNull(operator);
    }
}
