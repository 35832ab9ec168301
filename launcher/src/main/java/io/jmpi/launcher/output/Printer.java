package io.jmpi.launcher.output;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Writes one host's output on a thread of its own, so that a slow reader holds up nothing else from that host. */
public final class Printer {
    private final Executor thread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("print").daemon().factory());

    public void print(Lines lines, byte[] bytes, Runnable afterwards) {
        thread.execute(() -> {
            lines.write(bytes, bytes.length);
            afterwards.run();
        });
    }

    /** Waits for what it has been given so far. */
    public void await() throws InterruptedException {
        mark().await();
    }

    public void awaitAtMost(Duration limit) throws InterruptedException {
        boolean _ = mark().await(limit.toNanos(), TimeUnit.NANOSECONDS);
    }

    private CountDownLatch mark() {
        CountDownLatch reached = new CountDownLatch(1);
        thread.execute(reached::countDown);
        return reached;
    }
}
