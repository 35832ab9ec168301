package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Looks at processes that a test has caused to start. */
public final class Processes {

    private Processes() {}

    /** A zombie counts as gone: in a container there may be nobody to reap it. */
    static boolean isGone(long pid) {
        return stateOf(pid) == 'Z';
    }

    static boolean isStopped(long pid) {
        return stateOf(pid) == 'T';
    }

    private static char stateOf(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid + "/stat"));
            return stat.charAt(stat.lastIndexOf(')') + 2);
        } catch (IOException e) {
            return 'Z';
        }
    }

    public static void assertEventually(String what, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).as(what).isLessThan(Duration.ofSeconds(30));
            Thread.sleep(20);
        }
    }
}
