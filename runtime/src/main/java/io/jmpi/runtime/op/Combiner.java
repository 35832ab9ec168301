package io.jmpi.runtime.op;

import java.lang.foreign.MemorySegment;

/** The SIMD part of {@link Kernels#combine}, for one operator and element type. */
interface Combiner {
    /** Returns how many leading elements it combined. The caller does the rest. */
    long combine(
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            long count);
}
