package io.jmpi.ofi.mr;

import io.jmpi.accelerator.BufferRange;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** Carries the news that a span has ended from the thread that ended it to the one that may call the domain. */
final class InvalidationQueue {
    /** A record, so that a span that is watched many times holds one notice. */
    private record Notice(InvalidationQueue inbox, BufferRange span) implements Runnable {
        @Override
        public void run() {
            inbox.ended.add(span);
            inbox.hasNews = true;
        }
    }

    private final Queue<BufferRange> ended = new ConcurrentLinkedQueue<>();
    private volatile boolean hasNews;

    void watch(BufferRange span) {
        span.onEnd(new Notice(this, span));
    }

    /** One load, since every poll asks. */
    boolean hasNews() {
        return hasNews;
    }

    void drain(Consumer<BufferRange> action) {
        hasNews = false;
        for (BufferRange span = ended.poll(); span != null; span = ended.poll()) {
            action.accept(span);
        }
    }
}
