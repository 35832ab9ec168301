package io.jmpi.btl.tcp;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.OptionalLong;
import java.util.SequencedSet;
import java.util.concurrent.TimeUnit;

/**
 * The listening socket, and the connections whose handshake is not finished. Their number is limited, and the oldest is
 * dropped to make room for a new one. If that was a peer's, the peer connects again.
 */
final class Acceptor implements Poller.Handler {
    /** How many handshakes may be pending beyond one for each peer. */
    static final int SPARE_HANDSHAKES = 64;

    private static final long HANDSHAKE_LIMIT_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final int ACCEPTS_PER_POLL = 16;

    private final TcpBtl btl;
    private final TcpSocket listener;
    private final SequencedSet<PendingHandshake> pending = new LinkedHashSet<>();
    private boolean paused;
    private boolean warned;
    private boolean closed;

    /** Takes over the listener. */
    Acceptor(TcpBtl btl, TcpSocket listener) {
        this.btl = btl;
        this.listener = listener;
        btl.poller.watch(listener, Poller.READABLE, this);
    }

    @Override
    public void onReady(int events) {
        try {
            for (int i = 0; i < ACCEPTS_PER_POLL; i++) {
                // This comes first, since reading its nonce briefly takes a descriptor and so may fail.
                Handshake.Callee handshake = new Handshake.Callee(btl.config.secret(), btl.id);
                TcpSocket socket = listener.accept();
                if (socket == null) {
                    return;
                }
                if (pending.size() >= SPARE_HANDSHAKES + btl.channelsById.size()) {
                    pending.getFirst().drop();
                }
                new PendingHandshake(socket, handshake, btl.clock.now()).begin();
            }
        } catch (SystemException e) {
            pause(e);
        }
    }

    boolean needsTicks() {
        return paused || !pending.isEmpty();
    }

    void onTick(long now) {
        while (!pending.isEmpty() && now - pending.getFirst().arrival > HANDSHAKE_LIMIT_NANOS) {
            pending.getFirst().drop();
        }
        if (paused) {
            paused = false;
            btl.poller.watch(listener, Poller.READABLE, this);
        }
    }

    void close() {
        while (!pending.isEmpty()) {
            pending.getFirst().drop();
        }
        if (!closed) {
            closed = true;
            btl.poller.close(listener);
        }
    }

    /** Stops accepting until the next tick, since the listener stays ready while we are out of descriptors. */
    private void pause(SystemException cause) {
        paused = true;
        btl.poller.watch(listener, 0, this);
        if (!warned) {
            warned = true;
            TcpBtl.warn("Transport tcp cannot take a connection for now: " + cause.getMessage());
        }
    }

    private final class PendingHandshake implements Poller.Handler {
        private final TcpSocket socket;
        private final long arrival;
        private final Handshake.Callee handshake;
        private final ByteBuffer response = ByteBuffer.allocate(Handshake.RESPONSE_BYTES);

        PendingHandshake(TcpSocket socket, Handshake.Callee handshake, long arrival) {
            this.handshake = handshake;
            this.socket = socket;
            this.arrival = arrival;
        }

        void begin() {
            pending.add(this);
            btl.poller.watch(socket, Poller.READABLE, this);
            if (!socket.trySend(handshake.challenge())) {
                drop();
            }
        }

        @Override
        public void onReady(int events) {
            if (!socket.tryReceive(response)) {
                drop();
            } else if (!response.hasRemaining()) {
                OptionalLong callerId = handshake.verify(response.array());
                TcpChannel caller = callerId.isPresent() ? btl.channelsById.get(callerId.getAsLong()) : null;
                if (caller != null && caller.tryAccept(socket, handshake.proof())) {
                    pending.remove(this);
                } else {
                    drop();
                }
            }
        }

        void drop() {
            pending.remove(this);
            btl.poller.close(socket);
        }
    }
}
