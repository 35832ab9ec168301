package io.jmpi.ofi.mr;

import io.jmpi.accelerator.BufferRange;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** Hands the ranges that have been freed, on any thread, to the thread that may call the domain. */
final class InvalidationQueue {
    /** A record, so that a range that is watched many times holds one listener. */
    private record Listener(InvalidationQueue queue, BufferRange range) implements Runnable {
        @Override
        public void run() {
            queue.ended.add(range);
            queue.hasEntries = true;
        }
    }

    private final Queue<BufferRange> ended = new ConcurrentLinkedQueue<>();
    private volatile boolean hasEntries;

    void watch(BufferRange range) {
        range.onEnd(new Listener(this, range));
    }

    /** This is one load from memory, since every poll asks. */
    boolean hasEntries() {
        return hasEntries;
    }

    void drain(Consumer<BufferRange> action) {
        hasEntries = false;
        for (BufferRange range = ended.poll(); range != null; range = ended.poll()) {
            action.accept(range);
        }
    }
}
