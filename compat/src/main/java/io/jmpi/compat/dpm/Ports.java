package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_OTHER;
import static io.jmpi.compat.base.ErrorClass.ERR_PORT;

import io.jmpi.compat.comm.Job;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.Handshake;
import io.jmpi.sys.Secret;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The ports that this process has open. A port is a listening socket and a secret. Both ends of a connection prove
 * with a {@link Handshake} that they hold the secret, which is never sent. A port's name is {@code
 * jmpi-port/ADDRESS/PORT/SECRET}. Thread-safe.
 */
public final class Ports {
    private static final String PREFIX = "jmpi-port";

    /** How long a caller may take to answer the challenge. A silent stranger delays an accept by this much. */
    private static final int HANDSHAKE_MILLIS = 10_000;

    private static final int CONNECT_MILLIS = 30_000;

    /** How soon an accept notices that another thread has closed its port. */
    private static final int RECHECK_MILLIS = 100;

    private final Map<String, ServerSocketChannel> open = new ConcurrentHashMap<>();

    public String open(Job home) {
        InetAddress address = RuntimeAccess.listeningAddress(home.mpi);
        try {
            ServerSocketChannel listener = ServerSocketChannel.open(
                    address instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
            try {
                listener.bind(new InetSocketAddress(address, 0));
                // An interrupt would close a channel that blocks.
                listener.configureBlocking(false);
            } catch (IOException e) {
                listener.close();
                throw e;
            }
            int port = listener.socket().getLocalPort();
            String name = PREFIX + "/" + address.getHostAddress() + "/" + port + "/"
                    + Secret.random().reveal();
            open.put(name, listener);
            return name;
        } catch (IOException e) {
            throw ERR_PORT.error("cannot listen on " + address.getHostAddress() + ": " + e.getMessage(), e);
        }
    }

    public void close(String name) {
        ServerSocketChannel listener = find(name);
        open.remove(name.trim());
        try {
            listener.close();
        } catch (IOException e) {
            throw ERR_PORT.error("cannot close a port: " + e.getMessage(), e);
        }
    }

    /** Waits for a caller that knows the secret. */
    public LeaderChannel accept(@Nullable String name) {
        ServerSocketChannel listener = find(name);
        Secret secret = PortName.of(name).secret();
        try (Selector selector = Selector.open()) {
            listener.register(selector, SelectionKey.OP_ACCEPT);
            while (!Thread.currentThread().isInterrupted()) {
                SocketChannel caller = listener.accept();
                if (caller == null) {
                    selector.select(_ -> {}, RECHECK_MILLIS);
                } else if (knows(caller.socket(), secret)) {
                    return new SocketLeaderChannel(caller.socket());
                } else {
                    caller.close();
                }
            }
        } catch (IOException e) {
            throw ERR_PORT.error("the port was closed, or failed, during accept: " + e, e);
        }
        throw ERR_OTHER.error("accept was interrupted", new InterruptedException());
    }

    public static LeaderChannel connect(@Nullable String name) {
        PortName port = PortName.of(name);
        try {
            Socket socket = SocketChannel.open().socket();
            try {
                socket.connect(port.address, CONNECT_MILLIS);
                Handshake.call(port.secret, socket.getInputStream(), socket.getOutputStream());
            } catch (IOException e) {
                socket.close();
                throw e;
            }
            return new SocketLeaderChannel(socket);
        } catch (IOException e) {
            throw ERR_PORT.error(
                    "cannot connect to the port at " + port.address + " (" + e
                            + "); it must stay open until its callers are accepted, and another host can reach"
                            + " it only if its job has the setting address",
                    e);
        }
    }

    void closeAll() {
        open.keySet().forEach(this::close);
    }

    private ServerSocketChannel find(@Nullable String name) {
        ServerSocketChannel listener = name == null ? null : open.get(name.trim());
        if (listener == null) {
            throw ERR_PORT.error("this process has no such port open; give a name that its openPort returned");
        }
        return listener;
    }

    private static boolean knows(Socket caller, Secret secret) {
        try {
            caller.setSoTimeout(HANDSHAKE_MILLIS);
            boolean proven = Handshake.accept(secret, caller.getInputStream(), caller.getOutputStream());
            caller.setSoTimeout(0);
            return proven;
        } catch (IOException silentOrGone) {
            return false;
        }
    }

    private record PortName(InetSocketAddress address, Secret secret) {
        /** A name that came in a buffer of {@code MAX_PORT_NAME} has padding. Errors do not quote the secret. */
        static PortName of(@Nullable String name) {
            String[] fields = String.valueOf(name).trim().split("/", -1);
            try {
                if (fields.length == 4 && fields[0].equals(PREFIX)) {
                    return new PortName(
                            new InetSocketAddress(InetAddress.ofLiteral(fields[1]), Integer.parseInt(fields[2])),
                            Secret.parse(fields[3]));
                }
            } catch (IllegalArgumentException mayQuoteTheSecret) {
                // The error below says enough.
            }
            throw ERR_PORT.error("this is not the name of a port; pass what openPort returned, whole and unchanged");
        }
    }

    /** The connection between two leaders that have met at a port. */
    private record SocketLeaderChannel(Socket socket) implements LeaderChannel {
        /** Enough for the list of members of the largest job. */
        private static final int MAX_BYTES = 32 << 20;

        @Override
        public byte[] swap(byte[] own) {
            try {
                socket.getOutputStream()
                        .write(ByteBuffer.allocate(Integer.BYTES + own.length)
                                .putInt(own.length)
                                .put(own)
                                .array());
                DataInputStream in = new DataInputStream(socket.getInputStream());
                int length = in.readInt();
                if (length < 0 || length > MAX_BYTES) {
                    throw new IOException("it announced " + length + " bytes");
                }
                byte[] theirs = new byte[length];
                in.readFully(theirs);
                return theirs;
            } catch (IOException e) {
                throw ERR_PORT.error(
                        "the other side of the port hung up (" + e
                                + "); keep a port open until its callers have been accepted",
                        e);
            }
        }

        @Override
        public void close() {
            try {
                socket.close();
            } catch (IOException ignored) {
                // The descriptor is released regardless.
            }
        }
    }
}
