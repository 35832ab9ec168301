package io.jmpi.btl.ofi;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A registered buffer that carries one frame, in or out. */
final class Packet extends OpContext {
    /** Room for 16 KiB of payload behind all headers. */
    static final int BYTES = (16 << 10) + 64;

    final long address;
    final long descriptor;
    int length;

    /** Where the packet is going, or null if it is posted to receive. */
    @Nullable
    OfiChannel destination;

    private final OfiBtl btl;

    Packet(OfiBtl btl, long address, long descriptor) {
        super(btl.resources.contexts);
        this.btl = btl;
        this.address = address;
        this.descriptor = descriptor;
    }

    @Override
    long post() {
        return Objects.requireNonNull(destination).post(this);
    }

    @Override
    void completed(long received) {
        if (destination == null) {
            length = (int) Math.min(received, BYTES);
            btl.onArrival(this);
        } else {
            destination.onSent(this);
        }
    }

    @Override
    void failed(int error) {
        if (destination == null) {
            btl.onReceiveFailed(this);
        } else {
            destination.onSendFailed(error);
            destination.onSent(this);
        }
    }
}
