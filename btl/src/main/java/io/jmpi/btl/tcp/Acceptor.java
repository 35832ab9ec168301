package io.jmpi.btl.tcp;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.TimeUnit;

/**
 * The listening socket, and the connections that have yet to prove whose they are. Each costs a descriptor and room for
 * a response, and the oldest makes way for the next. A rank that is shown out with the strangers just calls again.
 */
final class Acceptor implements Poller.Handler {
    /** Places beyond one for each peer. */
    static final int SPARE_PLACES = 64;

    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final int ACCEPTS_PER_POLL = 16;

    private final TcpBtl btl;
    private final TcpSocket listener;
    private final SequencedSet<Visitor> visitors = new LinkedHashSet<>();
    private boolean resting;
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
                if (visitors.size() >= SPARE_PLACES + btl.peerCount()) {
                    visitors.getFirst().showOut();
                }
                new Visitor(socket, handshake, btl.clock.now()).enter();
            }
        } catch (SystemException e) {
            rest(e);
        }
    }

    boolean needsTicks() {
        return resting || !visitors.isEmpty();
    }

    void onTick(long now) {
        while (!visitors.isEmpty() && now - visitors.getFirst().arrival > PATIENCE_NANOS) {
            visitors.getFirst().showOut();
        }
        if (resting) {
            resting = false;
            btl.poller.watch(listener, Poller.READABLE, this);
        }
    }

    void close() {
        while (!visitors.isEmpty()) {
            visitors.getFirst().showOut();
        }
        if (!closed) {
            closed = true;
            btl.poller.close(listener);
        }
    }

    /** Out of descriptors, most likely. The listener stays ready all the while, and would be polled without pause. */
    private void rest(SystemException cause) {
        resting = true;
        btl.poller.watch(listener, 0, this);
        if (!warned) {
            warned = true;
            TcpBtl.warn("Transport tcp cannot take a connection for now: " + cause.getMessage());
        }
    }

    private final class Visitor implements Poller.Handler {
        private final TcpSocket socket;
        private final long arrival;
        private final Handshake.Callee handshake;
        private final ByteBuffer response = ByteBuffer.allocate(Handshake.RESPONSE_BYTES);

        Visitor(TcpSocket socket, Handshake.Callee handshake, long arrival) {
            this.handshake = handshake;
            this.socket = socket;
            this.arrival = arrival;
        }

        void enter() {
            visitors.add(this);
            btl.poller.watch(socket, Poller.READABLE, this);
            if (!socket.trySend(handshake.challenge())) {
                showOut();
            }
        }

        @Override
        public void onReady(int events) {
            if (!socket.tryReceive(response)) {
                showOut();
            } else if (!response.hasRemaining()) {
                TcpChannel caller = btl.callerOf(handshake, response.array());
                if (caller != null && caller.tryAnswer(socket, handshake.proof())) {
                    visitors.remove(this);
                } else {
                    showOut();
                }
            }
        }

        void showOut() {
            visitors.remove(this);
            btl.poller.close(socket);
        }
    }
}
