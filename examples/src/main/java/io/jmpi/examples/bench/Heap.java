package io.jmpi.examples.bench;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** Brings the Java heap to the state that it has in a program that has run for a while. */
final class Heap {
    private static final int COLLECTIONS = 3;
    private static final int BLOCK_BYTES = 64 << 10;

    /** A collector that never runs must not make this endless. */
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 4;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from leaving the garbage out.
    private static byte[] garbage = {};

    private Heap() {}

    /** Makes garbage until it has been collected. Until then each new request would touch a page for the first time. */
    static void cycle() {
        long goal = collections() + COLLECTIONS;
        for (long made = 0; collections() < goal && made < MAX_BYTES; made += BLOCK_BYTES) {
            garbage = new byte[BLOCK_BYTES];
        }
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                .sum();
    }
}
