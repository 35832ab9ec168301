package io.jmpi.btl.tcp;

import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An epoll set: finds the sockets that are ready with one system call, however many there are. */
final class Poller {
    static final int READABLE = 0x1;
    static final int WRITABLE = 0x4;

    /** {@code EPOLLERR} and {@code EPOLLHUP}, which are reported without being asked for. */
    static final int ENDED = 0x8 | 0x10;

    private static final int BATCH = 64;
    private static final int EPOLL_CLOEXEC = 0x80000;
    private static final int ADD = 1;
    private static final int DELETE = 2;
    private static final int MODIFY = 3;

    /** An {@code epoll_event} is its events and then our data, the descriptor. Only on x86 is it packed. */
    private static final int DATA_OFFSET = Syscall.isX86() ? 4 : 8;

    private static final int EVENT_BYTES = DATA_OFFSET + Long.BYTES;

    /** Handles the events of one socket. It may watch or close any socket, but must not poll. */
    interface Handler {
        void onReady(int events);
    }

    /** The events of a batch, and after them the one for a request. */
    private final MemorySegment events = Arena.ofAuto().allocate((BATCH + 1L) * EVENT_BYTES, Long.BYTES);

    private final int fd = (int) Syscall.EPOLL_CREATE1.checked(EPOLL_CLOEXEC, 0, 0, 0, 0, 0);
    private @Nullable Handler[] handlers = {};
    private boolean closed;

    /** Readable whenever {@link #poll} would find something. */
    int fd() {
        return fd;
    }

    /** Says what to report of a socket from now on, and to whom. */
    void watch(TcpSocket socket, int wanted, Handler handler) {
        if (socket.fd() >= handlers.length) {
            handlers = Arrays.copyOf(handlers, 2 * socket.fd() + 1);
        }
        control(handlers[socket.fd()] == null ? ADD : MODIFY, socket, wanted);
        handlers[socket.fd()] = handler;
    }

    /** Closes a socket, whether or not it is watched. */
    void close(TcpSocket socket) {
        if (socket.fd() < handlers.length && handlers[socket.fd()] != null) {
            handlers[socket.fd()] = null;
            // Closing would leave it in the set while a child that is being started still holds a copy.
            control(DELETE, socket, 0);
            // A socket that is opened later in this batch may get the same descriptor, and must not get its events.
            for (int i = 0; i < BATCH; i++) {
                if (NativeMemory.getInt(event(i) + DATA_OFFSET) == socket.fd()) {
                    NativeMemory.putInt(event(i), 0);
                }
            }
        }
        socket.close();
    }

    /** Serves a batch of ready sockets, and returns how many there were. */
    int poll() {
        int count = (int) Math.max(0, Syscall.EPOLL_PWAIT.call(fd, event(0), BATCH, /* timeout */ 0, 0, 0));
        for (int i = 0; i < count; i++) {
            int ready = NativeMemory.getInt(event(i));
            Handler handler = handlers[NativeMemory.getInt(event(i) + DATA_OFFSET)];
            if (ready != 0 && handler != null) {
                handler.onReady(ready);
            }
        }
        return count;
    }

    void close() {
        if (!closed) {
            closed = true;
            Linux.close(fd);
        }
    }

    private void control(int operation, TcpSocket socket, int wanted) {
        long request = event(BATCH);
        NativeMemory.putInt(request, wanted);
        NativeMemory.putInt(request + DATA_OFFSET, socket.fd());
        if (Syscall.EPOLL_CTL.call(fd, operation, socket.fd(), request, 0, 0) < 0) {
            // Repeated to get errno. The first try must not allocate, since a full socket leads here.
            Syscall.EPOLL_CTL.checked(fd, operation, socket.fd(), request, 0, 0);
        }
    }

    private long event(int index) {
        return events.address() + (long) index * EVENT_BYTES;
    }
}
