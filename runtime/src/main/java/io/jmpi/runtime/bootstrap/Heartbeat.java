package io.jmpi.runtime.bootstrap;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The thread that tells a coordinator that its rank lives, and hangs up on one that has stopped answering. It takes no
 * lock of the engine's, so only a pause of the whole JVM silences it. Thread-safe.
 */
final class Heartbeat implements Runnable {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(1);

    private final Vigil vigil;
    private final Uplink uplink;
    private final Dialer connection;
    private final Thread thread;
    private final CountDownLatch stopped = new CountDownLatch(1);

    private volatile boolean expectsAnswers;
    private volatile boolean deaf;
    private volatile @Nullable String silence;

    /** With a {@code limit} of zero it never beats, and the coordinator never misses it. */
    Heartbeat(String threadName, Duration limit, Uplink uplink, Dialer connection) {
        this.vigil = new Vigil(limit);
        this.uplink = uplink;
        this.connection = connection;
        this.thread = Thread.ofPlatform().name(threadName).daemon().unstarted(this);
    }

    synchronized void start(boolean watchCoordinator) {
        expectsAnswers = watchCoordinator;
        if (!vigil.limit().isZero() && stopped.getCount() > 0) {
            uplink.send(new Report.Beat(vigil.limit()));
            thread.start();
        }
    }

    void stop() {
        synchronized (this) {
            stopped.countDown();
        }
        Threads.joinUninterruptibly(thread, STOP_LIMIT);
    }

    void heard() {
        vigil.heard();
    }

    /** While nobody reads the connection, silence says nothing about the coordinator. */
    void setDeaf(boolean nobodyReads) {
        deaf = nobodyReads;
    }

    /** Why it has hung up, or null. */
    @Nullable
    String silence() {
        return silence;
    }

    @Override
    public void run() {
        while (awaitTick()) {
            if (expectsAnswers && !deaf && !vigil.tick()) {
                silence = vigil.describeSilence();
                connection.close();
                return;
            }
            uplink.send(new Report.Beat(vigil.limit()));
        }
    }

    private boolean awaitTick() {
        while (true) {
            try {
                return !stopped.await(vigil.period().toNanos(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException ignored) {
                // A program that interrupts all its threads does not mean to be taken for dead.
            }
        }
    }
}
