package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.HeartbeatTimeout;
import io.jmpi.runtime.bootstrap.protocol.MessageCodec;
import io.jmpi.sys.Threads;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that sends a rank's heartbeats, and closes the connection if the coordinator stops answering. It takes no
 * lock of the engine's and allocates nothing for a beat, so only a pause of the whole JVM silences it. Thread-safe.
 */
final class Heartbeat implements Runnable {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(1);

    private final HeartbeatTimeout timeout;
    private final long periodNanos;
    private final byte[] beat;
    private final SocketConnection connection;
    private final CoordinatorConnector connector;
    private final Thread thread;
    private volatile boolean stopped;
    private volatile boolean expectsAnswers;
    private volatile boolean readerBusy;
    private volatile @Nullable String silence;

    /** With a {@code limit} of zero it never beats, and the coordinator expects no beats. */
    Heartbeat(String threadName, Duration limit, SocketConnection connection, CoordinatorConnector connector) {
        this.timeout = new HeartbeatTimeout(limit);
        this.periodNanos = timeout.period().toNanos();
        this.beat = MessageCodec.encode(new ClientMessage.Beat(limit));
        this.connection = connection;
        this.connector = connector;
        this.thread = Thread.ofPlatform().name(threadName).daemon().unstarted(this);
    }

    synchronized void start(boolean watchCoordinator) {
        expectsAnswers = watchCoordinator;
        if (periodNanos > 0 && !stopped) {
            connection.write(beat);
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
        timeout.heard();
    }

    /** While nobody reads the connection, silence says nothing about the coordinator. */
    void setReaderBusy(boolean busy) {
        readerBusy = busy;
    }

    /** Why this thread has closed the connection, or null. */
    @Nullable
    String silence() {
        return silence;
    }

    @Override
    public void run() {
        try {
            while (awaitTick() && isAnswered()) {
                connection.write(beat);
            }
        } catch (RuntimeException | Error e) {
            connection.fail(e);
        }
    }

    private boolean isAnswered() {
        if (!expectsAnswers || readerBusy || timeout.tick()) {
            return true;
        }
        silence = timeout.describeSilence();
        connector.close();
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
