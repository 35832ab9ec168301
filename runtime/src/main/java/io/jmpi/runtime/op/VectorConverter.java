package io.jmpi.runtime.op;

import io.jmpi.accelerator.HalfFloats;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/**
 * Converts whole vectors of bfloat16 with the Vector API, bit for bit as {@link HalfFloats} does. A template for {@link
 * KernelSpecializer}.
 */
final class VectorConverter implements Converter {
    private static final KernelSpec SPEC = KernelSpec.of(MethodHandles.lookup());
    private static final VectorSpecies<Integer> WIDE = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Short> NARROW =
            VectorSpecies.of(short.class, VectorShape.forBitSize(WIDE.vectorBitSize() / 2));
    private static final VectorSpecies<Object> NARROW_SOURCE = Lanes.storedIn(SPEC.source(), NARROW);
    private static final VectorSpecies<Object> NARROW_TARGET = Lanes.storedIn(SPEC.target(), NARROW);
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();

    @Override
    public long widen(MemorySegment halves, long halvesOffset, MemorySegment floats, long floatsOffset, long count) {
        long whole = WIDE.loopBound(count);
        for (long i = 0; i < whole; i += WIDE.length()) {
            NARROW_SOURCE
                    .fromMemorySegment(SPEC.source().cast(halves), halvesOffset + i * Short.BYTES, ORDER)
                    .reinterpretShape(NARROW, 0)
                    .convertShape(VectorOperators.S2I, WIDE, 0)
                    .reinterpretAsInts()
                    .lanewise(VectorOperators.LSHL, Short.SIZE)
                    .intoMemorySegment(SPEC.target().cast(floats), floatsOffset + i * Float.BYTES, ORDER);
        }
        return whole;
    }

    @Override
    public long narrow(MemorySegment floats, long floatsOffset, MemorySegment halves, long halvesOffset, long count) {
        long whole = WIDE.loopBound(count);
        for (long i = 0; i < whole; i += WIDE.length()) {
            IntVector bits = IntVector.fromMemorySegment(
                    WIDE, SPEC.source().cast(floats), floatsOffset + i * Float.BYTES, ORDER);
            IntVector odd = bits.lanewise(VectorOperators.LSHR, Short.SIZE).and(1);
            VectorMask<Integer> nan = bits.and(Integer.MAX_VALUE).compare(VectorOperators.GT, HalfFloats.INFINITY);
            bits.add(HalfFloats.JUST_UNDER_HALF)
                    .add(odd)
                    .blend(bits.or(HalfFloats.QUIET), nan)
                    .lanewise(VectorOperators.LSHR, Short.SIZE)
                    .convertShape(VectorOperators.I2S, NARROW, 0)
                    .reinterpretShape(NARROW_TARGET, 0)
                    .intoMemorySegment(SPEC.target().cast(halves), halvesOffset + i * Short.BYTES, ORDER);
        }
        return whole;
    }
}
