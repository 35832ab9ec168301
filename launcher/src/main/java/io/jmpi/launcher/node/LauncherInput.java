package io.jmpi.launcher.node;

import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.Signals;
import io.jmpi.launcher.output.Output;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;

/**
 * Carries the launcher's stdin to rank 0, where that rank cannot simply inherit it. A rank has a session of its own, so
 * job control passes it by: from the background, it would read the commands that are typed at the shell.
 */
public final class LauncherInput {
    private static final int CHUNK_BYTES = 64 << 10;
    private static final Duration FOREGROUND_POLL = Duration.ofMillis(200);

    /** Takes the input, and returns once it is ready for more. No bytes mean the end. */
    @FunctionalInterface
    public interface Sink {
        void accept(byte[] bytes) throws IOException, InterruptedException;
    }

    private LauncherInput() {}

    public static boolean isTerminal() {
        return Output.isTerminal(Path.of("/proc/self/fd/0"));
    }

    public static void copyTo(Sink sink) {
        Daemons.start("stdin", () -> {
            boolean isTerminal = isTerminal();
            if (isTerminal) {
                // A read from the background now fails, where it would have suspended the launcher.
                Signals.ignore("TTIN");
            }
            byte[] chunk = new byte[CHUNK_BYTES];
            try {
                for (int count = read(chunk, isTerminal); count > 0; count = read(chunk, isTerminal)) {
                    sink.accept(Arrays.copyOf(chunk, count));
                }
                sink.accept(new byte[0]);
            } catch (IOException ignored) {
                // Rank 0 has closed its stdin or exited, and wants no more.
            }
        });
    }

    private static int read(byte[] chunk, boolean isTerminal) throws InterruptedException {
        while (true) {
            try {
                return System.in.read(chunk);
            } catch (IOException e) {
                if (!isTerminal) {
                    return -1;
                }
                Thread.sleep(FOREGROUND_POLL);
            }
        }
    }
}
