package io.jmpi.runtime.op;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.HalfFloats;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.sys.DontInline;
import java.lang.foreign.MemorySegment;

/**
 * The arithmetic of reductions. Offsets are in bytes and need no alignment; counts are in elements. A heap segment may
 * be over any type of array.
 *
 * <p>Thread-safe, and free of allocation once compiled, except during the trials of a {@link TieredKernel}. Every
 * access is checked by its segment, so a closed arena throws {@link IllegalStateException}.
 */
public final class Kernels {
    /** Below this many elements, finding a bulk kernel costs more than it saves. */
    private static final int BULK_COUNT = 16;

    private Kernels() {}

    /**
     * Sets {@code out[i] = left[i] op right[i]}. {@code right} must be native. {@code out} may be exactly {@code left}
     * or {@code right}, but must not overlap them otherwise.
     *
     * <p>A NaN comes out as {@link Float#NaN} or {@link Double#NaN}. Otherwise its bits would depend on the order of
     * the operands, which the JIT is free to swap.
     *
     * <p>Half types are refused: {@link #widen} them, accumulate as floats, and {@link #narrow} once.
     */
    @DontInline
    public static void combine(
            ReduceOp op,
            ElementType element,
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            long count) {
        if (element.isHalf() || !op.accepts(element)) {
            throw op.undefinedOn(element);
        }
        long done = 0;
        if (count >= BULK_COUNT) {
            TieredKernel<Combiner> kernel = BulkKernels.combiner(op, element).kernelFor(left, out);
            Combiner candidate = kernel.candidateFor(count);
            if (candidate != null) {
                long start = System.nanoTime();
                done = candidate.combine(
                        left, leftOffset, right, rightOffset, out, outOffset, TieredKernel.TRIAL_COUNT);
                kernel.endTrial(candidate, start);
            }
            long at = done * element.bytes();
            done += kernel.best()
                    .combine(left, leftOffset + at, right, rightOffset + at, out, outOffset + at, count - done);
        }
        for (long i = done; i < count; i++) {
            long at = i * element.bytes();
            Scalars.combine(op, element, left, leftOffset + at, right, rightOffset + at, out, outOffset + at);
        }
    }

    /** Converts 16-bit floats to floats, exactly. */
    public static void widen(
            ElementType half,
            MemorySegment halves,
            long halvesOffset,
            MemorySegment floats,
            long floatsOffset,
            long count) {
        requireHalf(half);
        long done = 0;
        if (count >= BULK_COUNT) {
            TieredKernel<Converter> kernel = BulkKernels.converter(half).kernelFor(halves, floats);
            Converter candidate = kernel.candidateFor(count);
            if (candidate != null) {
                long start = System.nanoTime();
                done = candidate.widen(halves, halvesOffset, floats, floatsOffset, TieredKernel.TRIAL_COUNT);
                kernel.endTrial(candidate, start);
            }
            done += kernel.best()
                    .widen(
                            halves,
                            halvesOffset + done * Short.BYTES,
                            floats,
                            floatsOffset + done * Float.BYTES,
                            count - done);
        }
        for (long i = done; i < count; i++) {
            short value = halves.get(JAVA_SHORT_UNALIGNED, halvesOffset + i * Short.BYTES);
            floats.set(JAVA_FLOAT_UNALIGNED, floatsOffset + i * Float.BYTES, HalfFloats.widen(half, value));
        }
    }

    /** Rounds floats to the nearest 16-bit float, ties to even. A NaN stays a NaN. */
    public static void narrow(
            ElementType half,
            MemorySegment floats,
            long floatsOffset,
            MemorySegment halves,
            long halvesOffset,
            long count) {
        requireHalf(half);
        long done = 0;
        if (count >= BULK_COUNT) {
            TieredKernel<Converter> kernel = BulkKernels.converter(half).kernelFor(floats, halves);
            Converter candidate = kernel.candidateFor(count);
            if (candidate != null) {
                long start = System.nanoTime();
                done = candidate.narrow(floats, floatsOffset, halves, halvesOffset, TieredKernel.TRIAL_COUNT);
                kernel.endTrial(candidate, start);
            }
            done += kernel.best()
                    .narrow(
                            floats,
                            floatsOffset + done * Float.BYTES,
                            halves,
                            halvesOffset + done * Short.BYTES,
                            count - done);
        }
        for (long i = done; i < count; i++) {
            float value = floats.get(JAVA_FLOAT_UNALIGNED, floatsOffset + i * Float.BYTES);
            halves.set(JAVA_SHORT_UNALIGNED, halvesOffset + i * Short.BYTES, HalfFloats.narrow(half, value));
        }
    }

    /** Loads the kernel that {@link #combine} needs for such arguments. That takes milliseconds the first time. */
    static void load(ReduceOp op, ElementType element, MemorySegment left, MemorySegment out, long count) {
        if (count >= BULK_COUNT) {
            var _ = BulkKernels.combiner(op, element).kernelFor(left, out);
        }
    }

    /** Loads the kernel that {@link #widen} or {@link #narrow} needs for such arguments. */
    public static void load(ElementType half, MemorySegment source, MemorySegment target, long count) {
        if (count >= BULK_COUNT) {
            var _ = BulkKernels.converter(half).kernelFor(source, target);
        }
    }

    /** Which kernels a long job ends up with and, if they are the slower ones, how to get the faster. */
    public static String description() {
        return VectorSupport.describe();
    }

    private static void requireHalf(ElementType element) {
        if (!element.isHalf()) {
            throw new IllegalArgumentException(element + " is not a 16-bit float");
        }
    }
}
