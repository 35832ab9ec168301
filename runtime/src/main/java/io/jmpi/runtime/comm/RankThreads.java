package io.jmpi.runtime.comm;

import io.jmpi.runtime.diagnosis.CallSite;
import io.jmpi.runtime.diagnosis.JvmThreads;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Judges whether one of a rank's threads may still end the waits of the others, so that there is no deadlock. The
 * rank's own threads are its first and those that have called jmpi. Any thread that was made after the first may be
 * working for them. Thread-safe.
 */
public final class RankThreads {
    private static final int CALLER_SLOTS = 256;

    /** The threads that are in a long wait, of any rank in this JVM. */
    static final Set<Thread> WAITING = ConcurrentHashMap.newKeySet();

    private static final long SURVEY_LIFETIME_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** Shared, so that a JVM of many ranks does not list its threads once for each. */
    private static volatile @Nullable Survey latestSurvey;

    private final Thread first = Thread.currentThread();

    /**
     * Written without a lock, since every call writes it. A thread that loses its slot gets it back at its next call.
     */
    private final @Nullable Thread[] callers = new Thread[CALLER_SLOTS];

    private volatile boolean hasOtherCallers;

    /** What threads are doing. A later state is more likely to end a wait than an earlier one. */
    enum State {
        /** They wait until another thread or rank acts. */
        BLOCKED,
        /** One of them waits with a timeout, or outside jmpi for something that may yet happen. */
        BLOCKED_FOR_A_TIME,
        /** One of them computes, sleeps or does I/O. */
        BUSY;

        State or(State other) {
            return compareTo(other) >= 0 ? this : other;
        }
    }

    /**
     * The highest id of a thread of the program that is in each state, or 0.
     *
     * @param computing runs Java code
     * @param pausedNonDaemon sleeps, and keeps the JVM alive
     * @param paused sleeps or is in a native call, whether it is a daemon or not
     */
    private record Survey(long takenAt, long computing, long pausedNonDaemon, long paused) {}

    void recordCaller() {
        Thread caller = Thread.currentThread();
        int slot = (int) caller.threadId() & (CALLER_SLOTS - 1);
        if (!caller.equals(callers[slot])) {
            callers[slot] = caller;
            hasOtherCallers = true;
        }
    }

    /** Whether any thread but the first has called jmpi. */
    public boolean hasOtherCallers() {
        return hasOtherCallers;
    }

    /** The state of the threads other than {@code waiters}, which are in long waits of this rank. */
    State stateApartFrom(Set<Thread> waiters) {
        State state = waiters.contains(first) ? State.BLOCKED : stateOf(first);
        for (int slot = 0; slot < CALLER_SLOTS && state != State.BUSY; slot++) {
            Thread caller = callers[slot];
            if (caller != null && !waiters.contains(caller)) {
                state = state.or(stateOf(caller));
            }
        }
        return state == State.BUSY || hasBusyHelper(waiters.contains(first)) ? State.BUSY : state;
    }

    /**
     * A daemon that sleeps is usually a timer, and does no work for the rank. It counts only in a rank whose threads
     * are all daemons, and only while the first thread waits outside jmpi, perhaps for that very thread.
     */
    private boolean hasBusyHelper(boolean firstWaitsInJmpi) {
        Survey survey = latestSurvey;
        if (survey == null || System.nanoTime() - survey.takenAt > SURVEY_LIFETIME_NANOS) {
            survey = survey();
            latestSurvey = survey;
        }
        long paused = first.isDaemon() && !firstWaitsInJmpi ? survey.paused : survey.pausedNonDaemon;
        return Math.max(survey.computing, paused) > first.threadId();
    }

    private static Survey survey() {
        long computing = 0;
        long pausedNonDaemon = 0;
        long paused = 0;
        for (Thread thread : JvmThreads.all()) {
            Thread.State state = thread.getState();
            boolean running = state == Thread.State.RUNNABLE;
            if ((!running && state != Thread.State.TIMED_WAITING)
                    || WAITING.contains(thread)
                    || !JvmThreads.isProgram(thread)) {
                continue;
            }
            StackTraceElement[] stack = thread.getStackTrace();
            if (running && stack.length > 0 && !stack[0].isNativeMethod()) {
                computing = Math.max(computing, thread.threadId());
            } else if (stack.length > 0
                    && (running ? !stack[0].getMethodName().startsWith("accept") : isAsleep(stack))) {
                paused = Math.max(paused, thread.threadId());
                if (!running && !thread.isDaemon()) {
                    pausedNonDaemon = Math.max(pausedNonDaemon, thread.threadId());
                }
            }
        }
        return new Survey(System.nanoTime(), computing, pausedNonDaemon, paused);
    }

    private static State stateOf(Thread thread) {
        if (WAITING.contains(thread)) {
            // It waits in another job, which may be making progress.
            return State.BUSY;
        }
        return switch (thread.getState()) {
            case NEW, RUNNABLE -> State.BUSY;
            case TERMINATED -> State.BLOCKED;
            // What it waits for may be a virtual thread or a scheduled task, which cannot be listed.
            case WAITING, BLOCKED -> awaitsProcess(thread.getStackTrace()) ? State.BUSY : State.BLOCKED_FOR_A_TIME;
            case TIMED_WAITING -> stateInTimedWait(thread.getStackTrace());
        };
    }

    private static boolean awaitsProcess(StackTraceElement[] stack) {
        return Arrays.stream(stack).anyMatch(frame -> frame.getClassName().equals("java.lang.ProcessImpl"));
    }

    /** An idle pool and a gradient synchronizer wait in timed steps, though the program has given no timeout. */
    private static State stateInTimedWait(StackTraceElement[] stack) {
        if (isAsleep(stack)) {
            return State.BUSY;
        }
        boolean programsOwn = Arrays.stream(stack)
                .filter(frame -> !CallSite.isJdk(frame))
                .findFirst()
                .filter(frame -> !frame.getClassName().startsWith("io.jmpi.train."))
                .isPresent();
        return programsOwn ? State.BLOCKED_FOR_A_TIME : State.BLOCKED;
    }

    /** Whether a thread in a timed wait only lets time pass, and does not wait for a lock, a queue or a thread. */
    private static boolean isAsleep(StackTraceElement[] stack) {
        StackTraceElement called = null;
        for (int depth = 0; depth < stack.length && CallSite.isJdk(stack[depth]); depth++) {
            called = stack[depth];
        }
        return called != null
                && (called.getMethodName().equals("sleep")
                        || called.getClassName().endsWith(".LockSupport"));
    }
}
