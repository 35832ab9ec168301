package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Combines whole vectors with the Vector API. A template for {@link KernelSpecializer}. */
final class VectorCombiner implements Combiner {
    private static final KernelSpec SPEC = KernelSpec.of(MethodHandles.lookup());
    private static final VectorSpecies<Object> SPECIES = Lanes.of(SPEC.element());
    private static final VectorSpecies<Object> SOURCE = Lanes.storedIn(SPEC.source(), SPECIES);
    private static final VectorSpecies<Object> TARGET = Lanes.storedIn(SPEC.target(), SPECIES);
    private static final VectorOperators.Binary OPERATOR = lanewise(SPEC.requireOperator(), SPEC.element());
    private static final boolean LOGICAL = SPEC.requireOperator().isLogical();
    private static final Vector<Object> ONE = SPECIES.broadcast(1);
    private static final boolean FLOATING = SPEC.element().isFloatingPoint();
    private static final Vector<Object> NAN = Lanes.nan(SPEC.element());
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();

    @Override
    public long combine(
            MemorySegment left,
            long leftOffset,
            MemorySegment right,
            long rightOffset,
            MemorySegment out,
            long outOffset,
            long count) {
        long whole = SPECIES.loopBound(count);
        long bytes = whole * SPEC.element().bytes();
        for (long at = 0; at < bytes; at += SPECIES.vectorByteSize()) {
            // The casts tell C2 each segment's class, which the JDK's shared profiles cannot. They cost nothing, and
            // they are inside the loop so that on-stack replacement sees them too.
            Vector<Object> a = SOURCE.fromMemorySegment(SPEC.source().cast(left), leftOffset + at, ORDER)
                    .reinterpretShape(SPECIES, 0);
            Vector<Object> b = SPECIES.fromMemorySegment(KernelSpec.NATIVE.cast(right), rightOffset + at, ORDER);
            if (LOGICAL) {
                a = a.lanewise(VectorOperators.UMIN, ONE);
                b = b.lanewise(VectorOperators.UMIN, ONE);
            }
            Vector<Object> result = a.lanewise(OPERATOR, b);
            if (FLOATING) {
                result = result.blend(NAN, result.compare(VectorOperators.NE, result));
            }
            result.reinterpretShape(TARGET, 0).intoMemorySegment(SPEC.target().cast(out), outOffset + at, ORDER);
        }
        return whole;
    }

    private static VectorOperators.Binary lanewise(ReduceOp operator, ElementType element) {
        return switch (operator) {
            case SUM -> VectorOperators.ADD;
            case PROD -> VectorOperators.MUL;
            case MIN -> element.isUnsigned() ? VectorOperators.UMIN : VectorOperators.MIN;
            case MAX -> element.isUnsigned() ? VectorOperators.UMAX : VectorOperators.MAX;
            case LAND, BAND -> VectorOperators.AND;
            case LOR, BOR -> VectorOperators.OR;
            case LXOR, BXOR -> VectorOperators.XOR;
            case REPLACE, NO_OP -> throw operator.undefinedOn(element);
        };
    }
}
