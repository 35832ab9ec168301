package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.NativeView;

/** The writing end of a {@link RingLayout}. */
final class RingWriter {
    private final NativeView ring;
    private final int capacity;

    /**
     * For each line, the last lap in which a frame started there. Unless that is the lap before this one, the line
     * starts with payload or a very old header, which the reader could mistake for a new header.
     */
    private final int[] lastHeaderLaps;

    private int lap = 1;

    /** The end of the furthest claim. One that was never committed may have left payload beyond the position. */
    private long claimed;

    private long position;
    private long limit;

    RingWriter(long address, int capacity) {
        this.ring = new NativeView(address, RingLayout.footprint(capacity));
        this.capacity = capacity;
        this.lastHeaderLaps = new int[capacity / RingLayout.LINE];
    }

    /** As {@link Channel#claim}. */
    long claim(int length) {
        int bytes = RingLayout.frameBytes(length);
        int restOfLap = capacity - offset(position);
        if (bytes > restOfLap) {
            if (!hasRoom(restOfLap)) {
                return Channel.NO_ROOM;
            }
            publish(RingLayout.PADDING, restOfLap);
        }
        if (!hasRoom(bytes)) {
            return Channel.NO_ROOM;
        }
        claimed = Math.max(claimed, position + bytes);
        return ring.address + RingLayout.FRAMES_OFFSET + offset(position) + RingLayout.HEADER_LENGTH;
    }

    /** As {@link Channel#commit}. */
    void commit(int length) {
        publish(length, RingLayout.frameBytes(length));
    }

    /** As {@link Channel#trySend}. */
    @DontInline
    boolean trySend(long first, long second, long third, Memory payload, long offset, int length) {
        long frame = claim(Channel.HEADER_LENGTH + length);
        if (frame == Channel.NO_ROOM) {
            return false;
        }
        int at = (int) (frame - ring.address);
        payload.copyTo(offset, ring, at + Channel.HEADER_LENGTH, length);
        ring.putLongs(at, first, second, third);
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

    private void publish(int length, int bytes) {
        int at = offset(position);
        int next = offset(position + bytes);
        lastHeaderLaps[at / RingLayout.LINE] = lap;
        if (next == 0) {
            lap++;
        }
        if (lastHeaderLaps[next / RingLayout.LINE] != lap - 1 || position + bytes < claimed) {
            ring.putLong(RingLayout.FRAMES_OFFSET + next, 0);
        }
        ring.putLongRelease(RingLayout.FRAMES_OFFSET + at, RingLayout.header(position, length));
        position += bytes;
    }

    private int offset(long at) {
        return (int) at & (capacity - 1);
    }
}
