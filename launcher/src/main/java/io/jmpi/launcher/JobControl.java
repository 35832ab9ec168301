package io.jmpi.launcher;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.JobSignal;
import io.jmpi.launcher.base.Signals;
import io.jmpi.launcher.node.Node;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the launcher does on each signal: end the job, grant a grace period, suspend the job, or pass the signal on. */
final class JobControl {
    private static final Map<String, Integer> EXIT_CODES = Map.of("HUP", 129, "INT", 130, "TERM", 143);

    /** After a signal, how long we wait for a hang report and for the reader of our output. */
    private static final Duration EXIT_LIMIT = Duration.ofSeconds(7);

    /** Tools such as {@code timeout} send one signal twice: to the process, and to its group. */
    private static final Duration ECHO = Duration.ofMillis(200);

    /** A host that is out of reach must not keep a signal from the others. */
    private static final Duration SEND_LIMIT = Duration.ofSeconds(1);

    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration NOTICE_DELAY = Duration.ofSeconds(5);

    private final List<Node> nodes;
    private final JobMonitor monitor;
    private final Duration gracePeriod;
    private final Set<JobSignal> forwarded;
    private final Consumer<String> notices;
    private final CountDownLatch firstSignal = new CountDownLatch(1);
    private final CountDownLatch secondSignal = new CountDownLatch(1);
    private final CountDownLatch finished = new CountDownLatch(1);
    private final Object suspension = new Object();

    private volatile Runnable hangReporter = () -> {};

    /** The first signal that was to end the job, here or on another host. */
    private volatile @Nullable String ending;

    // Guarded by this.
    private @Nullable String firstOwnSignal;
    private long firstOwnSignalNanos;

    /** {@code nodes} may grow meanwhile. */
    JobControl(
            List<Node> nodes,
            JobMonitor monitor,
            Duration gracePeriod,
            Set<JobSignal> forwarded,
            Consumer<String> notices) {
        this.nodes = nodes;
        this.monitor = monitor;
        this.gracePeriod = gracePeriod;
        this.forwarded = forwarded;
        this.notices = notices;
    }

    /** Comes before the ranks start, which would otherwise ignore what the launcher's script has set to be ignored. */
    void listen() {
        Signals.handle(this::onSignal, "USR1", "USR2", "TSTP", "CONT", "TERM", "INT", "HUP");
    }

    /** Says what USR1 does unless it is forwarded. */
    void reportHangsBy(Runnable reporter) {
        hangReporter = reporter;
    }

    /** Another host has got TERM. A scheduler sends it to the launcher too, which then is no second signal. */
    void preempted() {
        beginToEnd("TERM");
    }

    /** Whether a signal is ending the job, or comes within a moment. */
    boolean awaitSignal() throws InterruptedException {
        return firstSignal.await(Node.OWN_TERM_LIMIT.toMillis(), MILLISECONDS);
    }

    /** After TERM, passes it on and waits until the ranks have exited, their time is up, or a second signal comes. */
    void grantGracePeriod(Runnable meanwhile) throws InterruptedException {
        boolean granted = "TERM".equals(ending) && gracePeriod.isPositive() && secondSignal.getCount() > 0;
        long start = System.nanoTime();
        if (granted) {
            send(JobSignal.TERM);
        } else {
            nodes.forEach(Node::end);
        }
        meanwhile.run();
        boolean noticed = false;
        while (granted && nodes.stream().anyMatch(Node::hasRanks)) {
            Duration waited = Duration.ofNanos(System.nanoTime() - start);
            if (waited.compareTo(gracePeriod) > 0) {
                send(JobSignal.KILL);
                notices.accept("the grace period of " + JobResult.seconds(gracePeriod)
                        + " s is over; --grace-period makes it longer");
                return;
            }
            if (!noticed && waited.compareTo(NOTICE_DELAY) > 0) {
                noticed = true;
                notices.accept("the ranks have " + JobResult.seconds(gracePeriod)
                        + " s after TERM to save their state; a second signal ends them now");
            }
            if (secondSignal.await(POLL.toMillis(), MILLISECONDS)) {
                return;
            }
        }
    }

    /** Called when the job is over. After a signal it exits, so that a command runs no further job. */
    void finish() {
        finished.countDown();
        String signal = ending;
        if (signal != null) {
            exit(signal);
        }
    }

    private void onSignal(String name) {
        try {
            switch (name) {
                case "USR1", "USR2" -> onUserSignal(JobSignal.valueOf(name));
                case "TSTP" -> suspend();
                case "CONT" -> resume();
                default -> onEndingSignal(name);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void onUserSignal(JobSignal signal) throws InterruptedException {
        if (forwarded.contains(signal)) {
            send(signal);
        } else if (signal == JobSignal.USR1) {
            hangReporter.run();
        } else {
            notices.accept("ignoring USR2; --forward-signals USR2 would pass it on to the ranks");
        }
    }

    /** The launcher exits in the end even if nobody reads its output. */
    private void onEndingSignal(String name) throws InterruptedException {
        boolean isSecond = isSecond(name);
        beginToEnd(name);
        if (isSecond) {
            secondSignal.countDown();
            send(JobSignal.KILL);
        }
        String first = Objects.requireNonNull(ending);
        Duration limit = first.equals("TERM") && !isSecond ? EXIT_LIMIT.plus(gracePeriod) : EXIT_LIMIT;
        boolean _ = finished.await(limit.toMillis(), MILLISECONDS);
        exit(first);
    }

    /** A terminal that closes during the grace period sends HUP, which is nobody's wish to cut it short. */
    private synchronized boolean isSecond(String name) {
        if (firstOwnSignal == null) {
            firstOwnSignal = name;
            firstOwnSignalNanos = System.nanoTime();
            return ending != null && name.equals("INT");
        }
        boolean isEcho = name.equals(firstOwnSignal) && System.nanoTime() - firstOwnSignalNanos < ECHO.toNanos();
        return !isEcho && !name.equals("HUP");
    }

    private synchronized void beginToEnd(String name) {
        if (ending == null) {
            ending = name;
            firstSignal.countDown();
            monitor.decide(JobResult.SIGNALLED);
        }
    }

    private static void exit(String signal) {
        System.exit(EXIT_CODES.getOrDefault(signal, 1));
    }

    /** The ranks get STOP, because the kernel discards TSTP for a process group that no shell controls. */
    private void suspend() throws InterruptedException {
        synchronized (suspension) {
            send(JobSignal.STOP);
            try {
                new ProcessBuilder("/bin/sh", "-c", "kill -s STOP $PPID")
                        .start()
                        .waitFor();
            } catch (IOException e) {
                send(JobSignal.CONT);
                notices.accept("cannot suspend the job (" + e.getMessage() + ")");
            }
        }
    }

    private void resume() throws InterruptedException {
        synchronized (suspension) {
            send(JobSignal.CONT);
        }
    }

    private void send(JobSignal signal) throws InterruptedException {
        List<Thread> senders = nodes.stream()
                .map(node -> Daemons.start("signal", () -> node.signal(signal)))
                .toList();
        long start = System.nanoTime();
        for (Thread sender : senders) {
            sender.join(SEND_LIMIT.minusNanos(System.nanoTime() - start));
        }
    }
}
