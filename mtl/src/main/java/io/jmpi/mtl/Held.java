package io.jmpi.mtl;

import io.jmpi.btl.Raw;

/**
 * The layout of a message that arrived before its receive. These live off the Java heap, at 72 bytes an envelope, so
 * that millions of them neither exhaust a small heap nor slow the collector.
 *
 * <pre>
 * 0   older    8   newer    in the queue of its sender and context
 * 16  next     in its hash bucket
 * 24  context  32  note     40  length
 * 48  source   52  tag      56  arrival   60  the sender's handle, if it is an offer
 * 64  an offer's exposure, or an eager message's payload
 * </pre>
 */
final class Held {
    static final long NONE = 0;

    static final int OLDER = 0;
    static final int NEWER = 8;
    static final int NEXT_IN_BUCKET = 16;
    static final int ARRIVAL = 56;

    private static final int CONTEXT = 24;
    private static final int NOTE = 32;
    private static final int LENGTH = 40;
    private static final int SOURCE = 48;
    private static final int TAG = 52;
    private static final int HANDLE = 60;
    private static final int BODY = 64;

    private Held() {}

    static int sizeOfEager(long payloadLength) {
        return BODY + (int) payloadLength;
    }

    static int sizeOfOffer() {
        return BODY + Long.BYTES;
    }

    static int size(long held) {
        return isEager(held) ? sizeOfEager(length(held)) : sizeOfOffer();
    }

    /** Copies the envelope at the start of {@code frame}. */
    static void putEnvelope(long held, int source, long frame, long length, int handle) {
        Raw.putLong(held + CONTEXT, Wire.context(frame));
        Raw.putLong(held + NOTE, Wire.note(frame));
        Raw.putLong(held + LENGTH, length);
        Raw.putInt(held + SOURCE, source);
        Raw.putInt(held + TAG, Wire.tag(frame));
        Raw.putInt(held + HANDLE, handle);
    }

    static long newer(long held) {
        return Raw.getLong(held + NEWER);
    }

    static long context(long held) {
        return Raw.getLong(held + CONTEXT);
    }

    static long note(long held) {
        return Raw.getLong(held + NOTE);
    }

    static long length(long held) {
        return Raw.getLong(held + LENGTH);
    }

    static int source(long held) {
        return Raw.getInt(held + SOURCE);
    }

    static int tag(long held) {
        return Raw.getInt(held + TAG);
    }

    static int handle(long held) {
        return Raw.getInt(held + HANDLE);
    }

    static boolean isEager(long held) {
        return handle(held) == Operation.NO_HANDLE;
    }

    static long body(long held) {
        return held + BODY;
    }
}
