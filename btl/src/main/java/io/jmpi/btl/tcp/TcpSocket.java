package io.jmpi.btl.tcp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jmpi.sys.CallArgs;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Syscall;
import io.jmpi.sys.SystemException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A nonblocking socket. The JDK's will not do: they lack {@code TCP_USER_TIMEOUT}, without which a cut link takes a
 * quarter of an hour to show, and their selector allocates.
 */
record TcpSocket(int fd) {
    /** {@code O_NONBLOCK} and {@code O_CLOEXEC}. */
    private static final int FLAGS = 0x800 | 0x80000;

    private static final short AF_INET = 2;
    private static final short AF_INET6 = 10;
    private static final int SOCK_STREAM = 1;
    private static final int SOL_SOCKET = 1;
    private static final int SO_ERROR = 4;
    private static final int SO_KEEPALIVE = 9;
    private static final int SOL_TCP = 6;
    private static final int TCP_NODELAY = 1;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_KEEPINTVL = 5;
    private static final int TCP_USER_TIMEOUT = 18;
    private static final int MAX_KEEPALIVE_SECONDS = 32_767;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int SOCKADDR_BYTES = 28;
    private static final int PORT_OFFSET = 2;

    private static final int EAGAIN = 11;
    private static final int ECONNABORTED = 103;
    private static final int EINPROGRESS = 115;

    /** Listens on a free port. The sockets that this accepts inherit its options. */
    static TcpSocket listen(InetAddress address, Duration silenceLimit) {
        TcpSocket socket = create(address);
        try (Arena arena = Arena.ofConfined()) {
            socket.configure(silenceLimit);
            Syscall.BIND.checked(socket.fd, sockaddr(arena, address, 0), SOCKADDR_BYTES, 0, 0, 0);
            // The kernel cuts this down to net.core.somaxconn.
            Syscall.LISTEN.checked(socket.fd, Integer.MAX_VALUE, 0, 0, 0, 0);
            return socket;
        } catch (SystemException e) {
            socket.close();
            throw e;
        }
    }

    /** Starts to connect. The socket becomes writable once that has worked or failed. */
    static TcpSocket connect(InetAddress address, int port, Duration silenceLimit) {
        TcpSocket socket = create(address);
        try (Arena arena = Arena.ofConfined()) {
            socket.configure(silenceLimit);
            long result = Syscall.CONNECT.attempt(socket.fd, sockaddr(arena, address, port), SOCKADDR_BYTES, 0, 0, 0);
            if (result < 0 && result != -EINPROGRESS) {
                throw new SystemException(Syscall.explain((int) -result));
            }
            return socket;
        } catch (SystemException e) {
            socket.close();
            throw e;
        }
    }

    /** Returns null if nobody is waiting. */
    @Nullable
    TcpSocket accept() {
        long result = Syscall.ACCEPT4.attempt(fd, 0, 0, FLAGS, 0, 0);
        if (result == -EAGAIN || result == -ECONNABORTED) {
            return null;
        }
        if (result < 0) {
            throw Syscall.ACCEPT4.failure((int) -result);
        }
        return new TcpSocket((int) result);
    }

    int port() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(SOCKADDR_BYTES, Integer.BYTES);
            long length = arena.allocateFrom(JAVA_INT, SOCKADDR_BYTES).address();
            Syscall.GETSOCKNAME.checked(fd, name.address(), length, 0, 0, 0);
            return name.asByteBuffer().getChar(PORT_OFFSET);
        }
    }

    /** Returns the errno that has ended the connection, once, or else 0. */
    int takeError() {
        try (CallArgs args = new CallArgs()) {
            Syscall.GETSOCKOPT.checked(fd, SOL_SOCKET, SO_ERROR, args.address(0), args.set(1, Integer.BYTES, 0), 0);
            return args.first(0);
        }
    }

    /** Returns how many bytes were taken. That is none after an error too, which the {@link Poller} reports. */
    int send(long address, int length) {
        return (int) Math.max(0, Syscall.SENDTO.call(fd, address, length, MSG_NOSIGNAL, 0, 0));
    }

    /** Returns how many bytes came: 0 at the end of the stream, and -1 if there are none yet or after an error. */
    int receive(long address, int length) {
        return (int) Syscall.RECVFROM.call(fd, address, length, 0, 0, 0);
    }

    /** Sends a connection's first few bytes, for which it has room unless it has failed. Returns whether they went. */
    boolean trySend(byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            return send(arena.allocateFrom(JAVA_BYTE, bytes).address(), bytes.length) == bytes.length;
        }
    }

    /** Adds what has come to {@code buffer}, and takes no more than fits. Returns false at the end of the stream. */
    boolean tryReceive(ByteBuffer buffer) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(buffer.remaining());
            long count = Syscall.RECVFROM.attempt(fd, bytes.address(), bytes.byteSize(), 0, 0, 0);
            if (count > 0) {
                buffer.put(bytes.asSlice(0, count).asByteBuffer());
            }
            return count > 0 || count == -EAGAIN;
        }
    }

    void close() {
        Linux.close(fd);
    }

    private static TcpSocket create(InetAddress address) {
        return new TcpSocket((int) Syscall.SOCKET.checked(familyOf(address), SOCK_STREAM | FLAGS, 0, 0, 0, 0));
    }

    /** Kernels do the probing, and answer for a process that is paused or busy, so the message path keeps no time. */
    private void configure(Duration silenceLimit) {
        set(SOL_TCP, TCP_NODELAY, 1);
        if (silenceLimit.isPositive()) {
            set(SOL_SOCKET, SO_KEEPALIVE, 1);
            set(SOL_TCP, TCP_KEEPIDLE, Math.clamp(silenceLimit.toSeconds() / 3, 1, MAX_KEEPALIVE_SECONDS));
            set(SOL_TCP, TCP_KEEPINTVL, Math.clamp(silenceLimit.toSeconds() / 10, 1, MAX_KEEPALIVE_SECONDS));
            set(SOL_TCP, TCP_USER_TIMEOUT, Math.clamp(silenceLimit.toMillis(), 1, Integer.MAX_VALUE));
        }
    }

    private void set(int level, int option, int value) {
        try (Arena arena = Arena.ofConfined()) {
            long address = arena.allocateFrom(JAVA_INT, value).address();
            Syscall.SETSOCKOPT.checked(fd, level, option, address, Integer.BYTES, 0);
        }
    }

    /** A {@code sockaddr_in} or {@code sockaddr_in6}, in the room of the larger. */
    private static long sockaddr(Arena arena, InetAddress address, int port) {
        MemorySegment struct = arena.allocate(SOCKADDR_BYTES, Integer.BYTES);
        ByteBuffer out = struct.asByteBuffer();
        out.order(ByteOrder.nativeOrder()).putShort(familyOf(address));
        out.order(ByteOrder.BIG_ENDIAN).putChar((char) port);
        if (address instanceof Inet6Address) {
            out.putInt(/* flow label */ 0);
        }
        out.put(address.getAddress());
        return struct.address();
    }

    private static short familyOf(InetAddress address) {
        return address instanceof Inet6Address ? AF_INET6 : AF_INET;
    }
}
