package io.jmpi.btl.tcp;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Frames to and from one peer, over one connection. Whichever side sends first connects. No frame leaves before both
 * ends agree on the connection, so frames cannot overtake each other. A connection that is lost is not made again.
 */
final class TcpChannel implements Channel {
    private final TcpBtl btl;
    private final TcpAddress peer;
    private final FrameHandler handler;
    private @Nullable Buffers buffers;
    private @Nullable Connector connector;
    private @Nullable Connection connection;
    private boolean hasSent;
    private boolean ended;

    TcpChannel(TcpBtl btl, TcpAddress peer, FrameHandler handler) {
        this.btl = btl;
        this.peer = peer;
        this.handler = handler;
    }

    @Override
    public int maxFrameLength() {
        return Frames.MAX_LENGTH;
    }

    @Override
    public long claim(int length) {
        return ended ? NO_ROOM : buffers().writer.claim(length);
    }

    @Override
    public void commit(int length) {
        Objects.requireNonNull(buffers).writer.commit(length);
        hasSent = true;
        if (connection != null) {
            connection.flush();
        } else if (connector == null) {
            connector = new Connector(btl, this, peer);
            connector.begin();
        }
    }

    @Override
    public boolean hasSent() {
        return hasSent;
    }

    @Override
    public boolean tryDisconnect() {
        release();
        return true;
    }

    private void release() {
        ended = true;
        stopConnecting();
        // Each is forgotten before it is freed, so that a repeated call never frees a reused descriptor or address.
        Connection open = connection;
        if (open != null) {
            connection = null;
            open.close();
        }
        Buffers mapped = buffers;
        if (mapped != null) {
            buffers = null;
            mapped.free();
        }
    }

    /** Disconnects because this rank is closing. */
    void close() {
        if (connection != null && !ended) {
            ended = true;
            connection.sendClose();
        }
        release();
    }

    /**
     * Takes over a connection on which the peer has proved the secret, unless there is no use for it. If both sides
     * have answered a challenge, the connection that the lower id made wins. An attempt of ours that has not got so far
     * always loses, since a firewall may never let it through.
     */
    boolean tryAccept(TcpSocket socket, byte[] proof) {
        boolean oursWins = connector != null && connector.hasResponded() && btl.id < peer.id();
        if (ended || connection != null || oursWins || !socket.trySend(proof)) {
            return false;
        }
        open(socket);
        return true;
    }

    /** Takes over a connection whose handshake is done. */
    void open(TcpSocket socket) {
        stopConnecting();
        connection = new Connection(this, btl.poller, socket, buffers());
        connection.flush();
    }

    /** This reports nothing: the failure detector decides whether the peer has left or failed. */
    void onPeerClosed() {
        release();
    }

    void onLost(String cause) {
        breakDown("the connection to " + peer.address().getHostAddress() + " was lost (" + cause
                + "); check the network between the hosts, or raise the setting failure.seconds if it only stalls");
    }

    void breakDown(String cause) {
        release();
        handler.onBroken(cause);
    }

    String peerName() {
        return handler.toString();
    }

    private Buffers buffers() {
        if (buffers == null) {
            buffers = new Buffers(handler);
        }
        return buffers;
    }

    private void stopConnecting() {
        if (connector != null) {
            connector.cancel();
            connector = null;
        }
    }
}
