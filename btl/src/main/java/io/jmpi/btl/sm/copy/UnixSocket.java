package io.jmpi.btl.sm.copy;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.jmpi.sys.Linux;
import io.jmpi.sys.Syscall;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A nonblocking Unix socket that keeps the boundaries of its messages. The JDK's sockets can neither pass descriptors
 * nor have abstract names, which need no file system that both ends share.
 *
 * <p>A method that cannot act yet says so in its result. Any other failure is a {@link SystemException}.
 */
final class UnixSocket {
    /** {@code O_NONBLOCK} and {@code O_CLOEXEC}. */
    private static final int FLAGS = 0x800 | 0x80000;

    private static final short AF_UNIX = 1;
    private static final int SOCK_SEQPACKET = 5;
    private static final int SOL_SOCKET = 1;
    private static final int SO_PEERCRED = 17;
    private static final int SCM_RIGHTS = 1;
    private static final int MSG_PEEK = 0x2;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;
    private static final int POLLIN = 1;
    private static final int EINTR = 4;
    private static final int EAGAIN = 11;
    private static final int ETOOMANYREFS = 109;

    /** The family, and the zero byte that makes a name abstract. */
    private static final int NAME_OFFSET = 3;

    // The layouts of struct msghdr and struct cmsghdr.
    private static final int MSG_IOV = 16;
    private static final int MSG_IOVLEN = 24;
    private static final int MSG_CONTROL = 32;
    private static final int MSG_CONTROLLEN = 40;
    private static final int MSGHDR_BYTES = 56;
    private static final int CMSG_LEVEL = 8;
    private static final int CMSG_TYPE = 12;
    private static final int CMSG_DATA = 16;

    private final int fd;
    private boolean closed;

    /** The process at the other end, with its ids as this process's namespaces number them. */
    record Credentials(int pid, int userId) {}

    private UnixSocket(int fd) {
        this.fd = fd;
    }

