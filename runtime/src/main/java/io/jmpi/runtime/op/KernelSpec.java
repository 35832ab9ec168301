package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.lang.constant.ConstantDescs;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one {@linkplain KernelSpecializer copy of a kernel} is specialised for. The JIT trusts a record's fields, so a
 * spec in a static final field is constant all the way down.
 *
 * @param operator null for a conversion
 * @param source the class of the segment read, as {@link #kindOf} gives it
 * @param target the class of the segment written
 */
record KernelSpec(
        @Nullable ReduceOp operator,
        ElementType element,
        Class<? extends MemorySegment> source,
        Class<? extends MemorySegment> target) {

    /** Covers mapped segments too, which are a subclass. */
    static final Class<? extends MemorySegment> NATIVE = MemorySegment.NULL.getClass();

    /** The JDK has one class of heap segment for each type of array. */
    static Class<? extends MemorySegment> kindOf(MemorySegment segment) {
        return NATIVE.isInstance(segment) ? NATIVE : segment.getClass();
    }

    /** The spec that the class behind {@code copy} was defined for. */
    static KernelSpec of(MethodHandles.Lookup copy) {
        try {
            KernelSpec spec = MethodHandles.classData(copy, ConstantDescs.DEFAULT_NAME, KernelSpec.class);
            return Objects.requireNonNull(spec, "a template runs only as a copy");
        } catch (IllegalAccessException e) {
            throw new LinkageError("cannot read the spec of " + copy, e);
        }
    }

    ReduceOp requireOperator() {
        return Objects.requireNonNull(operator);
    }
}
