package io.jmpi.btl.tcp;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.Syscall;
import io.jmpi.sys.SystemException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tries to connect to a peer until that works or the time is up. Every failure is retried, because a peer also hangs up
 * when its own connection wins or its {@link Acceptor} is full.
 */
final class Connector implements Poller.Handler {
    private static final long SHORTEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long WARNING_NANOS = TimeUnit.SECONDS.toNanos(15);
    private static final String HUNG_UP = "the other end hung up";
    private static final String CURE =
            "let TCP pass between the hosts on all ports, or choose another network with the setting address";

    private final TcpBtl btl;
    private final TcpChannel channel;
    private final TcpAddress peer;
    private final long start;
    private final ByteBuffer challenge = ByteBuffer.allocate(Handshake.CHALLENGE_BYTES);
    private final ByteBuffer proof = ByteBuffer.allocate(Handshake.PROOF_BYTES);
    private Handshake.@Nullable Caller handshake;
    private @Nullable TcpSocket socket;
    private boolean connected;
    private long pause = SHORTEST_PAUSE_NANOS;
    private long nextAttempt;
    private String lastError = "no reply";

    Connector(TcpBtl btl, TcpChannel channel, TcpAddress peer) {
        this.btl = btl;
        this.channel = channel;
        this.peer = peer;
        this.start = btl.clock.now();
    }

    void begin() {
        btl.connectors.add(this);
        attempt();
    }

    /** Whether the challenge has been answered, so that the peer may already have accepted this connection. */
    boolean hasResponded() {
        return !challenge.hasRemaining();
    }

    @Override
    public void onReady(int events) {
        TcpSocket open = Objects.requireNonNull(socket);
        Handshake.Caller caller = Objects.requireNonNull(handshake);
        if (!connected) {
            finishConnect(open);
        } else if (!hasResponded()) {
            if (!open.tryReceive(challenge) || (hasResponded() && !open.trySend(caller.respond(challenge.array())))) {
                retry(HUNG_UP);
            }
        } else if (!open.tryReceive(proof)) {
            retry(HUNG_UP);
        } else if (!proof.hasRemaining()) {
            checkProof(open, caller);
        }
    }

    void onTick(long now) {
        Duration limit = btl.config.limit();
        if (limit.isPositive() && now - start > limit.toNanos()) {
            channel.breakDown("no connection to " + peer + " within " + limit.toSeconds()
                    + " s, the setting failure.seconds (" + lastError + "); " + CURE);
            return;
        }
        // A rank whose small send has returned may close before the limit, and would never say why nothing arrived.
        boolean slow = now - start > WARNING_NANOS || (limit.isPositive() && now - start > limit.toNanos() / 2);
        if (slow && !btl.warnedOfSlowConnect) {
            btl.warnedOfSlowConnect = true;
            TcpBtl.warn("No connection yet to " + channel.handler + " at " + peer + " (" + lastError + "); " + CURE);
        }
        if (socket == null && now >= nextAttempt) {
            attempt();
        }
    }

    void cancel() {
        btl.connectors.remove(this);
        hangUp();
    }

    private void attempt() {
        try {
            handshake = new Handshake.Caller(btl.config.secret(), btl.id, peer.id());
            socket = TcpSocket.connect(peer.address(), peer.port(), btl.config.limit());
            btl.poller.watch(socket, Poller.WRITABLE, this);
        } catch (SystemException e) {
            retry(String.valueOf(e.getMessage()));
        }
    }

    private void finishConnect(TcpSocket open) {
        int error = open.takeError();
        if (error != 0) {
            retry(Syscall.explain(error));
        } else {
            connected = true;
            lastError = "connected, but not answered";
            btl.poller.watch(open, Poller.READABLE, this);
        }
    }

    private void checkProof(TcpSocket open, Handshake.Caller caller) {
        if (caller.isProof(proof.array())) {
            socket = null;
            channel.open(open);
        } else {
            retry("whoever answered lacks the job's secret");
        }
    }

    private void retry(String cause) {
        hangUp();
        lastError = cause;
        nextAttempt = btl.clock.now() + pause;
        pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS);
    }

    private void hangUp() {
        TcpSocket open = socket;
        if (open != null) {
            socket = null;
            btl.poller.close(open);
        }
        connected = false;
        challenge.clear();
        proof.clear();
    }
}
