package io.jmpi.ofi.mr;

import io.jmpi.accelerator.BufferRange;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Borrowed memory that is known to stay allocated for a while, such as the buffers of a collective that is running. A
 * registrar treats it as owned for that long, and so registers it once for all the transfers that use a part of it.
 * Thread-safe.
 */
public final class HeldRanges {
    private final List<BufferRange> ranges = new CopyOnWriteArrayList<>();

    /** Takes an owned range, and forgets it when it ends. */
    public void add(BufferRange range) {
        ranges.add(range);
        range.onEnd(() -> ranges.remove(range));
    }

    /** A held range that contains these bytes, or null. */
    @Nullable
    BufferRange containing(long address, long length) {
        if (ranges.isEmpty()) {
            return null;
        }
        for (BufferRange range : ranges) {
            if (address >= range.address() && address + length <= range.address() + range.length()) {
                return range;
            }
        }
        return null;
    }
}
