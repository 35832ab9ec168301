package io.jmpi.btl.sm;

import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.Raw;

/** The reading end of a {@link Ring}. */
final class RingReader {
    private static final int MAX_FRAMES_PER_POLL = 64;

    private final long consumedAddress;
    private final long frames;
    private final int capacity;
    private final FrameHandler handler;
    private long position;

    RingReader(long address, int capacity, FrameHandler handler) {
        this.consumedAddress = address + Ring.CONSUMED_OFFSET;
        this.frames = address + Ring.FRAMES_OFFSET;
        this.capacity = capacity;
        this.handler = handler;
    }

    /** Hands the waiting frames to the handler in place, and returns how many there were. */
    int poll() {
        int count = 0;
        while (count < MAX_FRAMES_PER_POLL && readFrame()) {
            count++;
        }
        return count;
    }

    private boolean readFrame() {
        int offset = (int) position & (capacity - 1);
        long header = Raw.getLongAcquire(frames + offset);
        if (!Ring.isHeaderOf(position, header)) {
            return false;
        }
        int length = Ring.length(header);
        if (length == Ring.PADDING) {
            position += capacity - offset;
        } else if (length < 0 || length > capacity - offset - Ring.HEADER_LENGTH) {
            handler.onBroken("its ring holds a frame of " + length + " bytes, which cannot fit there");
            return false;
        } else {
            position += Ring.span(length);
            handler.onFrame(frames + offset + Ring.HEADER_LENGTH, length);
        }
        // After each frame, so that a stream's writer refills while this reads. It looks only when out of room.
        Raw.putLongRelease(consumedAddress, position);
        return true;
    }
}
