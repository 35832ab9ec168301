package io.jmpi.btl.tcp;

import static io.jmpi.btl.tcp.Station.pollUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.sys.Handshake;
import io.jmpi.sys.Hmac;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Whoever else connects to a rank is dropped and told nothing, and its peer gets through all the same. */
class StrangerTest {
    private static final byte ONE = 1;

    @AutoClose
    private final Station rank = new Station();

    @AutoClose
    private final Station peer = new Station();

    private final List<SocketChannel> strangers = new ArrayList<>();

    @BeforeEach
    void introduce() {
        Station.introduce(rank, peer);
    }

    @AfterEach
    void hangUp() throws IOException {
        for (SocketChannel stranger : strangers) {
            stranger.close();
        }
    }

    @Test
    void wrongGreetingsAndSilenceAreDropped() throws Exception {
        long id = rank.card().id();
        byte[] noise = new byte[4096];
        new Random(1).nextBytes(noise);
        call(noise);
        call(new Handshake(new Hmac(new byte[] {7}), peer.card().id()).greetingFor(id));
        call(new Handshake(Station.SECRET, 12_345).greetingFor(id));
        call(peer.btl.handshake.greetingFor(id + 1));
        call(length(Long.MAX_VALUE));
        call(new byte[0]);
        pollUntil(() -> countDropped() == strangers.size(), rank);

        checkThatThePeerGetsThrough();
    }

    @Test
    void aCrowdIsKeptSmallAndKeepsNoPeerOut() throws Exception {
        int places = Acceptor.SPARE_PLACES + 1;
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
        for (int i = 0; i < 2 * Acceptor.SPARE_PLACES; i++) {
            call(new byte[0]);
            rank.btl.poll();
        }
        pollUntil(() -> countDropped() > 0, rank);
        pollUntil(() -> rank.hasFrames(1), rank, peer);

        assertThat(peer.inbox.breaks).isEmpty();
    }

    @Test
    void aGreetingOpensNothingASecondTime() throws Exception {
        checkThatThePeerGetsThrough();
        call(peer.btl.handshake.greetingFor(rank.card().id()));
        pollUntil(() -> countDropped() == 1, rank);

        checkThatThePeerGetsThrough();
    }

    @Test
    void aHugeLengthEndsEvenAProvedConnection() throws Exception {
        call(peer.btl.handshake.greetingFor(rank.card().id())).write(ByteBuffer.wrap(length(1L << 40)));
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
                pollUntil(() -> impostor.getInputStream().available() > 0, caller);
                impostor.getOutputStream().write(new byte[Handshake.ANSWER_BYTES]);
                pollUntil(() -> caller.btl.dials.stream().noneMatch(Connector::hasGreeted), caller);

                assertThat(impostor.getInputStream().readAllBytes()).hasSize(Handshake.GREETING_BYTES);
                assertThat(caller.inbox.frames).isEmpty();
            }
        }
    }

    private SocketChannel call(byte[] words) throws IOException {
        SocketChannel stranger = SocketChannel.open(
                new InetSocketAddress(rank.card().address(), rank.card().port()));
        strangers.add(stranger);
        stranger.write(ByteBuffer.wrap(words));
        stranger.configureBlocking(false);
        return stranger;
    }

    private long countDropped() {
        return strangers.stream().filter(StrangerTest::isDropped).count();
    }

    private static boolean isDropped(SocketChannel stranger) {
        try {
            int count = stranger.read(ByteBuffer.allocate(1));
            assertThat(count).as("bytes that a stranger was sent").isNotPositive();
            return count < 0;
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
