package io.jmpi.btl.tcp;

import io.jmpi.btl.Channel;
import io.jmpi.sys.NativeMemory;

/** Holds {@link Frames} until a socket takes them. The socket's own buffer is the real queue, so this never wraps. */
final class FrameWriter {
    static final int CAPACITY = 128 << 10;

    private final long buffer;
    private int head;
    private int tail;

    FrameWriter(long buffer) {
        this.buffer = buffer;
    }

    long claim(int length) {
        return Frames.footprint(length) > CAPACITY - tail ? Channel.NO_ROOM : buffer + tail + Frames.HEADER;
    }

    void commit(int length) {
        NativeMemory.putLong(buffer + tail, length);
        tail += Frames.footprint(length);
    }

    /** Ends the stream, if there is room to. */
    void writeClose() {
        if (claim(0) != Channel.NO_ROOM) {
            NativeMemory.putLong(buffer + tail, Frames.CLOSE);
            tail += Frames.HEADER;
        }
    }

    long unsentAddress() {
        return buffer + head;
    }

    int unsentLength() {
        return tail - head;
    }

    void onSent(int count) {
        head += count;
        if (head == tail) {
            head = 0;
            tail = 0;
        }
    }
}
