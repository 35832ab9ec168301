package io.jmpi.btl.tcp;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.btl.Doorbell;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Syscall;
import io.jmpi.sys.SystemException;
import io.jmpi.sys.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Rings the rank's doorbell when a socket becomes ready, since no thread can sleep on a futex and on sockets at once.
 * It watches the sockets only while some thread sleeps, so it costs a busy rank nothing.
 */
final class EpollWaker extends Thread {
    private static final int EFD_CLOEXEC = 0x80000;
    private static final int POLLIN = 0x1;

    private static final int POLLFDS_BYTES = 16;

    /** Two of {@code struct pollfd}, and the number that {@link #tryStop} writes, so that neither use allocates. */
    private final MemorySegment arguments = Arena.ofAuto().allocate(POLLFDS_BYTES + Long.BYTES, Long.BYTES);

    private final Object ringLock = new Object();
    private final int stopEvent;
    private final Doorbell doorbell;
    private volatile boolean wanted;
    private volatile boolean stopped;
    private volatile @Nullable Throwable failure;
    private boolean closed;

    EpollWaker(String name, Poller poller, Doorbell doorbell) {
        super(null, null, name, 0, false);
        this.doorbell = doorbell;
        setDaemon(true);
        stopEvent = (int) Syscall.EVENTFD2.checked(0, EFD_CLOEXEC, 0, 0, 0, 0);
        // The events of a pollfd are a short, which an int covers on a little-endian machine.
        arguments.copyFrom(MemorySegment.ofArray(new int[] {poller.fd(), POLLIN, stopEvent, POLLIN}));
        arguments.set(JAVA_LONG, POLLFDS_BYTES, 1);
    }

    /** Asks for one ring. The caller must have armed the bell. */
    void watch() {
        if (!wanted) {
            wanted = true;
            LockSupport.unpark(this);
        }
    }

    /** Throws if the thread has died, so that its rank fails with the cause. */
    void checkAlive() {
        Throwable cause = failure;
        if (cause != null) {
            throw new SystemException("the thread " + getName() + " died of " + cause, cause);
        }
    }

    @Override
    public void run() {
        try {
            while (!stopped) {
                if (wanted) {
                    Syscall.PPOLL.call(arguments.address(), 2, /* no time limit */ 0, 0, 0, 0);
                    // In this order, so that a thread which saw the flag still set is woken by this ring.
                    wanted = false;
                    ring();
                } else {
                    // A stray interrupt would turn the pause into a spin.
                    var _ = Thread.interrupted();
                    LockSupport.park(this);
                }
            }
        } catch (Throwable thrown) {
            // Every sleep on the doorbell has a time limit, so the next poll comes soon and finds this.
            failure = thrown;
        }
    }

    /** Asks the thread to end, and returns whether it has. Even if this throws, the doorbell is not touched again. */
    boolean tryStop() {
        synchronized (ringLock) {
            stopped = true;
        }
        if (isAlive()) {
            Syscall.WRITE.call(stopEvent, arguments.address() + POLLFDS_BYTES, Long.BYTES, 0, 0, 0);
            LockSupport.unpark(this);
        }
        return !isAlive();
    }

    /** Waits for the thread only if {@link #tryStop} has not yet returned true. */
    void close() {
        if (!tryStop()) {
            Threads.joinUninterruptibly(this);
        }
        if (!closed) {
            closed = true;
            Linux.close(stopEvent);
        }
    }

    private void ring() {
        synchronized (ringLock) {
            if (!stopped) {
                doorbell.ring();
            }
        }
    }
}
