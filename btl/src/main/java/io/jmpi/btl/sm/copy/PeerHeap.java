package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.HeapRegions;
import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Another rank's {@code SharedHeap}, whose regions are mapped as they are needed. */
public final class PeerHeap {
    /** A multiple of any page size. Regions start and end on it. */
    private static final long ALIGNMENT = 64 << 10;

    private final PeerFile file;
    private final @Nullable SharedMapping[] regions = new SharedMapping[Long.SIZE];

    public PeerHeap(PeerFile file) {
        this.file = file;
    }

    /**
     * Returns the local address of a range, which is valid until {@link #close}.
     *
     * @throws SystemException if the peer has no such range, or it cannot be mapped
     */
    public long addressOf(long offset, long length) {
        checkRange(offset, length);
        long start = HeapRegions.startOf(offset);
        int index = HeapRegions.indexOf(offset);
        SharedMapping region = regions[index];
        if (region == null) {
            region = SharedMapping.acquire(file, start, start);
            regions[index] = region;
        }
        return region.address + offset - start;
    }

    /** Gives a range a mapping of its own, which ends with {@code arena} and not with this heap. */
    public MemorySegment map(long offset, long length, Arena arena) {
        checkRange(offset, length);
        long skipped = offset % ALIGNMENT;
        long mappedLength = Math.max(skipped + length, 1);
        long mapping = file.map(offset - skipped, mappedLength);
        try {
            return NativeMemory.view(mapping + skipped, length, arena, _ -> Linux.unmap(mapping, mappedLength));
        } catch (RuntimeException unusableArena) {
            Linux.unmap(mapping, mappedLength);
            throw unusableArena;
        }
    }

    public void close() {
        for (int index = 0; index < regions.length; index++) {
            SharedMapping region = regions[index];
            if (region != null) {
                regions[index] = null;
                region.release();
            }
        }
        file.release();
    }

    private static void checkRange(long offset, long length) {
        if (!HeapRegions.holds(offset, length)) {
            throw new SystemException(length + " bytes at " + offset + " are outside the peer's shared heap");
        }
    }
}
