package io.jmpi.launcher.remote;

import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.output.Output;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Semaphore;

/** Carries the launcher's stdin to a rank 0 on another host, no faster than that reads it. */
final class InputFeed {
    private static final int CHUNK_BYTES = 64 << 10;
    private static final Duration FOREGROUND_POLL = Duration.ofMillis(200);

    // Fields of /proc/self/stat, counted from the one after the command's name.
    private static final int PROCESS_GROUP = 2;
    private static final int FOREGROUND_GROUP = 5;

    private final Semaphore taken = new Semaphore(0);

    void start(AgentLink link) {
        Daemons.start("stdin", () -> {
            byte[] chunk = new byte[CHUNK_BYTES];
            for (int count = read(chunk); count > 0; count = read(chunk)) {
                link.post(new AgentMessage.Input(Arrays.copyOf(chunk, count)));
                taken.acquire();
            }
            link.post(new AgentMessage.Input(new byte[0]));
        });
    }

    void taken() {
        taken.release();
    }

    /** Reading a terminal from the background would suspend the launcher, and the hosts would take it for dead. */
    private static int read(byte[] chunk) throws InterruptedException {
        try {
            while (Output.isTerminal(Path.of("/proc/self/fd/0")) && isInBackground()) {
                Thread.sleep(FOREGROUND_POLL);
            }
            return System.in.read(chunk);
        } catch (IOException e) {
            return -1;
        }
    }

    private static boolean isInBackground() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return !fields[FOREGROUND_GROUP].equals("-1") && !fields[FOREGROUND_GROUP].equals(fields[PROCESS_GROUP]);
    }
}
