package io.jmpi.btl.sm;

import io.jmpi.btl.Channel;
import io.jmpi.btl.Raw;
import java.util.Arrays;

/** The writing end of a {@link Ring}. */
final class RingWriter {
    private final long consumedAddress;
    private final long frames;
    private final int capacity;

    /** The lines that start with something other than a recent header, which might pass for the next one. */
    private final boolean[] unclean;

    private long position;
    private long limit;

    RingWriter(long address, int capacity) {
        this.consumedAddress = address + Ring.CONSUMED_OFFSET;
        this.frames = address + Ring.FRAMES_OFFSET;
        this.capacity = capacity;
        this.unclean = new boolean[capacity / Ring.LINE];
    }

    /** As {@link Channel#claim}. */
    long claim(int length) {
        int span = Ring.span(length);
        int restOfLap = capacity - offset(position);
        if (span > restOfLap) {
            if (!hasRoom(restOfLap)) {
                return Channel.NO_ROOM;
            }
            markInterior(restOfLap);
            publish(Ring.PADDING, restOfLap);
        }
        if (!hasRoom(span)) {
            return Channel.NO_ROOM;
        }
        // Marked now, since a claim may be written to and then never committed.
        markInterior(span);
        return frames + offset(position) + Ring.HEADER_LENGTH;
    }

    /** As {@link Channel#commit}. */
    void commit(int length) {
        publish(length, Ring.span(length));
    }

    private boolean hasRoom(int span) {
        if (position + span > limit) {
            // One line stays free, so that the line after a frame is always the writer's to clean.
            limit = Raw.getLongAcquire(consumedAddress) + capacity - Ring.LINE;
        }
        return position + span <= limit;
    }

    private void markInterior(int span) {
        if (span > Ring.LINE) {
            int first = offset(position) / Ring.LINE;
            Arrays.fill(unclean, first + 1, first + span / Ring.LINE, true);
        }
    }

    private void publish(int length, int span) {
        int next = offset(position + span);
        if (unclean[next / Ring.LINE]) {
            unclean[next / Ring.LINE] = false;
            Raw.putLong(frames + next, 0);
        }
        Raw.putLongRelease(frames + offset(position), Ring.header(position, length));
        position += span;
    }

    private int offset(long at) {
        return (int) at & (capacity - 1);
    }
}