    static UnixSocket listen(String name) {
        UnixSocket socket = create();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = sockaddr(arena, name);
            Syscall.BIND.checked(socket.fd, address.address(), address.byteSize(), 0, 0, 0);
            // The kernel cuts this down to net.core.somaxconn.
            Syscall.LISTEN.checked(socket.fd, Integer.MAX_VALUE, 0, 0, 0, 0);
            return socket;
        } catch (RuntimeException | Error e) {
            socket.close();
            throw e;
        }
    }

    /** Connects without waiting for the listener to accept, or returns null if the listener's queue is full. */
    static @Nullable UnixSocket connect(String name) {
        UnixSocket socket = create();
        boolean connected = false;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = sockaddr(arena, name);
            connected = attempt(Syscall.CONNECT, socket.fd, address.address(), address.byteSize(), 0) >= 0;
            return connected ? socket : null;
        } finally {
            if (!connected) {
                socket.close();
            }
        }
    }

    /** Returns null if nobody is waiting. */
    @Nullable
    UnixSocket accept() {
        long accepted = attempt(Syscall.ACCEPT4, fd, 0, 0, FLAGS);
        return accepted < 0 ? null : new UnixSocket((int) accepted);
    }

    Credentials peer() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ucred = arena.allocate(JAVA_INT, 3);
            long length = arena.allocateFrom(JAVA_INT, (int) ucred.byteSize()).address();
            Syscall.GETSOCKOPT.checked(fd, SOL_SOCKET, SO_PEERCRED, ucred.address(), length, 0);
            return new Credentials(ucred.getAtIndex(JAVA_INT, 0), ucred.getAtIndex(JAVA_INT, 1));
        }
    }

    /** Returns false if it has to wait, as it does while too many of this user's descriptors are on their way. */
    boolean trySend(byte[] message, int... descriptors) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment control = control(arena, descriptors.length);
            if (descriptors.length > 0) {
                control.set(JAVA_LONG, 0, control.byteSize());
                control.set(JAVA_INT, CMSG_LEVEL, SOL_SOCKET);
                control.set(JAVA_INT, CMSG_TYPE, SCM_RIGHTS);
                MemorySegment.copy(descriptors, 0, control, JAVA_INT, CMSG_DATA, descriptors.length);
            }
            MemorySegment header = msghdr(arena, arena.allocateFrom(JAVA_BYTE, message), control);
            return attempt(Syscall.SENDMSG, fd, header.address(), MSG_NOSIGNAL, 0) >= 0;
        }
    }

    /**
     * Fills both arrays from the next message, which must have exactly their lengths, or returns false if none has
     * come.
     */
    boolean tryReceive(byte[] message, int... descriptors) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(message.length);
            MemorySegment control = control(arena, descriptors.length);
            long length =
                    attempt(Syscall.RECVMSG, fd, msghdr(arena, bytes, control).address(), MSG_CMSG_CLOEXEC, 0);
            if (length < 0) {
                return false;
            }
            int[] received = descriptorsIn(control);
            if (length != message.length || received.length != descriptors.length) {
                for (int descriptor : received) {
                    Linux.close(descriptor);
                }
                throw new SystemException(
                        length == 0 ? "the other end hung up" : "a message was incomplete; check ulimit -n");
            }
            MemorySegment.ofArray(message).copyFrom(bytes);
            System.arraycopy(received, 0, descriptors, 0, received.length);
            return true;
        }
    }

    /** The one method that waits: for a message, a connection or a hang-up. Returns false if the time has passed. */
    boolean awaitInput(long nanos) {
        long start = System.nanoTime();
        try (Arena arena = Arena.ofConfined()) {
            long pollfd = arena.allocateFrom(JAVA_INT, fd, POLLIN).address();
            long result;
            do {
                Duration left = Duration.ofNanos(Math.max(0, nanos - (System.nanoTime() - start)));
                MemorySegment timespec = arena.allocateFrom(JAVA_LONG, left.toSeconds(), left.toNanosPart());
                result = Syscall.PPOLL.attempt(pollfd, 1, timespec.address(), 0, 0, 0);
            } while (result == -EINTR);
            if (result < 0) {
                throw Syscall.PPOLL.failure((int) -result);
            }
            return result > 0;
        }
    }

    /** Whether the other end, which must have no more to send, has neither closed its socket nor exited. */
    boolean isConnected() {
        return !closed && Syscall.RECVFROM.call(fd, 0, 0, MSG_PEEK, 0, 0) != 0;
    }

    void close() {
        if (!closed) {
            closed = true;
            Linux.close(fd);
        }
    }

    private static UnixSocket create() {
        return new UnixSocket((int) Syscall.SOCKET.checked(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0, 0, 0, 0));
    }

    /** Returns a negative number if the call may succeed later. */
    private static long attempt(Syscall call, long a, long b, long c, long d) {
        long result = call.attempt(a, b, c, d, 0, 0);
        if (result < 0 && result != -EAGAIN && result != -ETOOMANYREFS) {
            throw call.failure((int) -result);
        }
        return result;
    }

    private static MemorySegment sockaddr(Arena arena, String name) {
        MemorySegment address = arena.allocate(NAME_OFFSET + name.length() + 1, Short.BYTES);
        address.set(JAVA_SHORT, 0, AF_UNIX);
        address.setString(NAME_OFFSET, name);
        return address.asSlice(0, NAME_OFFSET + name.length());
    }

    /** Room for exactly this many descriptors. The kernel closes any others that a message carries. */
    private static MemorySegment control(Arena arena, int descriptors) {
        return descriptors == 0
                ? MemorySegment.NULL
                : arena.allocate(CMSG_DATA + (long) descriptors * Integer.BYTES, Long.BYTES);
    }

    private static int[] descriptorsIn(MemorySegment control) {
        boolean hasAny = control.byteSize() > 0 && control.get(JAVA_INT, CMSG_TYPE) == SCM_RIGHTS;
        return hasAny
                ? control.asSlice(CMSG_DATA, control.get(JAVA_LONG, 0) - CMSG_DATA)
                        .toArray(JAVA_INT)
                : new int[0];
    }

    private static MemorySegment msghdr(Arena arena, MemorySegment bytes, MemorySegment control) {
        MemorySegment header = arena.allocate(MSGHDR_BYTES, Long.BYTES);
        header.set(
                JAVA_LONG,
                MSG_IOV,
                arena.allocateFrom(JAVA_LONG, bytes.address(), bytes.byteSize()).address());
        header.set(JAVA_LONG, MSG_IOVLEN, 1);
        header.set(JAVA_LONG, MSG_CONTROL, control.address());
        header.set(JAVA_LONG, MSG_CONTROLLEN, control.byteSize());
        return header;
    }
}
