package io.jmpi.btl.sm;

import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.sys.NativeMemory;

/** The reading end of a {@link RingLayout}. It polls frames into a handler, or serves them one by one as a cursor. */
final class RingReader implements FrameCursor {
    private static final int MAX_FRAMES_PER_POLL = 64;
    private static final int REPORTS_PER_LAP = 16;

    private final long consumedAddress;
    private final long frames;
    private final int capacity;
    private final FrameHandler handler;
    private long position;
    private long reported;
    private boolean withheld;
    private boolean busy;

    RingReader(long address, int capacity, FrameHandler handler) {
        this.consumedAddress = address + RingLayout.CONSUMED_OFFSET;
        this.frames = address + RingLayout.FRAMES_OFFSET;
        this.capacity = capacity;
        this.handler = handler;
    }

    @Override
    public long nextFrame() {
        return frames + offset() + RingLayout.HEADER_LENGTH;
    }

    @Override
    public int peek(int attempts) {
        long address = frames + offset();
        long expected = position;
        for (int attempt = 0; attempt < attempts; attempt++) {
            long header = NativeMemory.getLongAcquire(address);
            if (RingLayout.isHeaderOf(expected, header)) {
                return fits(RingLayout.length(header)) ? RingLayout.length(header) : NO_FRAME;
            }
            // Without a pause, speculative loads of this line delay the writer's store, and must then be undone.
            Thread.onSpinWait();
        }
        return NO_FRAME;
    }

    @Override
    public void withhold(boolean on) {
        withheld = on;
    }

    @Override
    public void consume(int length) {
        advance(RingLayout.frameBytes(length));
    }

    /**
     * Hands waiting frames to the handler in place, and returns how many. After an idle poll it delivers only one
     * frame. A thread is probably waiting for that one, and checking for a second would cost it another cache miss.
     */
    int poll() {
        if (withheld) {
            return 0;
        }
        int limit = busy ? MAX_FRAMES_PER_POLL : 1;
        int count = 0;
        while (count < limit && readFrame()) {
            count++;
        }
        busy = count == limit;
        return count;
    }

    private boolean readFrame() {
        long header = NativeMemory.getLongAcquire(frames + offset());
        if (!RingLayout.isHeaderOf(position, header)) {
            return false;
        }
        int length = RingLayout.length(header);
        if (fits(length)) {
            handler.onFrame(nextFrame(), length);
            consume(length);
        } else if (length == RingLayout.PADDING) {
            advance(capacity - offset());
        } else {
            handler.onBroken("its ring holds a frame of " + length + " bytes, which cannot fit at offset " + offset()
                    + " of " + capacity);
            return false;
        }
        return true;
    }

    private boolean fits(int length) {
        return length >= 0 && length <= capacity - offset() - RingLayout.HEADER_LENGTH;
    }

    private void advance(int bytes) {
        position += bytes;
        // Report in batches. A writer that is out of room polls this word, so each store to it is a cache miss.
        if (position - reported >= capacity / REPORTS_PER_LAP) {
            reported = position;
            NativeMemory.putLongRelease(consumedAddress, position);
        }
    }

    private int offset() {
        return (int) position & (capacity - 1);
    }
}
