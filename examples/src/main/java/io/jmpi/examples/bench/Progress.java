package io.jmpi.examples.bench;

import java.io.PrintWriter;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The line on a terminal that counts the seconds of the warm-up. */
final class Progress {
    private final @Nullable PrintWriter terminal;
    private long shownSeconds = -1;

    /** Without a terminal, nothing is shown. */
    Progress(@Nullable PrintWriter terminal) {
        this.terminal = terminal;
    }

    void show(long elapsedNanos, Duration limit) {
        long seconds = Duration.ofNanos(elapsedNanos).toSeconds();
        if (terminal != null && seconds > shownSeconds) {
            shownSeconds = seconds;
            terminal.print("\rWarming up: " + seconds + " s of at most " + Math.ceilDiv(limit.toMillis(), 1000) + " s");
            terminal.flush();
        }
    }

    void end() {
        if (terminal != null && shownSeconds >= 0) {
            terminal.println();
            terminal.flush();
        }
    }
}
