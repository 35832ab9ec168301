package io.jmpi.compat.dpm;

import static mpi.MPI.ERR_OTHER;
import static mpi.MPI.ERR_PORT;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.Job;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The ports that this process has open. A port is a listening socket and a secret, which a caller must show before
 * anything else is read. Its name is {@code jmpi-port/ADDRESS/PORT/SECRET}. Thread-safe.
 */
public final class Ports {
    private static final String PREFIX = "jmpi-port";
    private static final int SECRET_BYTES = 16;

    /** A caller sends the secret as it connects, so only a stranger takes this long. */
    private static final int SECRET_MILLIS = 2_000;

    private static final int CONNECT_MILLIS = 30_000;

    /** How soon an accept notices that another thread has closed its port. */
    private static final int RECHECK_MILLIS = 100;

    private final Map<String, ServerSocketChannel> open = new ConcurrentHashMap<>();

    public String open(Job home) {
        InetAddress address = RuntimeAccess.RUNTIME.listeningAddress(home.mpi());
        byte[] secret = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(secret);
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
            String name = String.join(
                    "/",
                    PREFIX,
                    address.getHostAddress(),
                    Integer.toString(listener.socket().getLocalPort()),
                    HexFormat.of().formatHex(secret));
            open.put(name, listener);
            return name;
        } catch (IOException e) {
            throw new MpiError(ERR_PORT, "cannot listen on " + address.getHostAddress() + ": " + e.getMessage(), e);
        }
    }

    public void close(String name) {
        ServerSocketChannel listener = find(name);
        open.remove(name.trim());
        try {
            listener.close();
        } catch (IOException e) {
            throw new MpiError(ERR_PORT, "cannot close a port: " + e.getMessage(), e);
        }
    }

    /** Waits for a caller that knows the secret. */
    public LeaderChannel accept(@Nullable String name) {
        ServerSocketChannel listener = find(name);
        byte[] secret = Place.of(name).secret();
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
            throw new MpiError(ERR_PORT, "the port was closed, or failed, during accept: " + e, e);
        }
        throw new MpiError(ERR_OTHER, "accept was interrupted", new InterruptedException());
    }

    public static LeaderChannel connect(@Nullable String name) {
        Place place = Place.of(name);
        try {
            Socket socket = SocketChannel.open().socket();
            try {
                socket.connect(place.address, CONNECT_MILLIS);
                socket.getOutputStream().write(place.secret());
            } catch (IOException e) {
                socket.close();
                throw e;
            }
            return new SocketLeaderChannel(socket);
        } catch (IOException e) {
            throw new MpiError(
                    ERR_PORT,
                    "cannot connect to the port at " + place.address + " (" + e.getMessage()
                            + "); it must be open, and for another host to reach it its job needs the setting address",
                    e);
        }
    }

    void closeAll() {
        open.keySet().forEach(this::close);
    }

    private ServerSocketChannel find(@Nullable String name) {
        ServerSocketChannel listener = name == null ? null : open.get(name.trim());
        if (listener == null) {
            throw new MpiError(ERR_PORT, "this process has no such port open; give a name that its openPort returned");
        }
        return listener;
    }

    private static boolean knows(Socket caller, byte[] secret) {
        try {
            caller.setSoTimeout(SECRET_MILLIS);
            byte[] shown = caller.getInputStream().readNBytes(SECRET_BYTES);
            caller.setSoTimeout(0);
            return MessageDigest.isEqual(secret, shown);
        } catch (IOException silentOrGone) {
            return false;
        }
    }

    private record Place(InetSocketAddress address, String hexSecret) {
        /** A name that came in a buffer of {@code MAX_PORT_NAME} has padding. Errors do not quote the secret. */
        static Place of(@Nullable String name) {
            String[] fields = String.valueOf(name).trim().split("/", -1);
            try {
                if (fields.length == 4
                        && fields[0].equals(PREFIX)
                        && HexFormat.of().parseHex(fields[3]).length == SECRET_BYTES) {
                    return new Place(
                            new InetSocketAddress(InetAddress.ofLiteral(fields[1]), Integer.parseInt(fields[2])),
                            fields[3]);
                }
            } catch (IllegalArgumentException mayQuoteTheSecret) {
                throw malformed();
            }
            throw malformed();
        }

        byte[] secret() {
            return HexFormat.of().parseHex(hexSecret);
        }

        private static MpiError malformed() {
            return new MpiError(
                    ERR_PORT, "this is not the name of a port; pass what openPort returned, whole and unchanged");
        }
    }
}
