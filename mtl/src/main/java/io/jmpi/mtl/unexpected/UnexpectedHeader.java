package io.jmpi.mtl.unexpected;

import io.jmpi.sys.NativeMemory;

/**
 * The layout of a message that arrived before its receive. These live off the Java heap, at 72 bytes an envelope, so
 * that millions of them neither exhaust a small heap nor slow the collector.
 *
 * <pre>
 * 0   older    8   newer    in the queue of its sender and context
 * 16  next     in its hash bucket
 * 24  context  32  header data  40  length
 * 48  source   52  tag      56  arrival   60  the sender's id, if it is an RTS
 * 64  an RTS's descriptor, or an eager message's payload
 * 72  if the descriptor's top bit is set: the length of the protocol's own bytes, which follow from 80
 * </pre>
 */
public final class UnexpectedHeader {
    public static final long NONE = 0;

    /** What an eager message has in place of its sender's id. */
    public static final int EAGER = -1;

    static final int OLDER = 0;
    static final int NEWER = 8;
    static final int NEXT_IN_BUCKET = 16;

    private static final int CONTEXT = 24;
    private static final int HEADER_DATA = 32;
    private static final int LENGTH = 40;
    private static final int SOURCE = 48;
    private static final int TAG = 52;
    private static final int ARRIVAL = 56;
    private static final int SENDERS_ID = 60;
    private static final int BODY = 64;
    private static final int RTS_PAYLOAD_LENGTH = 72;
    private static final int RTS_PAYLOAD = 80;
    private static final long HAS_PAYLOAD = Long.MIN_VALUE;

    private UnexpectedHeader() {}

    public static int sizeOfEager(long payloadLength) {
        return BODY + (int) payloadLength;
    }

    public static int sizeOfRts(int payloadLength) {
        return payloadLength == 0 ? RTS_PAYLOAD_LENGTH : RTS_PAYLOAD + payloadLength;
    }

    public static int size(long message) {
        return isEager(message) ? sizeOfEager(length(message)) : sizeOfRts(rtsPayloadLength(message));
    }

    public static void putEnvelope(
            long message, long context, int source, int tag, long headerData, long length, int sendersId) {
        NativeMemory.putLong(message + CONTEXT, context);
        NativeMemory.putLong(message + HEADER_DATA, headerData);
        NativeMemory.putLong(message + LENGTH, length);
        NativeMemory.putInt(message + SOURCE, source);
        NativeMemory.putInt(message + TAG, tag);
        NativeMemory.putInt(message + SENDERS_ID, sendersId);
    }

    public static void putRts(long message, long descriptor, long payload, int payloadLength) {
        NativeMemory.putLong(message + BODY, payloadLength == 0 ? descriptor : descriptor | HAS_PAYLOAD);
        if (payloadLength > 0) {
            NativeMemory.putInt(message + RTS_PAYLOAD_LENGTH, payloadLength);
            NativeMemory.copy(payload, message + RTS_PAYLOAD, payloadLength);
        }
    }

    public static void putArrival(long message, int arrival) {
        NativeMemory.putInt(message + ARRIVAL, arrival);
    }

    public static int arrival(long message) {
        return NativeMemory.getInt(message + ARRIVAL);
    }

    public static long descriptor(long message) {
        return NativeMemory.getLong(message + BODY) & ~HAS_PAYLOAD;
    }

    public static long rtsPayload(long message) {
        return message + RTS_PAYLOAD;
    }

    public static int rtsPayloadLength(long message) {
        boolean hasPayload = (NativeMemory.getLong(message + BODY) & HAS_PAYLOAD) != 0;
        return hasPayload ? NativeMemory.getInt(message + RTS_PAYLOAD_LENGTH) : 0;
    }

    static long newer(long message) {
        return NativeMemory.getLong(message + NEWER);
    }

    public static long context(long message) {
        return NativeMemory.getLong(message + CONTEXT);
    }

    public static long headerData(long message) {
        return NativeMemory.getLong(message + HEADER_DATA);
    }

    public static long length(long message) {
        return NativeMemory.getLong(message + LENGTH);
    }

    public static int source(long message) {
        return NativeMemory.getInt(message + SOURCE);
    }

    public static int tag(long message) {
        return NativeMemory.getInt(message + TAG);
    }

    public static int sendersId(long message) {
        return NativeMemory.getInt(message + SENDERS_ID);
    }

    public static boolean isEager(long message) {
        return sendersId(message) == EAGER;
    }

    public static long body(long message) {
        return message + BODY;
    }
}
