package io.jmpi.launcher.base;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jmpi.sys.Native;
import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Runs in each launched JVM before its program. It ends the JVM on an uncaught exception, even if other threads would
 * keep it alive, and when the launcher is gone. It is an agent, not a wrapper round {@code main}, so that {@code java}
 * itself starts every form of program; it instruments nothing. It avoids lambdas, which are slow to link.
 */
public final class RankAgent implements Thread.UncaughtExceptionHandler {
    /** Every {@code java} takes options from this variable. */
    public static final String OPTIONS_VARIABLE = "JDK_JAVA_OPTIONS";

    /** This file appears beside the crash file before the launcher passes a TERM on. */
    private static final String GRACE_PERIOD_FILE = "grace-period";

    /** How long shutdown hooks may take after an exception. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final int EXIT_CODE = 1;
    private static final int RESERVE_BYTES = 1 << 20;

    private final String crashFile;
    private final File gracePeriodFile;
    private final Runtime runtime = Runtime.getRuntime();

    // The last resort needs no heap at all.
    private final PrintStream stderr = new PrintStream(new FileOutputStream(FileDescriptor.err), false, US_ASCII);
    private final byte[] heapIsFull =
            "java.lang.OutOfMemoryError, with no heap left for a stack trace; raise -Xmx\n".getBytes(US_ASCII);

    /** Heap to report an OutOfMemoryError with. It is given up by the first exception. */
    private byte @Nullable [] reserve = new byte[RESERVE_BYTES];

    private RankAgent(String crashFile) {
        this.crashFile = crashFile;
        this.gracePeriodFile = new File(new File(crashFile).getParent(), GRACE_PERIOD_FILE);
    }

    /** The JVM option that starts this agent. */
    public static String option(Path agentJar, Path crashFile) throws IOException {
        return "-javaagent:" + agentJar + "=" + ProcessHandle.current().pid() + "," + processNamespace() + ","
                + crashFile;
    }

    /** The argument file that holds the options of a JVM that a script starts. */
    public static Path optionsFile(Path crashFile) {
        return Path.of(crashFile + ".options");
    }

    /** What {@link #OPTIONS_VARIABLE} begins with, to name that file. */
    public static String optionsWord(Path crashFile) {
        return "\"@" + optionsFile(crashFile).toString().replace("\"", "\"'\"'\"") + "\"";
    }

    /** Tells the agents of a host's ranks to leave the end of their JVMs to the launcher. */
    public static void announceGracePeriod(Path scratch) {
        try {
            Files.write(scratch.resolve(GRACE_PERIOD_FILE), new byte[0]);
        } catch (IOException ignored) {
            // The job's files are gone, and so are its ranks.
        }
    }

    /**
     * Gives {@link #OPTIONS_VARIABLE} its own value back, since the JVMs that a rank starts are no ranks. It must run
     * before the first {@link System#getenv}, which makes a copy of the environment.
     */
    static void hideFromChildren(String argument) {
        String ours = optionsWord(Path.of(argument.split(",", 3)[2]));
        try (Arena arena = Arena.ofConfined()) {
            long name = Native.string(arena, OPTIONS_VARIABLE);
            long value = NativeLibrary.LIBC.callLong("getenv", name);
            String rest = value == 0
                    ? ""
                    : NativeMemory.getString(value).replace(ours, "").strip();
            int _ = rest.isEmpty()
                    ? NativeLibrary.LIBC.callInt("unsetenv", name)
                    : NativeLibrary.LIBC.callInt("setenv", name, Native.string(arena, rest), /* overwrite */ 1);
        }
    }

    private static String processNamespace() throws IOException {
        return Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
    }

    public static void premain(String argument) throws ClassNotFoundException {
        // Runtime.halt needs this class, which a full heap could not initialise.
        Class.forName("java.lang.Shutdown");
        String[] parts = argument.split(",", 3);
        RankAgent agent = new RankAgent(parts[2]);
        Thread.setDefaultUncaughtExceptionHandler(agent);
        // A program may replace the default handler, but an exception from main still has to end the rank.
        Thread.currentThread().setUncaughtExceptionHandler(agent);
        startDaemon("jmpi-launcher-watch", new LauncherWatch(parts[0], parts[1]));
    }

    @Override
    public void uncaughtException(Thread thread, Throwable exception) {
        if (isInGracePeriod()) {
            report(thread, exception);
            return;
        }
        // The first exception is the cause. This also stops the loop if the program's handler chains back to ours.
        if (!releaseReserve()) {
            return;
        }
        try {
            record(thread, exception);
            startDaemon("jmpi-halt", new DelayedHalt(this));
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

    private boolean isInGracePeriod() {
        try {
            return gracePeriodFile.exists();
        } catch (OutOfMemoryError heapIsFull) {
            return false;
        }
    }

    /** While other threads save the rank's state, an exception ends only its own. Peers are expected to go by then. */
    private static void report(Thread thread, Throwable exception) {
        Crash crash = Crash.of(thread, exception);
        if (!crash.blamesPeer()) {
            System.err.print(crash.trace());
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

    /** A peer that got its TERM a moment sooner can cause an exception just before this rank's grace period. */
    private static final class DelayedHalt implements Runnable {
        private final RankAgent agent;

        DelayedHalt(RankAgent agent) {
            this.agent = agent;
        }

        @Override
        public void run() {
            pause();
            if (!agent.isInGracePeriod()) {
                Runtime.getRuntime().halt(EXIT_CODE);
            }
        }
    }

    /** Backs up the {@code Reaper}, which may have been killed too, or not have heard of this rank yet. */
    private static final class LauncherWatch implements Runnable {
        private final String launcherPid;
        private final String launcherNamespace;

        LauncherWatch(String launcherPid, String launcherNamespace) {
            this.launcherPid = launcherPid;
            this.launcherNamespace = launcherNamespace;
        }

        @Override
        public void run() {
            // ProcessHandle would take some 30 ms to load, just when the program has begun to run.
            File launcher = new File("/proc/" + launcherPid);
            do {
                pause();
            } while (launcher.exists());
            if (couldSeeLauncher()) {
                pause();
                Runtime.getRuntime().halt(EXIT_CODE);
            }
        }

        /** A wrapper may have put the rank into a container. */
        private boolean couldSeeLauncher() {
            try {
                return processNamespace().equals(launcherNamespace);
            } catch (IOException noProc) {
                return false;
            }
        }
    }
}
