package io.jmpi.btl.sm;

import io.jmpi.btl.sm.copy.StalledPeerKiller;
import io.jmpi.sys.NativeMemory;

/**
 * A word beside each ring that its writer must hold while it reads or writes the reader's buffers. By shutting it, a
 * rank that gives up on a peer takes its buffers back, even if that peer is alive and knows nothing of it.
 */
final class Gate {
    private static final int OPEN = 0;
    private static final int HELD = 1;
    private static final int SHUT = 2;

    private Gate() {}

    static boolean enter(long ring) {
        return NativeMemory.compareAndSetInt(ring + RingLayout.GATE_OFFSET, OPEN, HELD);
    }

    static void leave(long ring) {
        NativeMemory.putIntRelease(ring + RingLayout.GATE_OFFSET, OPEN);
    }

    /** Waits for a copy in progress to end, or for the process that makes it to end. Needs no room in the heap. */
    static void shut(long ring, StalledPeerKiller writer) {
        long gate = ring + RingLayout.GATE_OFFSET;
        writer.begin();
        boolean writerIsThere = true;
        while (writerIsThere && !tryShut(gate)) {
            writerIsThere = writer.pause();
        }
    }

    /** Has the JVM link what {@link #leave} and {@link #shut} run, which allocates, on a word of no other use. */
    static void link(long spareWord) {
        NativeMemory.putIntRelease(spareWord, OPEN);
        tryShut(spareWord);
        tryShut(spareWord);
    }

    private static boolean tryShut(long gate) {
        return NativeMemory.compareAndSetInt(gate, OPEN, SHUT) || NativeMemory.getIntAcquire(gate) == SHUT;
    }
}
