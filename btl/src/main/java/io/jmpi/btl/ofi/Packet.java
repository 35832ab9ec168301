package io.jmpi.btl.ofi;

import io.jmpi.sys.NativeMemory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A registered buffer that carries one frame, in or out, behind this header. A header alone is a bare acknowledgement.
 *
 * <pre>
 * 0   the sender's nonce
 * 8   the frame's sequence number, since completions can come out of order
 * 12  how many frames the sender has received in order from the recipient
 * </pre>
 */
final class Packet extends OpContext {
    static final int HEADER_BYTES = 16;

    static final int MAX_PAYLOAD = 64 << 10;

    /** Room for the payload behind all headers. jmpi sets {@code FI_EFA_INTER_MAX_MEDIUM_MESSAGE_SIZE} to this. */
    static final int BYTES = MAX_PAYLOAD + 64;

    final long address;
    final long descriptor;
    int length;

    /** If it is posted to receive, its place among all that have been, from 1. */
    long postNumber;

    /** Where the packet is going, or null if it is posted to receive. */
    @Nullable
    OfiChannel destination;

    private final OfiBtl btl;

    Packet(OfiBtl btl, long address, long descriptor) {
        super(btl.rails.contexts);
        this.btl = btl;
        this.address = address;
        this.descriptor = descriptor;
    }

    /** Makes this a packet to send. Its frame has already been written. */
    void prepare(OfiChannel to, int sequence, int acknowledged, int frameLength) {
        NativeMemory.putLong(address, btl.nonce);
        NativeMemory.putInt(address + 8, sequence);
        NativeMemory.putInt(address + 12, acknowledged);
        length = HEADER_BYTES + frameLength;
        destination = to;
    }

    long senderNonce() {
        return NativeMemory.getLong(address);
    }

    int sequence() {
        return NativeMemory.getInt(address + 8);
    }

    int acknowledged() {
        return NativeMemory.getInt(address + 12);
    }

    @Override
    long post() {
        long peer = Objects.requireNonNull(destination).route.lane(0).address();
        if (length > btl.injectLimit) {
            return btl.endpoint.send(address, length, descriptor, peer, context);
        }
        long result = btl.endpoint.inject(address, length, peer);
        if (result == 0) {
            completed(length);
        }
        return result;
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

    /** A receive may fail if its sender dies in mid-frame. The failure detector reports that, so it counts as empty. */
    @Override
    void failed(int error) {
        if (destination != null) {
            destination.onSendFailed(error);
        }
        completed(0);
    }
}
