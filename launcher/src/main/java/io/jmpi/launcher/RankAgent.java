package io.jmpi.launcher;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs in each launched JVM before its program. It ends the JVM on an uncaught exception, even if other threads would
 * keep it alive, and when the launcher is gone. It is an agent, not a wrapper round {@code main}, so that {@code java}
 * itself starts every form of program; it instruments nothing. It avoids lambdas, which are slow to link.
 */
public final class RankAgent implements Thread.UncaughtExceptionHandler {
    /** How long shutdown hooks may take. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final int EXIT_CODE = 1;

    private final String crashFile;
    private final AtomicBoolean ending = new AtomicBoolean();

    private RankAgent(String crashFile) {
        this.crashFile = crashFile;
    }

    /** The JVM option that starts this agent. */
    static String option(Path agentJar, Path crashFile) {
        return "-javaagent:" + agentJar + "=" + ProcessHandle.current().pid() + "," + crashFile;
    }

    public static void premain(String argument) {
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
        if (ending.getAndSet(true)) {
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
            System.exit(EXIT_CODE);
        } finally {
            Runtime.getRuntime().halt(EXIT_CODE);
        }
    }

    @SuppressWarnings("CatchAndPrintStackTrace") // The rank's stderr is the only other way to the user.
    private void record(Thread thread, Throwable exception) {
        try {
            Crash.of(thread, exception).write(Path.of(crashFile));
        } catch (IOException | OutOfMemoryError e) {
            exception.printStackTrace();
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

    /** Backs up the {@link Janitor}, which may have been killed too, or not have heard of this rank yet. */
    private static final class LauncherWatch implements Runnable {
        private final long launcherPid;

        LauncherWatch(long launcherPid) {
            this.launcherPid = launcherPid;
        }

        @Override
        public void run() {
            pause();
            ProcessHandle launcher = ProcessHandle.of(launcherPid).orElse(null);
            while (launcher != null && launcher.isAlive()) {
                pause();
            }
            new DelayedHalt().run();
        }
    }
}
