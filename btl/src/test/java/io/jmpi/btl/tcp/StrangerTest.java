package io.jmpi.btl.tcp;

import static io.jmpi.btl.tcp.Station.pollUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.Secret;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Whoever else connects to a rank is dropped and told only a nonce, and its peer gets through all the same. */
class StrangerTest {
    private static final byte ONE = 1;

    @AutoClose
    private final Station rank = new Station();

    @AutoClose
    private final Station peer = new Station();

    /** Each with what it has been sent. */
    private final Map<SocketChannel, ByteBuffer> strangers = new HashMap<>();

    @BeforeEach
    void introduce() {
        Station.introduce(rank, peer);
    }

    @AfterEach
    void hangUp() throws IOException {
        for (SocketChannel stranger : strangers.keySet()) {
            stranger.close();
        }
    }

    @Test
    void wrongResponsesAndSilenceAreDropped() throws Exception {
        long id = rank.address().id();
        byte[] noise = new byte[4096];
        new Random(1).nextBytes(noise);
        call(noise);
        respond(new Handshake.Caller(Secret.random(), peer.btl.id, id));
        respond(new Handshake.Caller(Station.SECRET, 12_345, id));
        respond(new Handshake.Caller(Station.SECRET, peer.btl.id, id + 1));
        call(length(Long.MAX_VALUE));
        call(new byte[0]);
        pollUntil(() -> countDropped() == strangers.size(), rank);

        checkThatThePeerGetsThrough();
    }

    @Test
    void aCrowdIsKeptSmallAndKeepsNoPeerOut() throws Exception {
        int places = Acceptor.SPARE_HANDSHAKES + 1;
        for (int i = 0; i < 3 * places; i++) {
            call(new byte[0]);
            pollUntil(() -> rank.btl.poll() == 0);
        }
        pollUntil(() -> countDropped() >= 2 * places);

        checkThatThePeerGetsThrough();
    }

    @Test
    void aPeerThatWasDroppedWithACrowdCallsAgain() throws Exception {
        peer.trySend(ONE);
        for (int i = 0; i < 2 * Acceptor.SPARE_HANDSHAKES; i++) {
            call(new byte[0]);
            rank.btl.poll();
        }
        pollUntil(() -> countDropped() > 0, rank);
        pollUntil(() -> rank.hasFrames(1), rank, peer);

        assertThat(peer.inbox.breaks).isEmpty();
    }

    @Test
    void aPeerIsNotConnectedASecondTime() throws Exception {
        checkThatThePeerGetsThrough();
        respond(new Handshake.Caller(Station.SECRET, peer.btl.id, rank.btl.id));
        pollUntil(() -> countDropped() == 1, rank);

        checkThatThePeerGetsThrough();
    }

    @Test
    void aHugeLengthEndsEvenAProvedConnection() throws Exception {
        respond(new Handshake.Caller(Station.SECRET, peer.btl.id, rank.btl.id))
                .write(ByteBuffer.wrap(length(1L << 40)));
        pollUntil(rank::isBroken, rank);

        assertThat(rank.inbox.breaks).singleElement().asString().contains("impossible length");
        assertThat(rank.inbox.frames).isEmpty();
    }

    @Test
    void aListenerWithoutTheSecretGetsNoFrameAndDeliversNone() throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Station caller = new Station()) {
            caller.meet(new TcpAddress(1, listener.getLocalPort(), listener.getInetAddress()));
            caller.trySend(ONE);
            try (Socket impostor = listener.accept()) {
                impostor.getOutputStream().write(new byte[Handshake.CHALLENGE_BYTES]);
                pollUntil(() -> impostor.getInputStream().available() > 0, caller);
                impostor.getOutputStream().write(new byte[Handshake.PROOF_BYTES]);
                pollUntil(() -> caller.btl.connectors.stream().noneMatch(Connector::hasResponded), caller);

                assertThat(impostor.getInputStream().readAllBytes()).hasSize(Handshake.RESPONSE_BYTES);
                assertThat(caller.inbox.frames).isEmpty();
            }
        }
    }

    private SocketChannel call(byte[] words) throws IOException {
        SocketChannel stranger = SocketChannel.open(
                new InetSocketAddress(rank.address().address(), rank.address().port()));
        strangers.put(stranger, ByteBuffer.allocate(Handshake.CHALLENGE_BYTES + 1));
        stranger.write(ByteBuffer.wrap(words));
        stranger.configureBlocking(false);
        return stranger;
    }

    private SocketChannel respond(Handshake.Caller handshake) throws Exception {
        SocketChannel stranger = call(new byte[0]);
        ByteBuffer received = strangers.get(stranger);
        pollUntil(() -> !isDropped(stranger) && received.position() == Handshake.CHALLENGE_BYTES, rank);
        stranger.write(ByteBuffer.wrap(handshake.respond(Arrays.copyOf(received.array(), Handshake.CHALLENGE_BYTES))));
        return stranger;
    }

    private long countDropped() {
        return strangers.keySet().stream().filter(this::isDropped).count();
    }

    private boolean isDropped(SocketChannel stranger) {
        try {
            int count = stranger.read(strangers.get(stranger));
            assertThat(strangers.get(stranger).position())
                    .as("bytes that a stranger was sent")
                    .isLessThanOrEqualTo(Handshake.CHALLENGE_BYTES);
            return count < 0 || (count > 0 && isDropped(stranger));
        } catch (IOException reset) {
            return true;
        }
    }

    private void checkThatThePeerGetsThrough() throws Exception {
        assertThat(rank.inbox.frames).isEmpty();
        peer.trySend(ONE);
        pollUntil(() -> rank.hasFrames(1), rank, peer);

        assertThat(rank.inbox.frames.removeFirst()).containsExactly(ONE);
        assertThat(rank.inbox.breaks).isEmpty();
    }

    private static byte[] length(long value) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.nativeOrder())
                .putLong(value)
                .array();
    }
}
