package io.jmpi.btl.tcp;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Syscall;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Frames to and from one peer, over one connection. Whichever side sends first connects. No frame leaves before both
 * ends agree on the connection, so frames cannot overtake each other. A connection that is lost is not made again.
 */
final class TcpChannel implements Channel, Poller.Handler {
    private static final long BUFFER_BYTES = FrameWriter.CAPACITY + FrameReader.CAPACITY;

    private final TcpBtl btl;
    private final TcpAddress peer;
    final FrameHandler handler;
    private @Nullable Connector connector;
    private @Nullable FrameWriter writer;
    private @Nullable FrameReader reader;

    /** The memory of the writer and the reader. An arena would touch every page, and most peers need only the first. */
    private long mapping;

    /** The connection, once the other end has proved the secret. */
    private @Nullable TcpSocket socket;

    private boolean socketIsFull;
    private int socketError;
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
        return ended ? NO_ROOM : writer().claim(length);
    }

    @Override
    public void commit(int length) {
        writer().commit(length);
        hasSent = true;
        if (socket != null && !socketIsFull) {
            send(socket);
        } else if (socket == null && connector == null) {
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

    @Override
    public void onReady(int events) {
        TcpSocket open = Objects.requireNonNull(socket);
        if ((events & Poller.ENDED) != 0) {
            // What came before the end is still delivered, a batch at a time.
            socketError = socketError == 0 ? open.takeError() : socketError;
            receive(open);
            return;
        }
        if ((events & Poller.WRITABLE) != 0 && socketIsFull) {
            send(open);
        }
        if ((events & Poller.READABLE) != 0) {
            receive(open);
        }
    }

    /** Disconnects because this rank is closing. If the socket has room, the peer learns that no network has failed. */
    void close() {
        if (socket != null && !ended) {
            ended = true;
            writer().writeClose();
            send(socket);
        }
        release();
    }

    /**
     * Takes over a connection on which the peer has proved the secret, unless there is no use for it. If both sides
     * have answered a challenge, the connection that the lower id made wins. An attempt of ours that has not got so far
     * always loses, since a firewall may never let it through.
     */
    boolean tryAccept(TcpSocket accepted, byte[] proof) {
        boolean oursWins = connector != null && connector.hasResponded() && btl.id < peer.id();
        if (ended || socket != null || oursWins || !accepted.trySend(proof)) {
            return false;
        }
        open(accepted);
        return true;
    }

    /** Takes over a connection whose handshake is done. */
    void open(TcpSocket proved) {
        stopConnecting();
        boolean hasFrames = writer().unsentLength() > 0;
        btl.poller.watch(proved, Poller.READABLE, this);
        socket = proved;
        if (hasFrames) {
            send(proved);
        }
    }

    void breakDown(String cause) {
        release();
        handler.onBroken(cause);
    }

    private void send(TcpSocket open) {
        FrameWriter out = writer();
        out.onSent(open.send(out.unsentAddress(), out.unsentLength()));
        if (socketIsFull != (out.unsentLength() > 0)) {
            socketIsFull = !socketIsFull;
            btl.poller.watch(open, socketIsFull ? Poller.READABLE | Poller.WRITABLE : Poller.READABLE, this);
        }
    }

    private void receive(TcpSocket open) {
        FrameReader in = Objects.requireNonNull(reader);
        int count = open.receive(in.roomAddress(), in.roomLength());
        if (count == 0) {
            String cause = socketError == 0 ? "closed by the other end" : Syscall.explain(socketError);
            breakDown("the connection to " + peer.address().getHostAddress() + " was lost (" + cause
                    + "); check the network between the hosts, or raise the setting failure.seconds if it only stalls");
        } else if (count > 0) {
            switch (in.onReceived(count)) {
                case OPEN -> {}
                // This reports nothing: the failure detector decides whether the peer has left or failed.
                case CLOSED -> release();
                case MALFORMED -> breakDown("it sent a frame of an impossible length");
            }
        }
    }

    private FrameWriter writer() {
        if (writer == null) {
            mapping = Linux.mapPrivate(BUFFER_BYTES);
            reader = new FrameReader(mapping + FrameWriter.CAPACITY, handler);
            writer = new FrameWriter(mapping);
        }
        return writer;
    }

    private void release() {
        ended = true;
        stopConnecting();
        // Each is forgotten before it is freed, so that a repeated call never frees a reused descriptor or address.
        TcpSocket open = socket;
        if (open != null) {
            socket = null;
            btl.poller.close(open);
        }
        if (writer != null) {
            writer = null;
            reader = null;
            Linux.unmap(mapping, BUFFER_BYTES);
        }
    }

    private void stopConnecting() {
        if (connector != null) {
            connector.cancel();
            connector = null;
        }
    }
}
