package io.jmpi.btl.sm.copy;

import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeView;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A mapping of part of a {@link PeerFile}, which all the ranks of this process share. Ranks that are threads would
 * otherwise need one for each pair, and exhaust {@code vm.max_map_count}. Thread-safe.
 */
public final class SharedMapping {
    /** Its monitor also guards the counts of users, and is never held during a system call. */
    private static final Map<Range, SharedMapping> MAPPINGS = new HashMap<>();

    public final long address;

    private final Range range;
    private volatile @Nullable NativeView view;
    private int users;

    /** The generated methods would take milliseconds to link, and would allocate when they first ran. */
    private record Range(long nonce, long offset, long length) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Range that && nonce == that.nonce && offset == that.offset && length == that.length;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(nonce + offset);
        }
    }

    private SharedMapping(Range range, long address) {
        this.range = range;
        this.address = address;
    }

    /**
     * Finds or makes a mapping, which the caller must {@link #release} once.
     *
     * @throws io.jmpi.sys.SystemException if the file's owner is gone, or has no such range
     */
    public static SharedMapping acquire(PeerFile file, long offset, long length) {
        // Another rank's mapping outlives the owner, and must not hide that it has gone.
        if (!file.isHeld()) {
            throw file.name.gone();
        }
        Range range = new Range(file.name.nonce(), offset, length);
        synchronized (MAPPINGS) {
            SharedMapping existing = MAPPINGS.get(range);
            if (existing != null) {
                existing.users++;
                return existing;
            }
        }
        SharedMapping made = new SharedMapping(range, file.map(offset, length));
        SharedMapping earlier;
        synchronized (MAPPINGS) {
            earlier = MAPPINGS.putIfAbsent(range, made);
            (earlier == null ? made : earlier).users++;
        }
        if (earlier == null) {
            return made;
        }
        Linux.unmap(made.address, length);
        return earlier;
    }

    /** A view of the whole mapping, which must be shorter than 2 GiB. */
    public NativeView view() {
        NativeView whole = view;
        if (whole == null) {
            whole = new NativeView(address, Math.toIntExact(range.length));
            view = whole;
        }
        return whole;
    }

    public void release() {
        synchronized (MAPPINGS) {
            if (--users > 0) {
                return;
            }
            MAPPINGS.remove(range);
        }
        Linux.unmap(address, range.length);
    }
}
