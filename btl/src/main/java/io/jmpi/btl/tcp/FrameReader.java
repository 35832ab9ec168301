package io.jmpi.btl.tcp;

import io.jmpi.btl.FrameHandler;
import io.jmpi.sys.NativeMemory;

/** Cuts a stream into {@link Frames}, in a buffer of a fixed size. */
final class FrameReader {
    static final int CAPACITY = 256 << 10;

    /** The state of a stream. Only an open one may be read further. */
    enum Stream {
        OPEN,
        CLOSED,
        MALFORMED
    }

    private final long buffer;
    private final FrameHandler handler;
    private int head;
    private int tail;

    FrameReader(long buffer, FrameHandler handler) {
        this.buffer = buffer;
        this.handler = handler;
    }

    long roomAddress() {
        return buffer + tail;
    }

    /** Never zero. */
    int roomLength() {
        return CAPACITY - tail;
    }

    /** Takes {@code count} new bytes at {@link #roomAddress}, and delivers the frames that are now whole. */
    Stream onReceived(int count) {
        tail += count;
        while (tail - head >= Frames.HEADER) {
            long length = NativeMemory.getLong(buffer + head);
            if (length < 0 || length > Frames.MAX_LENGTH) {
                return length == Frames.CLOSE ? Stream.CLOSED : Stream.MALFORMED;
            }
            int footprint = Frames.footprint((int) length);
            if (footprint > tail - head) {
                break;
            }
            long frame = buffer + head + Frames.HEADER;
            head += footprint;
            handler.onFrame(frame, (int) length);
        }
        makeRoom();
        return Stream.OPEN;
    }

    /** Moves an unfinished frame only if it might not fit where it is. */
    private void makeRoom() {
        if (head == tail) {
            head = 0;
            tail = 0;
        } else if (CAPACITY - head < Frames.footprint(Frames.MAX_LENGTH)) {
            NativeMemory.copy(buffer + head, buffer, tail - head);
            tail -= head;
            head = 0;
        }
    }
}
