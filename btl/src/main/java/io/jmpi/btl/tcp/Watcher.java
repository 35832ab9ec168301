package io.jmpi.btl.tcp;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.btl.Syscall;
import io.jmpi.btl.sm.Doorbell;
import java.lang.foreign.Arena;
import java.util.concurrent.locks.LockSupport;

/**
 * Rings the rank's doorbell when a socket becomes ready, since no thread can sleep on a futex and on sockets at once.
 * It looks at the sockets only while someone sleeps, so it costs a busy rank nothing.
 */
final class Watcher extends Thread {
    private static final int EFD_CLOEXEC = 0x80000;
    private static final int POLLIN = 0x1;

    private final int sockets;
    private final int dismissal = (int) Syscall.EVENTFD2.checked(0, EFD_CLOEXEC, 0, 0, 0, 0);
    private final Doorbell doorbell;
    private volatile boolean wanted;
    private volatile boolean dismissed;

    Watcher(String name, Poller poller, Doorbell doorbell) {
        super(null, null, name, 0, false);
        this.sockets = poller.fd();
        this.doorbell = doorbell;
        setDaemon(true);
    }

    /** Asks for one ring. The caller must have armed the bell. */
    void watch() {
        if (!wanted) {
            wanted = true;
            LockSupport.unpark(this);
        }
    }

    @Override
    public void run() {
        try (Arena arena = Arena.ofConfined()) {
            // Two of struct pollfd, on a little-endian machine.
            long fds = arena.allocateFrom(JAVA_INT, sockets, POLLIN, dismissal, POLLIN)
                    .address();
            while (!dismissed) {
                if (wanted) {
                    Syscall.PPOLL.call(fds, 2, /* no time limit */ 0, 0, 0, 0);
                    // In this order, a thread that found its wish still standing is woken by this ring.
                    wanted = false;
                    doorbell.ring();
                } else {
                    // A stray interrupt would turn the pause into a spin.
                    var _ = Thread.interrupted();
                    LockSupport.park(this);
                }
            }
        }
    }

    /** Ends the thread and waits for that. */
    void dismiss() {
        dismissed = true;
        try (Arena arena = Arena.ofConfined()) {
            Syscall.WRITE.checked(dismissal, arena.allocateFrom(JAVA_LONG, 1).address(), Long.BYTES, 0, 0, 0);
        }
        LockSupport.unpark(this);
        boolean interrupted = false;
        while (isAlive()) {
            try {
                join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        Syscall.CLOSE.call(dismissal, 0, 0, 0, 0, 0);
    }
}
