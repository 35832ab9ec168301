package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_PORT;

import io.jmpi.compat.base.MpiError;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;

/** The connection between two leaders that have met at a port. */
record SocketLeaderChannel(Socket socket) implements LeaderChannel {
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
            throw new MpiError(
                    ERR_PORT,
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
