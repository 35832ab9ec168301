package io.jmpi.runtime.file;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/**
 * A range of a file, which one rank reads or writes for all ranks so that their small blocks become large ones.
 *
 * @param start where it begins in the file
 * @param blocks the offset in the stripe and the length of each block. They may come in any order, and may overlap
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record FileStripe(long start, int[] blocks) {
    public static final int BYTES = 1 << 20;

    /**
     * Writes the blocks, whose bytes lie back to back in {@code data}. Blocks that touch are written together. A hole
     * between two blocks is never written, not even with its old bytes, since another thread may be changing those.
     */
    public void write(FileIo io, MemorySegment data) {
        BitSet covered = covered();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment image = FileIo.allocate(arena, covered.length());
            long packed = 0;
            for (int i = 0; i < blocks.length; i += 2) {
                MemorySegment.copy(data, packed, image, blocks[i], blocks[i + 1]);
                packed += blocks[i + 1];
            }
            for (int from = covered.nextSetBit(0); from >= 0; ) {
                int to = covered.nextClearBit(from);
                io.writeFully(image.asSlice(from, to - from).asByteBuffer(), start + from);
                from = covered.nextSetBit(to);
            }
        }
    }

    /** Reads from the first block to the last at once, and puts the blocks back to back into {@code data}. */
    public void read(FileIo io, MemorySegment data) {
        BitSet covered = covered();
        int first = Math.max(0, covered.nextSetBit(0));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment image = FileIo.allocate(arena, covered.length());
            io.readExactly(image.asSlice(first).asByteBuffer(), start + first);
            long packed = 0;
            for (int i = 0; i < blocks.length; i += 2) {
                MemorySegment.copy(image, blocks[i], data, packed, blocks[i + 1]);
                packed += blocks[i + 1];
            }
        }
    }

    private BitSet covered() {
        BitSet covered = new BitSet();
        for (int i = 0; i < blocks.length; i += 2) {
            covered.set(blocks[i], blocks[i] + blocks[i + 1]);
        }
        return covered;
    }
}
