package io.jmpi.ofi.mr;

import io.jmpi.accelerator.BufferRange;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Hands the ranges that have been freed, on any thread, to the thread that may call the domain. */
final class InvalidationQueue {
    /** A record, so that a range that is watched many times holds one listener. */
    private record Listener(Queue<BufferRange> ended, BufferRange range) implements Runnable {
        @Override
        public void run() {
            ended.add(range);
        }
    }

    private final Queue<BufferRange> ended = new ConcurrentLinkedQueue<>();

    void watch(BufferRange range) {
        range.onEnd(new Listener(ended, range));
    }

    @Nullable
    BufferRange poll() {
        return ended.poll();
    }
}
