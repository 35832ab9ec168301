package io.jmpi.runtime.window;

import io.jmpi.mtl.memory.Copier;
import io.jmpi.mtl.memory.Memory;
import io.jmpi.mtl.memory.SegmentMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A place in some memory of this rank. */
public record Bytes(Memory memory, long offset) {
    private static final int LONGEST_ARRAY = 1 << 30;

    static Bytes of(byte[] array) {
        return new Bytes(new SegmentMemory(MemorySegment.ofArray(array)), 0);
    }

    /** Room that any thread may touch, and that the collector frees. */
    static Bytes temporary(long length) {
        return length <= LONGEST_ARRAY
                ? of(new byte[(int) length])
                : new Bytes(new SegmentMemory(Arena.ofAuto().allocate(length)), 0);
    }

    Bytes plus(long bytes) {
        return new Bytes(memory, offset + bytes);
    }

    boolean isConfined() {
        return memory.lifetime() == Memory.Lifetime.CONFINED;
    }

    void copyTo(Bytes other, long length) {
        Copier.copy(memory, offset, other.memory, other.offset, length);
    }

    byte[] read(long length) {
        byte[] array = new byte[(int) length];
        copyTo(of(array), length);
        return array;
    }

    void write(byte[] array) {
        of(array).copyTo(this, array.length);
    }
}
