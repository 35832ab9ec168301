package io.jmpi.launcher.output;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A thread that copies one output stream of one rank. */
public final class LinePump implements Runnable {
    private static final int PIPE_BYTES = 64 << 10;
    private static final Duration PROMPT_DELAY = Duration.ofMillis(250);
    private static final Duration BUSY_REDRAW_DELAY = Duration.ofSeconds(1);
    private static final Duration PROMPT_POLL = Duration.ofMillis(5);
    private static final Duration SILENCE = Duration.ofMillis(500);

    private final InputStream in;
    private final LineBuffer lines;
    private final boolean showPrompts;
    private final Thread thread;

    /** Counts the starts and ends of reads, so it is odd during one. */
    private final AtomicLong phase = new AtomicLong();

    private volatile boolean rankIsGone;

    /** Starts to copy. A progress bar is passed on as it runs, and with {@code showPrompts} any unfinished line is. */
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
            // The JDK closes the pipe once the rank's first process has exited, but needs this monitor to do so.
            boolean open = true;
            synchronized (in) {
                while (open && !rankIsGone) {
                    open = copy(chunk);
                }
            }
            while (open) {
                open = copy(chunk);
            }
        } catch (IOException | InterruptedException ignored) {
            // The stream has ended, one way or another.
        } finally {
            lines.flush();
        }
    }

    /** Until this is called, the children of a rank that has exited can still print. */
    public void rankIsGone() {
        rankIsGone = true;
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

    /** Returns false at the end of the stream. */
    private boolean copy(byte[] chunk) throws IOException, InterruptedException {
        int count = read(chunk);
        if (count > 0) {
            lines.append(chunk, count);
            if ((showPrompts ? lines.holdsUnfinishedLine() : lines.holdsRedraw()) && isOverdue()) {
                lines.flush();
            }
        }
        return count >= 0;
    }

    private int read(byte[] chunk) throws IOException {
        phase.incrementAndGet();
        try {
            return in.read(chunk);
        } finally {
            phase.incrementAndGet();
        }
    }

    /** Waits until the unfinished line has been held for long enough, or until more of it has come. */
    private boolean isOverdue() throws IOException, InterruptedException {
        while (in.available() == 0) {
            if (lines.heldNanos() > PROMPT_DELAY.toNanos()) {
                return true;
            }
            Thread.sleep(PROMPT_POLL);
        }
        // A bar may redraw itself so often that the pipe is never empty.
        return lines.holdsRedraw() && lines.heldNanos() > BUSY_REDRAW_DELAY.toNanos();
    }
}
