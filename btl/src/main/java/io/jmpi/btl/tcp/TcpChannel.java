package io.jmpi.btl.tcp;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Frames to and from one peer, over one connection that whichever side sends first makes. No frame leaves before both
 * ends agree on the connection, so there is no order to restore. One that is lost is not made again.
 */
final class TcpChannel implements Channel {
    private final TcpBtl btl;
    private final TcpAddress peer;
    private final FrameHandler handler;
    private @Nullable Buffers buffers;
    private @Nullable Connector dial;
    private @Nullable Connection link;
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
        if (link != null) {
            link.flush();
        } else if (dial == null) {
            dial = new Connector(btl, this, peer);
            dial.begin();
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
        stopDialling();
        // Each is forgotten before it is freed, so that a repeated call never frees what has found another use.
        Connection open = link;
        if (open != null) {
            link = null;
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
        if (link != null && !ended) {
            ended = true;
            link.bidFarewell();
        }
        release();
    }

    /**
     * Takes over a connection on which the peer has proved the secret, unless there is no use for it. When two
     * responses cross, that of the lower id stands. A call that has not got so far always gives way, since it may never
     * get through.
     */
    boolean tryAnswer(TcpSocket socket, byte[] proof) {
        boolean ownCallStands = dial != null && dial.hasResponded() && btl.id < peer.id();
        if (ended || link != null || ownCallStands || !socket.trySend(proof)) {
            return false;
        }
        open(socket);
        return true;
    }

    /** Takes over a connection whose handshake is done. */
    void open(TcpSocket socket) {
        stopDialling();
        link = new Connection(this, btl.poller, socket, buffers());
        link.flush();
    }

    /** Whether the peer has left or failed is for the failure detector to say, however long its news takes. */
    void onFarewell() {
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

    private void stopDialling() {
        if (dial != null) {
            dial.cancel();
            dial = null;
        }
    }
}
