package io.jmpi.mtl.rndv;

import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.sys.NativeMemory;
import java.util.ArrayDeque;

/**
 * A pinned buffer between a device and a stream's fragments. A driver's copy costs microseconds however short it is, so
 * one is made for many fragments, while the other rank works on those already in the channel.
 */
public final class BounceBuffer {
    static final int BYTES = 256 << 10;

    private final ArrayDeque<BounceBuffer> home;
    private final long address;

    /** The part of the payload that is here. */
    private long start;

    private long filled;

    BounceBuffer(ArrayDeque<BounceBuffer> home, long address) {
        this.home = home;
        this.address = address;
    }

    /** Copies out the bytes at the send's position. */
    void read(Send send, long to, int length) {
        if (send.position + length > start + filled) {
            start = send.position;
            filled = Math.min(BYTES, send.transferLength - start);
            send.read(start, address, filled);
        }
        NativeMemory.copy(address + send.position - start, to, length);
    }

    /** Takes the bytes for the receive's position. All have reached the device once the last have been taken. */
    void write(Receive receive, long from, int length) {
        if (filled + length > BYTES) {
            flush(receive);
        }
        NativeMemory.copy(from, address + filled, length);
        filled += length;
        if (start + filled == receive.transferLength) {
            flush(receive);
        }
    }

    public void release() {
        start = 0;
        filled = 0;
        home.push(this);
    }

    private void flush(Receive receive) {
        receive.write(address, start, filled);
        start += filled;
        filled = 0;
    }
}
