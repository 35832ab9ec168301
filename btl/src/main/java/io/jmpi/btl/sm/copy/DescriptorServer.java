package io.jmpi.btl.sm.copy;

import io.jmpi.sys.Linux;
import io.jmpi.sys.NonBlocking;
import io.jmpi.sys.Nonce;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Hands descriptors to the other processes of a host while a job runs. A GPU driver's descriptor cannot be opened again
 * through {@code /proc}, and containers mostly forbid {@code pidfd_getfd}, so it goes over a Unix socket.
 *
 * <p>Anyone on the host can connect to that socket. So a caller must run as the same user, and must show the random
 * token in the server's address, which travels only through the job's shared memory.
 */
public final class DescriptorServer implements AutoCloseable {
    private static final int NAME_BYTES = 8;
    private static final int ADDRESS_BYTES = NAME_BYTES + 24;
    private static final int REQUEST_BYTES = ADDRESS_BYTES + 2 * Long.BYTES;

    /** How long a caller may hold up the others. */
    private static final long REQUEST_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final long ANSWER_NANOS = TimeUnit.SECONDS.toNanos(20);

    private final byte[] address = Nonce.bytes(ADDRESS_BYTES);
    private final Source source;
    private final UnixSocket listener;
    private volatile boolean closed;

    /** A descriptor, which whoever gets it closes, and the length of the memory behind it. */
    public record Answer(int descriptor, long length) {}

    /** Runs on the server's thread. */
    @FunctionalInterface
    public interface Source {
        /** Makes a descriptor for a part of an object, or returns null if there is no such part. */
        @Nullable
        Answer open(long object, long offset);
    }

    /** Starts a thread that answers until the server is closed. */
    public DescriptorServer(String threadName, Source source) {
        this.source = source;
        this.listener = UnixSocket.listen(socketName(address));
        Thread.ofPlatform().name(threadName).daemon().start(this::serve);
    }

    public byte[] address() {
        return address.clone();
    }

    /**
     * Gets a descriptor from a server, and waits for that.
     *
     * @param address starts with that server's {@link #address}
     * @throws SystemException if the server is out of reach, or has no such descriptor
     */
    public static Answer ask(byte[] address, long object, long offset) {
        assert NonBlocking.mayBlock("asking a peer for a descriptor");
        UnixSocket socket = UnixSocket.connect(socketName(address));
        if (socket == null) {
            throw new SystemException("a peer's socket is flooded with connections");
        }
        try {
            ByteBuffer request = ByteBuffer.allocate(REQUEST_BYTES).put(address, 0, ADDRESS_BYTES);
            byte[] length = new byte[Long.BYTES];
            int[] descriptor = new int[1];
            if (socket.peer().userId() != Linux.userId()
                    || !socket.trySend(request.putLong(object).putLong(offset).array())
                    || !socket.awaitInput(ANSWER_NANOS)
                    || !socket.tryReceive(length, descriptor)) {
                throw new SystemException("a peer has not answered the request for a descriptor");
            }
            return new Answer(descriptor[0], ByteBuffer.wrap(length).getLong());
        } finally {
            socket.close();
        }
    }

    /** Does not wait. A connection wakes the thread, which then closes the socket. */
    @Override
    public void close() {
        closed = true;
        try {
            UnixSocket waker = UnixSocket.connect(socketName(address));
            if (waker != null) {
                waker.close();
            }
        } catch (SystemException e) {
            log(e);
        }
    }

    private void serve() {
        try {
            while (!closed) {
                UnixSocket caller = listener.awaitInput(ANSWER_NANOS) ? listener.accept() : null;
                if (caller != null) {
                    answer(caller);
                }
            }
        } catch (SystemException e) {
            log(e);
        } finally {
            listener.close();
        }
    }

    private void answer(UnixSocket caller) {
        try {
            byte[] request = new byte[REQUEST_BYTES];
            boolean entitled = !closed
                    && caller.peer().userId() == Linux.userId()
                    && caller.awaitInput(REQUEST_NANOS)
                    && caller.tryReceive(request)
                    && MessageDigest.isEqual(address, Arrays.copyOf(request, ADDRESS_BYTES));
            ByteBuffer in = ByteBuffer.wrap(request).position(ADDRESS_BYTES);
            Answer answer = entitled ? source.open(in.getLong(), in.getLong()) : null;
            if (answer != null) {
                send(caller, answer);
            }
        } catch (RuntimeException e) {
            // The caller sees the connection end, and reports that.
            log(e);
        } finally {
            caller.close();
        }
    }

    private static void send(UnixSocket caller, Answer answer) {
        try {
            byte[] length =
                    ByteBuffer.allocate(Long.BYTES).putLong(answer.length).array();
            if (!caller.trySend(length, answer.descriptor)) {
                throw new SystemException("too many descriptors are on their way");
            }
        } finally {
            Linux.close(answer.descriptor);
        }
    }

    private static String socketName(byte[] address) {
        return "jmpi-descriptors-" + HexFormat.of().formatHex(address, 0, NAME_BYTES);
    }

    private static void log(RuntimeException cause) {
        System.getLogger("io.jmpi.sm")
                .log(System.Logger.Level.DEBUG, "A descriptor cannot be handed out: " + cause.getMessage());
    }
}
