package io.jmpi.mtl.unexpected;

import io.jmpi.mtl.FrameLayout;
import io.jmpi.mtl.Operation;
import io.jmpi.sys.NativeMemory;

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
public final class UnexpectedHeader {
    public static final long NONE = 0;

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

    private UnexpectedHeader() {}

    public static int sizeOfEager(long payloadLength) {
        return BODY + (int) payloadLength;
    }

    public static int sizeOfOffer() {
        return BODY + Long.BYTES;
    }

    public static int size(long held) {
        return isEager(held) ? sizeOfEager(length(held)) : sizeOfOffer();
    }

    /** Copies the envelope at the start of {@code frame}. */
    public static void putEnvelope(long held, int source, long frame, long length, int handle) {
        NativeMemory.putLong(held + CONTEXT, FrameLayout.context(frame));
        NativeMemory.putLong(held + NOTE, FrameLayout.note(frame));
        NativeMemory.putLong(held + LENGTH, length);
        NativeMemory.putInt(held + SOURCE, source);
        NativeMemory.putInt(held + TAG, FrameLayout.tag(frame));
        NativeMemory.putInt(held + HANDLE, handle);
    }

    static long newer(long held) {
        return NativeMemory.getLong(held + NEWER);
    }

    public static long context(long held) {
        return NativeMemory.getLong(held + CONTEXT);
    }

    public static long note(long held) {
        return NativeMemory.getLong(held + NOTE);
    }

    public static long length(long held) {
        return NativeMemory.getLong(held + LENGTH);
    }

    public static int source(long held) {
        return NativeMemory.getInt(held + SOURCE);
    }

    public static int tag(long held) {
        return NativeMemory.getInt(held + TAG);
    }

    public static int handle(long held) {
        return NativeMemory.getInt(held + HANDLE);
    }

    public static boolean isEager(long held) {
        return handle(held) == Operation.NO_HANDLE;
    }

    public static long body(long held) {
        return held + BODY;
    }
}
