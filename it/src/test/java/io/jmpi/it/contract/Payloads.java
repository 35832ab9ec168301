package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import java.lang.foreign.MemorySegment;

/** Contents that differ by seed and by position, so that a stale, shifted or repeated part shows. */
public final class Payloads {
    /** Well past the eager limit. */
    public static final int LARGE = (1 << 20) + 24;

    public static final int SMALL = 24;

    private static final int NUDGE_TAG = 9999;

    private Payloads() {}

    public static MpiBuffer of(int bytes, long seed) {
        return fill(MpiBuffer.of(new byte[bytes]), seed);
    }

    public static MpiBuffer empty(int bytes) {
        return MpiBuffer.of(new byte[bytes]);
    }

    public static MpiBuffer fill(MpiBuffer buffer, long seed) {
        MemorySegment segment = buffer.segment();
        long at = 0;
        for (; at + Long.BYTES <= segment.byteSize(); at += Long.BYTES) {
            segment.set(JAVA_LONG_UNALIGNED, at, word(seed, at));
        }
        for (; at < segment.byteSize(); at++) {
            segment.set(JAVA_BYTE, at, tailByte(seed, at));
        }
        return buffer;
    }

    public static void check(MpiBuffer buffer, long seed) {
        MemorySegment segment = buffer.segment();
        long at = 0;
        for (; at + Long.BYTES <= segment.byteSize(); at += Long.BYTES) {
            if (segment.get(JAVA_LONG_UNALIGNED, at) != word(seed, at)) {
                throw wrong(buffer, seed, at);
            }
        }
        for (; at < segment.byteSize(); at++) {
            if (segment.get(JAVA_BYTE, at) != tailByte(seed, at)) {
                throw wrong(buffer, seed, at);
            }
        }
    }

    public static void checkZero(MpiBuffer buffer) {
        long at = buffer.segment().mismatch(MemorySegment.ofArray(new byte[(int) buffer.byteSize()]));
        if (at >= 0) {
            throw new AssertionError(buffer + " was written to at byte " + at);
        }
    }

    /** Tells a rank to go on. Everything sent to it earlier has arrived by the time that it hears. */
    public static void nudge(Communicator world, int rank) {
        world.send(empty(0), rank, NUDGE_TAG);
    }

    public static void awaitNudge(Communicator world, int rank) {
        world.recv(empty(0), rank, NUDGE_TAG);
    }

    private static long word(long seed, long at) {
        return (seed * 0x1_0000_0001L + at + 1) * 0x9E37_79B9_7F4A_7C15L;
    }

    private static byte tailByte(long seed, long at) {
        return (byte) (word(seed, at & -Long.BYTES) >>> (Byte.SIZE * (at % Long.BYTES)));
    }

    private static AssertionError wrong(MpiBuffer buffer, long seed, long at) {
        return new AssertionError(buffer + " does not hold payload " + seed + " at byte " + at);
    }
}
