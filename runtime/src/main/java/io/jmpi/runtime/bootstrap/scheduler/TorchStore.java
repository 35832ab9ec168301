package io.jmpi.runtime.bootstrap.scheduler;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * A client of PyTorch's {@code TCPStore}, which torchrun's agent runs on {@code MASTER_PORT}. A query is a type byte
 * and its fields. A string has a 64-bit length in front, and numbers are in the host's byte order. Anyone can read and
 * write such a store, so it must carry no secret.
 */
final class TorchStore implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 60_000;
    private static final int MAX_TEXT_BYTES = 64;

    // From torch/csrc/distributed/c10d/TCPStoreBackend.hpp.
    private static final int MAGIC = 0x3C85F7CE;
    private static final byte VALIDATE = 0;
    private static final byte SET = 1;
    private static final byte GET = 3;
    private static final byte CHECK = 5;
    private static final byte READY = 0;

    private final Socket socket = new Socket(Proxy.NO_PROXY);
    private final DataInputStream in;

    TorchStore(String host, int port) throws IOException {
        try {
            socket.connect(new InetSocketAddress(host, port), TIMEOUT_MILLIS);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.setTcpNoDelay(true);
            in = new DataInputStream(socket.getInputStream());
            send(query(VALIDATE).putInt(MAGIC));
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    /** Returns once the store has the value. Keys and values are short and in ASCII. */
    void set(String key, String value) throws IOException {
        send(put(put(query(SET), key), value));
        // A set has no reply.
        if (!has(key)) {
            throw new ProtocolException("torchrun's store did not keep " + key);
        }
    }

    /** The value, or null if there is none yet. */
    @Nullable
    String get(String key) throws IOException {
        if (!has(key)) {
            return null;
        }
        send(put(query(GET), key));
        long length =
                ByteBuffer.wrap(read(Long.BYTES)).order(ByteOrder.nativeOrder()).getLong();
        if (length < 0 || length > MAX_TEXT_BYTES) {
            throw new ProtocolException("torchrun's store has " + length + " bytes for " + key);
        }
        return new String(read((int) length), US_ASCII);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private boolean has(String key) throws IOException {
        send(put(query(CHECK).putLong(1), key));
        return in.readByte() == READY;
    }

    private byte[] read(int count) throws IOException {
        byte[] bytes = new byte[count];
        in.readFully(bytes);
        return bytes;
    }

    @SuppressWarnings("ByteBufferBackingArray") // It comes from query(), which allocates it.
    private void send(ByteBuffer query) throws IOException {
        socket.getOutputStream().write(query.array(), 0, query.position());
    }

    private static ByteBuffer query(byte type) {
        return ByteBuffer.allocate(1 + 2 * (Long.BYTES + MAX_TEXT_BYTES))
                .order(ByteOrder.nativeOrder())
                .put(type);
    }

    private static ByteBuffer put(ByteBuffer query, String text) {
        return query.putLong(text.length()).put(text.getBytes(US_ASCII));
    }
}
