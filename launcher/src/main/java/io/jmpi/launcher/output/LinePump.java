package io.jmpi.launcher.output;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A thread that copies one output stream of one rank. */
public final class LinePump implements Runnable {
    private static final int PIPE_BYTES = 64 << 10;
    private static final Duration PROMPT_DELAY = Duration.ofMillis(250);
    private static final Duration PROMPT_POLL = Duration.ofMillis(5);
    private static final Duration SILENCE = Duration.ofMillis(500);

    private final InputStream in;
    private final LineBuffer lines;
    private final boolean showPrompts;
    private final Thread thread;

    /** Counts the starts and ends of reads, so it is odd during one. */
    private final AtomicLong phase = new AtomicLong();

    /** Starts to copy. With {@code showPrompts}, an unfinished line is passed on when the rank pauses. */
    public LinePump(String name, InputStream in, LineBuffer lines, boolean showPrompts) {
        this.in = in;
        this.lines = lines;
        this.showPrompts = showPrompts;
        this.thread = Thread.ofPlatform().name(name).daemon().start(this);
    }

    @Override
    public void run() {
        byte[] chunk = new byte[PIPE_BYTES];
        try (in) {
            for (int count = read(chunk); count >= 0; count = read(chunk)) {
                lines.append(chunk, count);
                if (showPrompts && lines.holdsUnfinishedLine() && pauses()) {
                    lines.flush();
                }
            }
        } catch (IOException | InterruptedException ignored) {
            // The stream has ended, one way or another.
        } finally {
            lines.flush();
        }
    }

    /** Gives the last output of a rank that has exited a moment to arrive. */
    public void awaitBriefly() throws InterruptedException {
        thread.join(SILENCE);
    }

    /**
     * Waits for all output of a rank that has exited. That takes as long as our own reader likes, but a pipe that stays
     * open and silent belongs to a daemon that the rank started, so the wait for it ends.
     */
    public void awaitEnd() throws InterruptedException {
        long before = phase.get();
        while (!thread.join(SILENCE)) {
            long now = phase.get();
            if (now == before && now % 2 == 1) {
                lines.flush();
                return;
            }
            before = now;
        }
    }

    private int read(byte[] chunk) throws IOException {
        phase.incrementAndGet();
        try {
            return in.read(chunk);
        } finally {
            phase.incrementAndGet();
        }
    }

    private boolean pauses() throws IOException, InterruptedException {
        long start = System.nanoTime();
        while (in.available() == 0) {
            if (System.nanoTime() - start > PROMPT_DELAY.toNanos()) {
                return true;
            }
            Thread.sleep(PROMPT_POLL);
        }
        return false;
    }
}
