package io.jmpi.runtime.window;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.rma.CpuAtomics;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Pairs;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * An agent's arithmetic. Host memory with an address is updated in place by the processor's atomics, since ranks of
 * this host may be doing the same. Other memory is copied out and back, and only the agent ever updates it. The same
 * goes for a mapped file, which may be cut short, and for pairs, which are too wide for the processor's atomics.
 */
final class Updater {
    private static final int ROOM = AmOrigin.MAX_UPDATE_BYTES;

    private final MemorySegment scratch = Arena.ofAuto().allocate(3L * ROOM, Long.BYTES);
    private final long operands = scratch.address();
    private final long results = operands + ROOM;
    private final long copy = results + ROOM;

    /** Returns what the elements were, if the request fetches them. */
    byte[] update(AmHeader request, byte[] data, Bytes place) {
        Memory memory = place.memory();
        Primitive element = request.element();
        long length = request.length();
        boolean inPlace =
                memory.address() != Memory.NOWHERE && element.form == Primitive.Form.SCALAR && !memory.isMappedFile();
        long elements = inPlace ? memory.address() + place.offset() : copy;
        if (!inPlace) {
            memory.copyTo(place.offset(), copy, length);
        }
        if (request.type() == AmHeader.Type.SWAP) {
            ByteBuffer pair = ByteBuffer.wrap(data);
            element.first.put(
                    results, CpuAtomics.compareAndSwap(element.first, elements, pair.getLong(), pair.getLong()));
        } else if (element.form != Primitive.Form.SCALAR) {
            scratch.copyFrom(MemorySegment.ofArray(data));
            MemorySegment.copy(scratch, 2L * ROOM, scratch, ROOM, length);
            Pairs.update(request.op(), element, scratch.asSlice(2L * ROOM, length), scratch.asSlice(0, length));
        } else {
            scratch.copyFrom(MemorySegment.ofArray(data));
            CpuAtomics.update(request.op(), element.first, elements, operands, results, length / element.bytes);
        }
        if (!inPlace && request.op() != ReduceOp.NO_OP) {
            memory.copyFrom(copy, place.offset(), length);
        }
        return request.type() == AmHeader.Type.UPDATE
                ? AmHeader.NO_DATA
                : scratch.asSlice(ROOM, length).toArray(JAVA_BYTE);
    }
}
