package io.jmpi.launcher.base;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Runs in each launched JVM before its program. It ends the JVM on an uncaught exception, even if other threads would
 * keep it alive, and when the launcher is gone. It is an agent, not a wrapper round {@code main}, so that {@code java}
 * itself starts every form of program; it instruments nothing. It avoids lambdas, which are slow to link.
 */
public final class RankAgent implements Thread.UncaughtExceptionHandler {
    /** How long shutdown hooks may take. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final int EXIT_CODE = 1;
    private static final int RESERVE_BYTES = 1 << 20;

    private final String crashFile;
    private final Runtime runtime = Runtime.getRuntime();

    // The last resort needs no heap at all.
    private final PrintStream stderr = new PrintStream(new FileOutputStream(FileDescriptor.err), false, US_ASCII);
    private final byte[] heapIsFull =
            "java.lang.OutOfMemoryError, with no heap left for a stack trace; raise -Xmx\n".getBytes(US_ASCII);

    /** Heap to report an OutOfMemoryError with. It is given up by the first exception. */
    private byte @Nullable [] reserve = new byte[RESERVE_BYTES];

    private RankAgent(String crashFile) {
        this.crashFile = crashFile;
    }

    /** The JVM option that starts this agent. */
    public static String option(Path agentJar, Path crashFile) {
        return "-javaagent:" + agentJar + "=" + ProcessHandle.current().pid() + "," + crashFile;
    }

    public static void premain(String argument) throws ClassNotFoundException {
        // Runtime.halt needs this class, which a full heap could not initialise.
        Class.forName("java.lang.Shutdown");
        int comma = argument.indexOf(',');
        RankAgent agent = new RankAgent(argument.substring(comma + 1));
        Thread.setDefaultUncaughtExceptionHandler(agent);
        // A program may replace the default handler, but an exception from main still has to end the rank.
        Thread.currentThread().setUncaughtExceptionHandler(agent);
        startDaemon("jmpi-launcher-watch", new LauncherWatch(Long.parseLong(argument.substring(0, comma))));
    }

    @Override
    public void uncaughtException(Thread thread, Throwable exception) {
        // The first exception is the cause. This also stops the loop if the program's handler chains back to ours.
        if (!releaseReserve()) {
            return;
        }
        try {
            record(thread, exception);
            startDaemon("jmpi-halt", new DelayedHalt());
            Thread.UncaughtExceptionHandler programsOwn = Thread.getDefaultUncaughtExceptionHandler();
            if (programsOwn != null) {
                programsOwn.uncaughtException(thread, exception);
            }
            System.out.flush();
            runtime.exit(EXIT_CODE);
        } finally {
            runtime.halt(EXIT_CODE);
        }
    }

    private synchronized boolean releaseReserve() {
        boolean wasReserved = reserve != null;
        reserve = null;
        return wasReserved;
    }

    @SuppressWarnings("CatchAndPrintStackTrace") // The rank's stderr is the only other way to the user.
    private void record(Thread thread, Throwable exception) {
        try {
            Crash.of(thread, exception).write(Path.of(crashFile));
        } catch (IOException e) {
            exception.printStackTrace();
        } catch (OutOfMemoryError e) {
            stderr.write(heapIsFull, 0, heapIsFull.length);
        }
    }

    private static void startDaemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }

    private static void pause() {
        try {
            Thread.sleep(GRACE);
        } catch (InterruptedException ignored) {
            // A program that interrupts all threads does not mean this one.
        }
    }

    private static final class DelayedHalt implements Runnable {
        @Override
        public void run() {
            pause();
            Runtime.getRuntime().halt(EXIT_CODE);
        }
    }

    /** Backs up the {@code Reaper}, which may have been killed too, or not have heard of this rank yet. */
    private static final class LauncherWatch implements Runnable {
        private final long launcherPid;

        LauncherWatch(long launcherPid) {
            this.launcherPid = launcherPid;
        }

        @Override
        public void run() {
            // ProcessHandle would take some 30 ms to load, just when the program has begun to run.
            File launcher = new File("/proc/" + launcherPid);
            do {
                pause();
            } while (launcher.exists());
            new DelayedHalt().run();
        }
    }
}
