package io.jmpi.ofi;

import io.jmpi.accelerator.Span;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** Carries the news that a span has ended from the thread that ended it to the one that may call the domain. */
final class EndedSpans {
    /** A record, so that a span that is watched many times holds one notice. */
    private record Notice(EndedSpans inbox, Span span) implements Runnable {
        @Override
        public void run() {
            inbox.ended.add(span);
            inbox.hasNews = true;
        }
    }

    private final Queue<Span> ended = new ConcurrentLinkedQueue<>();
    private volatile boolean hasNews;

    void watch(Span span) {
        span.onEnd(new Notice(this, span));
    }

    /** One load, since every poll asks. */
    boolean hasNews() {
        return hasNews;
    }

    void drain(Consumer<Span> action) {
        hasNews = false;
        for (Span span = ended.poll(); span != null; span = ended.poll()) {
            action.accept(span);
        }
    }
}
