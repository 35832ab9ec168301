package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jmpi.MpiBuffer;
import io.jmpi.Window;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The buffers of one iteration at one size: one to send from and one to receive into for each message in flight.
 *
 * @param window for a one-sided benchmark, over rank 0's outgoing buffers and rank 1's incoming ones
 * @param stride the elements from one slot to the next, which is 0 if they all share a buffer
 */
record Slots(
        Options options,
        List<MpiBuffer> outgoing,
        List<MpiBuffer> incoming,
        @Nullable Window window,
        long stride) {
    /** The input of a collective, which has one slot. */
    MpiBuffer in() {
        return outgoing.getFirst();
    }

    MpiBuffer out() {
        return incoming.getFirst();
    }

    /**
     * Fills the outgoing buffers with bytes that depend on the sender, round, slot and position, and the incoming ones
     * with the complement of what {@code peer} will send. A lost, stale or misplaced message then cannot pass.
     */
    void prepare(int rank, int peer, int round) {
        for (int slot = 0; slot < outgoing.size(); slot++) {
            long own = seed(rank, round, slot);
            long peers = seed(peer, round, slot);
            Contents.write(outgoing.get(slot), memory -> fill(memory, own, 0));
            Contents.write(incoming.get(slot), memory -> fill(memory, peers, -1));
        }
    }

    boolean arrivedFrom(int peer, int round) {
        for (int slot = 0; slot < outgoing.size(); slot++) {
            long seed = seed(peer, round, slot);
            if (!Contents.test(incoming.get(slot), memory -> holds(memory, seed))) {
                return false;
            }
        }
        return true;
    }

    private static void fill(MemorySegment memory, long seed, long flip) {
        long at = 0;
        for (; at + Long.BYTES <= memory.byteSize(); at += Long.BYTES) {
            memory.set(JAVA_LONG_UNALIGNED, at, scramble(seed + at) ^ flip);
        }
        for (; at < memory.byteSize(); at++) {
            memory.set(JAVA_BYTE, at, (byte) (scramble(seed + at) ^ flip));
        }
    }

    private static boolean holds(MemorySegment memory, long seed) {
        long wrong = 0;
        long at = 0;
        for (; at + Long.BYTES <= memory.byteSize(); at += Long.BYTES) {
            wrong |= memory.get(JAVA_LONG_UNALIGNED, at) ^ scramble(seed + at);
        }
        for (; at < memory.byteSize(); at++) {
            wrong |= memory.get(JAVA_BYTE, at) ^ (byte) scramble(seed + at);
        }
        return wrong == 0;
    }

    /** Slots that share one buffer must have the same contents. */
    private long seed(int rank, int round, int slot) {
        return scramble(scramble(scramble(rank + 1L) + round) + (stride == 0 ? 0 : slot));
    }

    static long scramble(long value) {
        long product = value * 0x9E37_79B9_7F4A_7C15L;
        return product ^ (product >>> Integer.SIZE);
    }
}
