package io.jmpi.runtime.window;

import io.jmpi.btl.memory.Copier;
import io.jmpi.btl.memory.LocalMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.RegisteredMemory;
import io.jmpi.btl.memory.SegmentMemory;
import java.lang.foreign.MemorySegment;

/** A place in some memory of this rank. */
public record Bytes(Memory memory, long offset) {
    private record OnlyCopied(Memory memory) implements LocalMemory {
        @Override
        public void copyTo(long offset, long address, long length) {
            memory.copyTo(offset, address, length);
        }

        @Override
        public void copyFrom(long address, long offset, long length) {
            memory.copyFrom(address, offset, length);
        }
    }

    static Bytes of(byte[] array) {
        return new Bytes(new SegmentMemory(MemorySegment.ofArray(array)), 0);
    }

    /** Room that any thread may touch, and that the collector frees. */
    static Bytes temporary(long length) {
        return of(new byte[Math.toIntExact(length)]);
    }

    /** The memory as a transport may see it. A mapped file has no span there, so that only the JVM touches it. */
    LocalMemory forTransport() {
        // Of all memory with a span, only what has been registered can be a file.
        return memory instanceof RegisteredMemory && memory.isMappedFile() ? new OnlyCopied(memory) : memory;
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
