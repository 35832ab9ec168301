package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.NativeView;
import java.util.Arrays;

/** The writing end of a {@link RingLayout}. */
final class RingWriter {
    private final NativeView ring;
    private final int capacity;

    /** The lines that start with payload or a very old header, which the reader could mistake for a new header. */
    private final boolean[] unclean;

    private long position;
    private long limit;

    RingWriter(long address, int capacity) {
        this.ring = new NativeView(address, RingLayout.footprint(capacity));
        this.capacity = capacity;
        this.unclean = new boolean[capacity / RingLayout.LINE];
    }

    /** As {@link Channel#claim}. */
    long claim(int length) {
        int bytes = RingLayout.frameBytes(length);
        int restOfLap = capacity - offset(position);
        if (bytes > restOfLap) {
            if (!hasRoom(restOfLap)) {
                return Channel.NO_ROOM;
            }
            markInterior(restOfLap);
            publish(RingLayout.PADDING, restOfLap);
        }
        if (!hasRoom(bytes)) {
            return Channel.NO_ROOM;
        }
        // Marked now, since a claim may be written to and then never committed.
        markInterior(bytes);
        return ring.address + RingLayout.FRAMES_OFFSET + offset(position) + RingLayout.HEADER_LENGTH;
    }

    /** As {@link Channel#commit}. */
    void commit(int length) {
        publish(length, RingLayout.frameBytes(length));
    }

    /** As {@link Channel#trySend}. */
    boolean trySend(long first, long second, long third, Memory payload, long offset, int length) {
        long frame = claim(Channel.HEADER_LENGTH + length);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        int at = (int) (frame - ring.address);
        payload.copyTo(offset, ring, at + Channel.HEADER_LENGTH, length);
        ring.putLong(at, first);
        ring.putLong(at + Long.BYTES, second);
        ring.putLong(at + 2 * Long.BYTES, third);
        commit(Channel.HEADER_LENGTH + length);
        return true;
    }

    private boolean hasRoom(int bytes) {
        if (position + bytes > limit) {
            // One line stays free, so that the line after a frame is never in use, and the writer can clear it.
            limit = ring.getLongAcquire(RingLayout.CONSUMED_OFFSET) + capacity - RingLayout.LINE;
        }
        return position + bytes <= limit;
    }

    private void markInterior(int bytes) {
        if (bytes > RingLayout.LINE) {
            int first = offset(position) / RingLayout.LINE;
            Arrays.fill(unclean, first + 1, first + bytes / RingLayout.LINE, true);
        }
    }

    private void publish(int length, int bytes) {
        int next = offset(position + bytes);
        if (unclean[next / RingLayout.LINE]) {
            unclean[next / RingLayout.LINE] = false;
            ring.putLong(RingLayout.FRAMES_OFFSET + next, 0);
        }
        ring.putLongRelease(RingLayout.FRAMES_OFFSET + offset(position), RingLayout.header(position, length));
        position += bytes;
    }

    private int offset(long at) {
        return (int) at & (capacity - 1);
    }
}
