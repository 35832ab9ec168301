package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.sys.NativeMemory;
import java.util.Arrays;

/** The writing end of a {@link RingLayout}. */
final class RingWriter {
    private final long consumedAddress;
    private final long frames;
    private final int capacity;

    /** The lines that start with payload or a very old header, which the reader could mistake for a new header. */
    private final boolean[] unclean;

    private long position;
    private long limit;

    RingWriter(long address, int capacity) {
        this.consumedAddress = address + RingLayout.CONSUMED_OFFSET;
        this.frames = address + RingLayout.FRAMES_OFFSET;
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
        return frames + offset(position) + RingLayout.HEADER_LENGTH;
    }

    /** As {@link Channel#commit}. */
    void commit(int length) {
        publish(length, RingLayout.frameBytes(length));
    }

    private boolean hasRoom(int bytes) {
        if (position + bytes > limit) {
            // One line stays free, so that the line after a frame is never in use, and the writer can clear it.
            limit = NativeMemory.getLongAcquire(consumedAddress) + capacity - RingLayout.LINE;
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
            NativeMemory.putLong(frames + next, 0);
        }
        NativeMemory.putLongRelease(frames + offset(position), RingLayout.header(position, length));
        position += bytes;
    }

    private int offset(long at) {
        return (int) at & (capacity - 1);
    }
}
