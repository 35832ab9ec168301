package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.HeartbeatTimeout;
import io.jmpi.runtime.bootstrap.protocol.MessageCodec;
import io.jmpi.sys.Threads;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that tells a coordinator that its rank lives, and hangs up on one that has stopped answering. It takes no
 * lock of the engine's and allocates nothing for a beat, so only a pause of the whole JVM silences it. Thread-safe.
 */
final class Heartbeat implements Runnable {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(1);

    private final HeartbeatTimeout vigil;
    private final long periodNanos;
    private final byte[] beat;
    private final SocketConnection uplink;
    private final CoordinatorConnector connection;
    private final Thread thread;
    private volatile boolean stopped;
    private volatile boolean expectsAnswers;
    private volatile boolean deaf;
    private volatile @Nullable String silence;

    /** With a {@code limit} of zero it never beats, and the coordinator never misses it. */
    Heartbeat(String threadName, Duration limit, SocketConnection uplink, CoordinatorConnector connection) {
        this.vigil = new HeartbeatTimeout(limit);
        this.periodNanos = vigil.period().toNanos();
        this.beat = MessageCodec.encode(new ClientMessage.Beat(limit));
        this.uplink = uplink;
        this.connection = connection;
        this.thread = Thread.ofPlatform().name(threadName).daemon().unstarted(this);
    }

    synchronized void start(boolean watchCoordinator) {
        expectsAnswers = watchCoordinator;
        if (!vigil.limit().isZero() && !stopped) {
            uplink.write(beat);
            thread.start();
        }
    }

    void stop() {
        synchronized (this) {
            stopped = true;
        }
        LockSupport.unpark(thread);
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
        try {
            while (awaitTick() && isAnswered()) {
                uplink.write(beat);
            }
        } catch (RuntimeException | Error e) {
            uplink.fail(e);
        }
    }

    private boolean isAnswered() {
        if (!expectsAnswers || deaf || vigil.tick()) {
            return true;
        }
        silence = vigil.describeSilence();
        connection.close();
        return false;
    }

    /** Parks by hand, because the JDK's latches and locks ignore their timeouts while the heap is full. */
    private boolean awaitTick() {
        long start = System.nanoTime();
        for (long left = periodNanos; left > 0 && !stopped; left = periodNanos - (System.nanoTime() - start)) {
            // A program that interrupts all its threads does not mean to be taken for dead.
            var _ = Thread.interrupted();
            LockSupport.parkNanos(left);
        }
        return !stopped;
    }
}
