package io.jmpi.runtime.window;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.rma.CpuAtomics;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Pairs;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * Carries out the updates that arrive as active messages, one at a time. Host memory with an address is updated in
 * place by the processor's atomics, since other ranks of this host may be doing the same. Any other memory is copied
 * out and back, which is atomic because no transport updates it. The same goes for a mapped file, which may be cut
 * short, and for pairs, which are too wide for the processor's atomics.
 */
final class Updater {
    private final MemorySegment operands = allocate();
    private final MemorySegment results = allocate();
    private final MemorySegment copy = allocate();

    /** Returns what the elements were, if the request fetches them. */
    byte[] update(AmHeader request, byte[] data, BufferRef place) {
        Memory memory = place.memory;
        Primitive type = request.element();
        long length = request.length();
        boolean scalar = type.form == Primitive.Form.SCALAR;
        boolean inPlace = scalar && memory.address() != Memory.NOWHERE && !memory.isMappedFile();
        long elements = inPlace ? memory.address() + place.offset : copy.address();
        if (!inPlace) {
            memory.copyTo(place.offset, elements, length);
        }
        operands.copyFrom(MemorySegment.ofArray(data));
        if (request.type() == AmHeader.Type.SWAP) {
            ByteBuffer pair = ByteBuffer.wrap(data);
            long before = CpuAtomics.compareAndSwap(type.first, elements, pair.getLong(), pair.getLong());
            type.first.put(results.address(), before);
        } else if (scalar) {
            CpuAtomics.update(
                    request.op(), type.first, elements, operands.address(), results.address(), length / type.bytes);
        } else {
            MemorySegment.copy(copy, 0, results, 0, length);
            Pairs.update(request.op(), type, copy.asSlice(0, length), operands.asSlice(0, length));
        }
        if (!inPlace && request.op() != ReduceOp.NO_OP) {
            memory.copyFrom(elements, place.offset, length);
        }
        return request.type() == AmHeader.Type.UPDATE
                ? AmHeader.NO_DATA
                : results.asSlice(0, length).toArray(JAVA_BYTE);
    }

    private static MemorySegment allocate() {
        return Arena.ofAuto().allocate(AmOrigin.MAX_UPDATE_BYTES, Long.BYTES);
    }
}
