package io.jmpi.runtime.diagnosis;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the platform threads of this JVM were doing at one moment, as far as their stacks tell. */
public final class JvmThreads {
    private final List<Sample> samples = new ArrayList<>();

    private record Sample(Thread thread, List<StackTraceElement> stack) {
        boolean isIn(String className, String method) {
            return stack.stream()
                    .anyMatch(frame -> frame.getClassName().equals(className)
                            && frame.getMethodName().equals(method));
        }

        /** Whether it belongs to a pool or a timer, and has no task to run now. */
        boolean isBetweenTasks() {
            return isIn("java.util.concurrent.ThreadPoolExecutor", "getTask")
                    || isIn("java.util.concurrent.ForkJoinPool", "awaitWork")
                    || (isIn("java.util.TimerThread", "mainLoop")
                            && stack.stream().allMatch(CallSite::isJdk));
        }

        /** Whether it is between tasks, but has one that is due later. */
        boolean hasScheduledTask() {
            return thread.getState() == Thread.State.TIMED_WAITING
                    && (isIn("java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", "take")
                            || isIn("java.util.TimerThread", "mainLoop"));
        }

        boolean hasDelayedTask() {
            return thread.getName().endsWith("-delayScheduler") && thread.getState() != Thread.State.WAITING;
        }

        /** Whether it keeps an RMI object exported, or waits for the events of asynchronous channels. */
        boolean servesOutside() {
            return thread.getName().equals("RMI Reaper") || isIn("sun.nio.ch.EPollPort$EventHandlerTask", "run");
        }

        boolean isWorking() {
            return !stack.isEmpty() && !isBetweenTasks() && !isExiting() && isProgram(thread);
        }

        boolean isExiting() {
            return isIn("java.lang.Shutdown", "exit") || isIn("java.lang.Shutdown", "shutdown");
        }
    }

    /** Takes the samples, which stops the JVM for a moment. */
    public JvmThreads() {
        Thread.getAllStackTraces().forEach((thread, stack) -> samples.add(new Sample(thread, List.of(stack))));
    }

    /** The live platform threads. Listing them does not stop the JVM. */
    public static List<Thread> all() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] threads = new Thread[2 * root.activeCount() + 1];
        return List.of(Arrays.copyOf(threads, root.enumerate(threads)));
    }

    /** The thread that runs the program's {@code main} method, or null if that has ended. */
    public static @Nullable Thread main() {
        for (Thread thread : all()) {
            if (!thread.isDaemon() && thread.getName().equals("main")) {
                return thread;
            }
        }
        return null;
    }

    /** Whether a thread runs the program's code, and is not a service of the JVM's or of jmpi's. */
    public static boolean isProgram(Thread thread) {
        ThreadGroup group = thread.getThreadGroup();
        return group != null
                && group.getParent() != null
                && !group.getName().equals("InnocuousThreadGroup")
                && !group.getName().equals("CarrierThreads")
                && !isOwn(thread);
    }

    /** Whether a thread belongs to a pool or a timer, and has no task to run now. */
    public static boolean isBetweenTasks(Thread thread) {
        return new Sample(thread, List.of(thread.getStackTrace())).isBetweenTasks();
    }

    /** Whether the JVM is shutting down because of INT, TERM or HUP. */
    public static boolean isExitingOnSignal() {
        return all().stream().anyMatch(thread -> thread.getName().matches("SIG(INT|TERM|HUP) handler"));
    }

    /** Whether the JVM is running its shutdown hooks. */
    public boolean isExiting() {
        return any(Sample::isExiting);
    }

    /** Whether a thread has called {@code System.exit}. */
    public boolean hasCalledExit() {
        return any(sample -> sample.isIn("java.lang.Shutdown", "exit"));
    }

    public boolean isClosingMpi() {
        return any(sample -> sample.isIn("io.jmpi.Mpi", "close"));
    }

    /** Whether a thread that keeps the JVM alive is in the middle of the program's code, even if asleep there. */
    public boolean hasWorkingNonDaemon() {
        return any(sample -> !sample.thread.isDaemon() && sample.isWorking());
    }

    /** Whether a thread of the program is running, or is in a native call. */
    public boolean hasRunningThread() {
        return any(sample -> sample.isWorking() && sample.thread.getState() == Thread.State.RUNNABLE);
    }

    /**
     * Whether only idle pools and timers are left, so that none of the program's code will ever run again. Virtual
     * threads cannot be listed, so this is never true of a JVM that has used one.
     */
    public boolean isFinished() {
        return !expectsTask()
                && !any(sample -> sample.isWorking() || sample.thread.getName().equals("VirtualThread-unblocker"));
    }

    /** Whether a timer, a child process's exit or an outside request may yet start some of the program's code. */
    public boolean expectsTask() {
        return any(sample -> (sample.hasScheduledTask() && isProgram(sample.thread))
                || sample.hasDelayedTask()
                || sample.servesOutside()
                || sample.isIn("java.lang.ProcessHandleImpl", "waitForProcessExit0"));
    }

    /** Of jmpi's threads only the shutdown hooks are not daemons, and a program may choose such a name too. */
    private static boolean isOwn(Thread thread) {
        return thread.getName().startsWith("jmpi-")
                && (thread.isDaemon()
                        || Arrays.stream(thread.getStackTrace())
                                .allMatch(frame -> CallSite.isJdk(frame)
                                        || frame.getClassName().startsWith("io.jmpi.runtime.")));
    }

    private boolean any(Predicate<Sample> condition) {
        return samples.stream().anyMatch(condition);
    }
}
