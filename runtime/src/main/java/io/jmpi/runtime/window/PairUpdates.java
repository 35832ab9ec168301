package io.jmpi.runtime.window;

import io.jmpi.btl.rma.AtomicOp;
import io.jmpi.btl.rma.AtomicType;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import java.lang.foreign.MemorySegment;

/** Updates complex numbers, and values with an index, with the same arithmetic as a reduction. */
final class PairUpdates {
    private PairUpdates() {}

    /**
     * Combines each operand into its element, and leaves the padding of the elements as it is. The three segments are
     * native, and of one length.
     *
     * @param operands overwritten
     * @param before gets what the elements were
     */
    static void apply(
            AtomicOp op, AtomicType type, MemorySegment elements, MemorySegment operands, MemorySegment before) {
        before.copyFrom(elements);
        if (op == AtomicOp.NO_OP) {
            return;
        }
        Primitive pair = Primitive.valueOf(type.name());
        if (op != AtomicOp.REPLACE) {
            new BuiltInOp(Reduction.valueOf(op.name()), pair)
                    .combine(elements, 0, operands, 0, operands, 0, elements.byteSize() / pair.bytes);
        }
        for (long at = 0; at < elements.byteSize(); at += pair.bytes) {
            MemorySegment.copy(operands, at, elements, at, pair.first.bytes());
            MemorySegment.copy(operands, at + pair.partBytes, elements, at + pair.partBytes, pair.second.bytes());
        }
    }
}
