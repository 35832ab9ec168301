package io.jmpi.btl.sm;

import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.Memory;
import io.jmpi.sys.DontInline;
import io.jmpi.sys.NativeView;

/** The reading end of a {@link RingLayout}. It polls frames into a handler, or serves them one by one as a cursor. */
final class RingReader implements FrameCursor {
    private static final int MAX_FRAMES_PER_POLL = 64;
    private static final int REPORTS_PER_LAP = 16;
    private static final int FIRST_FRAME = RingLayout.FRAMES_OFFSET + RingLayout.HEADER_LENGTH;

    private final NativeView ring;
    private final int capacity;
    private final FrameHandler handler;
    private long position;
    private long reported;

    /** Where in the ring the next frame lies, after its header. */
    private int frame = FIRST_FRAME;

    private boolean withheld;
    private boolean busy;

    RingReader(long address, int capacity, FrameHandler handler) {
        this.ring = new NativeView(address, RingLayout.footprint(capacity));
        this.capacity = capacity;
        this.handler = handler;
    }

    @Override
    public long nextFrame() {
        return ring.address + frame;
    }

    @Override
    public long word(int at) {
        return ring.getLong(frame + at);
    }

    @Override
    public boolean startsWith(long first, long second, long third) {
        return ring.holds(frame, first, second, third);
    }

    @Override
    public void copyTo(int at, Memory to, long offset, int length) {
        to.copyFrom(ring, frame + at, offset, length);
    }

    @Override
    @DontInline
    public int peek(int attempts) {
        for (int attempt = 0; attempt < attempts; ) {
            long header = ring.getLongAcquire(frame - RingLayout.HEADER_LENGTH);
            int length = RingLayout.length(header);
            if (!RingLayout.isHeaderOf(position, header)) {
                // Without a pause, speculative loads of this line delay the writer's store, and must then be undone.
                if (++attempt < attempts) {
                    Thread.onSpinWait();
                }
            } else if (length == RingLayout.PADDING) {
                advance(capacity - offset());
            } else {
                // A frame that cannot fit counts as an empty one, which nobody takes, and a poll reports it.
                return fits(length) ? length : 0;
            }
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

    /** Whether every frame has been consumed, and no receive is watching for the next. */
    boolean isDrained() {
        return !withheld && !RingLayout.isHeaderOf(position, ring.getLongAcquire(frame - RingLayout.HEADER_LENGTH));
    }

    private boolean readFrame() {
        long header = ring.getLongAcquire(frame - RingLayout.HEADER_LENGTH);
        if (!RingLayout.isHeaderOf(position, header)) {
            return false;
        }
        int length = RingLayout.length(header);
        if (fits(length)) {
            handler.onFrame(this, length);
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
        frame = FIRST_FRAME + offset();
        // Report in batches. A writer that is out of room polls this word, so each store to it is a cache miss.
        if (position - reported >= capacity / REPORTS_PER_LAP) {
            reported = position;
            ring.putLongRelease(RingLayout.CONSUMED_OFFSET, position);
        }
    }

    private int offset() {
        return (int) position & (capacity - 1);
    }
}
