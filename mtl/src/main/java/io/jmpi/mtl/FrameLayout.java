package io.jmpi.mtl;

import io.jmpi.sys.NativeMemory;

/**
 * The frames that engines exchange, in native byte order. Each starts with its type.
 *
 * <pre>
 *           0      4        8         16     24        32         40       44
 * EAGER     type | tag    | context | note | payload ...
 * OFFER     type | tag    | context | note | length  | exposure | handle |
 * FRAGMENT  type | handle | padding to 56 | payload ...
 * SIGNAL    type |        | context | bytes ...
 * control   type | handle | reply   | x    | y       | z        |
 * </pre>
 *
 * EAGER and OFFER are envelopes, and keep the order of their sends. A control frame's handle is the recipient's name
 * for a rendezvous, and its reply is the sender's.
 */
public final class FrameLayout {
    static final int EAGER = 1;
    static final int OFFER = 2;
    static final int FRAGMENT = 3;
    static final int SIGNAL = 4;

    /** Returns x bytes of credit. */
    static final int CREDIT = 5;
    /** Asks the receiver to forget the offer named by reply, context x and tag y, if it is still unmatched. */
    static final int RECALL = 6;
    /** Confirms a recall. One that came too late is answered by the match. */
    static final int RECALLED = 7;
    /** Asks for FENCED, which shows that all earlier frames have arrived. */
    static final int FENCE = 8;

    static final int FENCED = 9;
    /** Accepts x bytes of an offer, as fragments. */
    public static final int STREAM = 10;
    /** Ends a stream that is empty if x is 1. Otherwise ends it early, since its send has failed or been withdrawn. */
    public static final int STREAM_ENDED = 11;
    /** Accepts x bytes of an offer. The receiver copies the first y, and the sender the rest, to exposure z. */
    public static final int SHARE = 12;
    /** The receiver's share is over, and has succeeded if x is 1. */
    public static final int PULLED = 13;
    /** The sender's share is over, and it vouches for the whole payload if x is 1. */
    public static final int PUSHED = 14;
    /** Asks for the next y of x bytes as one fabric message with tag z, whose receive is posted. */
    public static final int GRANT = 15;

    /** The receiver has all of a payload that came by IPC. */
    public static final int TAKEN = 16;

    /** Laid out as a SIGNAL, whose bytes are the sender's address for payloads by IPC. */
    static final int IPC_ADDRESS = 17;
    /** No receive will match an offer, for the reason x, which is one of the next three. */
    static final int REFUSED = 18;

    static final int CONTEXT_CLOSED = 0;
    static final int CONTEXT_REVOKED = 1;
    static final int RANK_CLOSING = 2;

    /** The handle in the offer of a send that has failed. Its receive fails too, and nothing is answered. */
    static final int FAILED_SEND = Integer.MAX_VALUE;

    static final int EAGER_HEADER = 24;
    static final int MAX_EAGER_FRAME = EAGER_HEADER + EngineConfig.MAX_EAGER_LIMIT;
    static final int OFFER_LENGTH = 44;

    /** Padded so that in a ring the payload starts on a cache line, where the fastest copies need it. */
    public static final int FRAGMENT_HEADER = 56;

    static final int SIGNAL_HEADER = 16;
    static final int CONTROL_LENGTH = 40;

    private FrameLayout() {}

    static int minimumLength(int type) {
        return switch (type) {
            case EAGER -> EAGER_HEADER;
            case OFFER -> OFFER_LENGTH;
            case FRAGMENT -> FRAGMENT_HEADER;
            case SIGNAL, IPC_ADDRESS -> SIGNAL_HEADER;
            default -> CONTROL_LENGTH;
        };
    }

    static void putEnvelope(long frame, int type, long context, int tag, long note) {
        putPrefix(frame, type, tag);
        NativeMemory.putLong(frame + 8, context);
        NativeMemory.putLong(frame + 16, note);
    }

    static void putOffer(long frame, Send send, long exposure, int handle) {
        putEnvelope(frame, OFFER, send.context, send.tag, send.headerData);
        NativeMemory.putLong(frame + 24, send.length);
        NativeMemory.putLong(frame + 32, exposure);
        NativeMemory.putInt(frame + 40, handle);
    }

    public static void putFragment(long frame, int handle) {
        putPrefix(frame, FRAGMENT, handle);
    }

    static void putSignal(long frame, int type, long context) {
        putPrefix(frame, type, 0);
        NativeMemory.putLong(frame + 8, context);
    }

    static void putControl(long frame, int type, int handle, int reply, long x, long y, long z) {
        putPrefix(frame, type, handle);
        NativeMemory.putInt(frame + 8, reply);
        NativeMemory.putLong(frame + 16, x);
        NativeMemory.putLong(frame + 24, y);
        NativeMemory.putLong(frame + 32, z);
    }

    static boolean isEager(long frame, long context, int tag, long note) {
        return type(frame) == EAGER && tag(frame) == tag && context(frame) == context && note(frame) == note;
    }

    static int type(long frame) {
        return NativeMemory.getInt(frame);
    }

    public static int tag(long frame) {
        return NativeMemory.getInt(frame + 4);
    }

    public static long context(long frame) {
        return NativeMemory.getLong(frame + 8);
    }

    public static long note(long frame) {
        return NativeMemory.getLong(frame + 16);
    }

    static long offeredLength(long frame) {
        return NativeMemory.getLong(frame + 24);
    }

    static long offeredExposure(long frame) {
        return NativeMemory.getLong(frame + 32);
    }

    static int offeredHandle(long frame) {
        return NativeMemory.getInt(frame + 40);
    }

    static int handle(long frame) {
        return NativeMemory.getInt(frame + 4);
    }

    static int reply(long frame) {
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

    private static void putPrefix(long frame, int type, int tagOrHandle) {
        NativeMemory.putInt(frame, type);
        NativeMemory.putInt(frame + 4, tagOrHandle);
    }
}
