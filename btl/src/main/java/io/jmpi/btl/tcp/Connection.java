package io.jmpi.btl.tcp;

import io.jmpi.sys.Syscall;

/** Moves a channel's bytes through a connection whose other end has proved itself. */
final class Connection implements Poller.Handler {
    private final TcpChannel channel;
    private final Poller poller;
    private final TcpSocket socket;
    private final FrameWriter writer;
    private final FrameReader reader;
    private boolean full;
    private int error;

    /** Takes over the socket. */
    Connection(TcpChannel channel, Poller poller, TcpSocket socket, Buffers buffers) {
        this.channel = channel;
        this.poller = poller;
        this.socket = socket;
        this.writer = buffers.writer;
        this.reader = buffers.reader;
        poller.watch(socket, Poller.READABLE, this);
    }

    /** Sends what has been written, now or once the socket has room. */
    void flush() {
        if (!full && writer.unsentLength() > 0) {
            send();
        }
    }

    @Override
    public void onReady(int events) {
        if ((events & Poller.ENDED) != 0) {
            // What came before the end is still delivered, a batch at a time.
            error = error == 0 ? socket.takeError() : error;
            receive();
            return;
        }
        if ((events & Poller.WRITABLE) != 0 && full) {
            send();
        }
        if ((events & Poller.READABLE) != 0) {
            receive();
        }
    }

    /** Tells the peer, if the socket has room, that the end of the connection is no fault of the network. */
    void sendClose() {
        writer.writeClose();
        send();
    }

    void close() {
        poller.close(socket);
    }

    private void send() {
        writer.onSent(socket.send(writer.unsentAddress(), writer.unsentLength()));
        if (full != (writer.unsentLength() > 0)) {
            full = !full;
            poller.watch(socket, full ? Poller.READABLE | Poller.WRITABLE : Poller.READABLE, this);
        }
    }

    private void receive() {
        int count = socket.receive(reader.roomAddress(), reader.roomLength());
        if (count == 0) {
            channel.onLost(error == 0 ? "closed by the other end" : Syscall.explain(error));
        } else if (count > 0) {
            switch (reader.onReceived(count)) {
                case OPEN -> {}
                case CLOSED -> channel.onPeerClosed();
                case MALFORMED -> channel.breakDown("it sent a frame of an impossible length");
            }
        }
    }
}
