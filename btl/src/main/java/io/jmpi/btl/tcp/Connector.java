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
 * Calls a peer until it answers or the time is up. No failure is final: a peer hangs up when its own call stands or its
 * {@link Acceptor} is full, and networks have bad moments.
 */
final class Connector implements Poller.Handler {
    private static final long SHORTEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long WARNING_NANOS = TimeUnit.SECONDS.toNanos(15);
    private static final String HUNG_UP = "the other end hung up";
    private static final String CURE =
            "let TCP pass between the hosts on all ports," + " or choose another network with the setting address";

    private final TcpBtl btl;
    private final TcpChannel channel;
    private final TcpAddress peer;
    private final long start;
    private final ByteBuffer answer = ByteBuffer.allocate(Handshake.ANSWER_BYTES);
    private @Nullable TcpSocket socket;
    private boolean greeted;
    private long pause = SHORTEST_PAUSE_NANOS;
    private long nextAttempt;
    private String trouble = "no reply";

    Connector(TcpBtl btl, TcpChannel channel, TcpAddress peer) {
        this.btl = btl;
        this.channel = channel;
        this.peer = peer;
        this.start = btl.clock.now();
    }

    void begin() {
        btl.dials.add(this);
        attempt();
    }

    /** Whether the peer may be answering this call already. */
    boolean hasGreeted() {
        return greeted;
    }

    @Override
    public void onReady(int events) {
        TcpSocket open = Objects.requireNonNull(socket);
        if (!greeted) {
            greet(open);
        } else if (!open.tryReceive(answer)) {
            retry(HUNG_UP);
        } else if (!answer.hasRemaining()) {
            checkAnswer(open);
        }
    }

    void onTick(long now) {
        Duration limit = btl.config.limit();
        if (limit.isPositive() && now - start > limit.toNanos()) {
            channel.breakDown("no connection to " + peer + " within " + limit.toSeconds()
                    + " s, the setting failure.seconds (" + trouble + "); " + CURE);
            return;
        }
        // A rank whose small send has returned may close before the limit, and would never say why nothing arrived.
        boolean slow = now - start > WARNING_NANOS || (limit.isPositive() && now - start > limit.toNanos() / 2);
        if (slow && btl.isFirstSlowCall()) {
            TcpBtl.warn("No connection yet to " + channel.peerName() + " at " + peer + " (" + trouble + "); " + CURE);
        }
        if (socket == null && now >= nextAttempt) {
            attempt();
        }
    }

    void cancel() {
        btl.dials.remove(this);
        hangUp();
    }

    private void attempt() {
        try {
            socket = TcpSocket.connect(peer.address(), peer.port(), btl.config.limit());
            btl.poller.watch(socket, Poller.WRITABLE, this);
        } catch (SystemException e) {
            retry(String.valueOf(e.getMessage()));
        }
    }

    private void greet(TcpSocket open) {
        int error = open.takeError();
        if (error != 0) {
            retry(Syscall.explain(error));
        } else if (open.trySend(btl.handshake.greetingFor(peer.id()))) {
            greeted = true;
            trouble = "connected, but not answered";
            btl.poller.watch(open, Poller.READABLE, this);
        } else {
            retry(HUNG_UP);
        }
    }

    private void checkAnswer(TcpSocket open) {
        if (btl.handshake.isAnswerOf(peer.id(), answer.array())) {
            socket = null;
            channel.open(open);
        } else {
            retry("whoever answered lacks the job's secret");
        }
    }

    private void retry(String cause) {
        hangUp();
        trouble = cause;
        nextAttempt = btl.clock.now() + pause;
        pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS);
    }

    private void hangUp() {
        TcpSocket open = socket;
        if (open != null) {
            socket = null;
            btl.poller.close(open);
        }
        greeted = false;
        answer.clear();
    }
}
