package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jmpi.MpiBuffer;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** The buffers of one iteration at one size: one to send from and one to receive into for each message in flight. */
record Window(List<MpiBuffer> outgoing, List<MpiBuffer> incoming) {
    int width() {
        return outgoing.size();
    }

    /**
     * Fills the outgoing buffers with bytes that depend on the sender, round, slot and position, and the incoming ones
     * with the complement of what {@code peer} will send. A lost, stale or misplaced message then cannot pass.
     */
    void prepare(int rank, int peer, int round) {
        for (int slot = 0; slot < width(); slot++) {
            fill(outgoing.get(slot).segment(), seed(rank, round, slot), 0);
            fill(incoming.get(slot).segment(), seed(peer, round, slot), -1);
        }
    }

    boolean arrivedFrom(int peer, int round) {
        for (int slot = 0; slot < width(); slot++) {
            if (!holds(incoming.get(slot).segment(), seed(peer, round, slot))) {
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

    private static long seed(int rank, int round, int slot) {
        return scramble(scramble(scramble(rank + 1L) + round) + slot);
    }

    static long scramble(long value) {
        long product = value * 0x9E37_79B9_7F4A_7C15L;
        return product ^ (product >>> Integer.SIZE);
    }
}
