package io.jmpi.mtl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.btl.Channel;
import io.jmpi.sys.NativeMemory;

/**
 * The frames that engines exchange, in native byte order. Each starts with its type.
 *
 * <pre>
 *                 0      4     8          16            24       32           40            48
 * EAGER           type | tag | context  | header data | payload ...
 * RTS             type | tag | context  | header data | length | descriptor | sender's id | protocol's bytes ...
 * ACTIVE_MESSAGE  type |     | context  | bytes ...
 * control         type | id  | reply id | x           | y      | z
 * </pre>
 *
 * EAGER and RTS (request to send) frames are envelopes, and keep the order of their sends. Each side of a rendezvous
 * has its own id for it. A control frame carries the recipient's id, and then the id to which replies go.
 *
 * <p>The types below {@link #TYPES_PER_PROTOCOL} are the engine's. Each {@link RendezvousProtocol} has its own range.
 */
public final class FrameLayout {
    public static final int TYPES_PER_PROTOCOL = 16;
    public static final int BYTES_HEADER = 16;
    public static final int CONTROL_LENGTH = 40;

    static final int EAGER = 1;
    static final int RTS = 2;
    static final int ACTIVE_MESSAGE = 3;
    /** Returns x bytes of credit. */
    static final int CREDIT = 4;
    /** Asks the receiver to drop the RTS with this reply id, context x and tag y, if it is still unmatched. */
    static final int CANCEL = 5;
    /** Confirms a CANCEL. If that came too late, the sender gets a protocol's CTS (clear to send) instead. */
    static final int CANCEL_ACK = 6;
    /** Asks for a FLUSH_ACK, which shows that all earlier frames have arrived. */
    static final int FLUSH = 7;

    static final int FLUSH_ACK = 8;
    /** Says that no receive will match an RTS. The reason x is one of the next three constants. */
    static final int REFUSE = 9;

    static final int CONTEXT_CLOSED = 0;
    static final int CONTEXT_REVOKED = 1;
    static final int RANK_CLOSING = 2;

    /** Says that a receive has matched an RTS that held only the envelope, and asks for an OFFER. */
    static final int MATCHED = 10;

    /** The rest of such an RTS. It is laid out like one, with the recipient's id in place of the tag. */
    static final int OFFER = 11;

    /** Takes a MATCHED back, unless the OFFER is on its way. */
    static final int UNMATCH = 12;

    static final int UNMATCH_ACK = 13;

    /** The id in the RTS of a send that has already failed. Its receive fails too, and sends no answer. */
    static final int FAILED_SEND = Integer.MAX_VALUE;

    static final int CONTEXT_OFFSET = 8;
    static final int HEADER_DATA_OFFSET = 16;
    static final int EAGER_HEADER = Channel.HEADER_LENGTH;
    static final int MAX_EAGER_FRAME = EAGER_HEADER + EngineConfig.MAX_EAGER_LIMIT;
    static final int RTS_LENGTH = 44;
    static final int RTS_PAYLOAD_OFFSET = 48;

    private FrameLayout() {}

    public static void putPrefix(long frame, int type, int tagOrId) {
        NativeMemory.putInt(frame, type);
        NativeMemory.putInt(frame + 4, tagOrId);
    }

    static void putEnvelope(long frame, int type, long context, int tag, long headerData) {
        putPrefix(frame, type, tag);
        NativeMemory.putLong(frame + CONTEXT_OFFSET, context);
        NativeMemory.putLong(frame + HEADER_DATA_OFFSET, headerData);
    }

    static void putRts(long frame, Send send, long descriptor, int id) {
        putEnvelope(frame, RTS, send.context, send.tag, send.headerData);
        NativeMemory.putLong(frame + 24, send.length);
        NativeMemory.putLong(frame + 32, descriptor);
        NativeMemory.putInt(frame + 40, id);
    }

    static void putBytesHeader(long frame, int type, long context) {
        putPrefix(frame, type, 0);
        NativeMemory.putLong(frame + CONTEXT_OFFSET, context);
    }

    static void putControl(long frame, int type, int id, int replyId, long x, long y, long z) {
        putPrefix(frame, type, id);
        NativeMemory.putInt(frame + 8, replyId);
        NativeMemory.putLong(frame + 16, x);
        NativeMemory.putLong(frame + 24, y);
        NativeMemory.putLong(frame + 32, z);
    }

    /** The type and the tag of an eager frame as one word. All the machines that jmpi runs on are little-endian. */
    static long eagerPrefix(int tag) {
        return (long) tag << Integer.SIZE | EAGER;
    }

    static int type(long frame) {
        return NativeMemory.getInt(frame);
    }

    static int tag(long frame) {
        return NativeMemory.getInt(frame + 4);
    }

    static long context(long frame) {
        return NativeMemory.getLong(frame + CONTEXT_OFFSET);
    }

    static long headerData(long frame) {
        return NativeMemory.getLong(frame + HEADER_DATA_OFFSET);
    }

    static int rtsFrameLength(int payloadLength) {
        return payloadLength == 0 ? RTS_LENGTH : RTS_PAYLOAD_OFFSET + payloadLength;
    }

    static long rtsLength(long frame) {
        return NativeMemory.getLong(frame + 24);
    }

    static long rtsDescriptor(long frame) {
        return NativeMemory.getLong(frame + 32);
    }

    static int rtsId(long frame) {
        return NativeMemory.getInt(frame + 40);
    }

    static int id(long frame) {
        return NativeMemory.getInt(frame + 4);
    }

    static int replyId(long frame) {
        return NativeMemory.getInt(frame + 8);
    }

    public static long x(long frame) {
        return NativeMemory.getLong(frame + 16);
    }

    public static long y(long frame) {
        return NativeMemory.getLong(frame + 24);
    }

    public static long z(long frame) {
        return NativeMemory.getLong(frame + 32);
    }

    /** The bytes of a frame that is laid out like an active message. */
    public static byte[] bytes(long frame, int length) {
        return NativeMemory.view(frame + BYTES_HEADER, length - BYTES_HEADER).toArray(JAVA_BYTE);
    }
}
