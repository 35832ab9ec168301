package io.jmpi.runtime.op;

import java.lang.foreign.MemorySegment;

/**
 * The SIMD part of {@link Kernels#widen} and {@link Kernels#narrow}, for one half type. Both methods return how many
 * leading elements they converted. The caller does the rest.
 */
interface Converter {
    long widen(MemorySegment halves, long halvesOffset, MemorySegment floats, long floatsOffset, long count);

    long narrow(MemorySegment floats, long floatsOffset, MemorySegment halves, long halvesOffset, long count);
}
