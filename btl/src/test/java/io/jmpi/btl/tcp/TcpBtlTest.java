package io.jmpi.btl.tcp;

import static io.jmpi.btl.tcp.Station.pollUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.Channel;
import io.jmpi.btl.Doorbell;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two transports, stepped by one thread. */
class TcpBtlTest {
    private static final byte ONE = 1;
    private static final byte TWO = 2;

    @AutoClose
    private final Station a = new Station();

    @AutoClose
    private final Station b = new Station();

    @BeforeEach
    void introduce() {
        Station.introduce(a, b);
    }

    @Test
    void callsThatCrossInAnyOrderMakeOneConnectionAndLoseNothing() throws Exception {
        for (int seed = 0; seed < 200; seed++) {
            try (Station left = new Station();
                    Station right = new Station()) {
                Station.introduce(left, right);
                Random random = new Random(seed);
                byte[] sent = new byte[2];
                for (int step = 0; step < 20; step++) {
                    int side = random.nextInt(2);
                    Station station = side == 0 ? left : right;
                    if (random.nextInt(3) == 0) {
                        station.trySend(sent[side]++);
                    } else {
                        station.btl.poll();
                    }
                }
                pollUntil(() -> right.hasFrames(sent[0]) && left.hasFrames(sent[1]), left, right);

                for (Station station : List.of(left, right)) {
                    assertThat(station.inbox.breaks).as("seed %d", seed).isEmpty();
                    for (int i = 0; i < station.inbox.frames.size(); i++) {
                        assertThat(station.inbox.frames.get(i)).containsExactly(i);
                    }
                }
            }
        }
    }

    @Test
    void aCallThatCannotGetThroughGivesWayToThePeers() throws Exception {
        try (Socket deaf = boundSocket();
                Station caller = new Station();
                Station shielded = new Station()) {
            caller.meet(new TcpAddress(shielded.address().id(), deaf.getLocalPort(), deaf.getLocalAddress()));
            shielded.meet(caller.address());
            caller.trySend(ONE);
            shielded.trySend(TWO);
            pollUntil(() -> caller.hasFrames(1) && shielded.hasFrames(1), caller, shielded);

            assertThat(shielded.inbox.frames).containsExactly(new byte[] {ONE});
        }
    }

    @Test
    void aFullConnectionHoldsTheSenderBackAndThenDeliversAll() throws Exception {
        connect();
        Random random = new Random(1);
        List<byte[]> sent = new ArrayList<>(b.inbox.frames);
        while (true) {
            byte[] frame = new byte[random.nextInt(a.channel.maxFrameLength() + 1)];
            random.nextBytes(frame);
            if (!a.trySend(frame)) {
                break;
            }
            sent.add(frame);
        }
        pollUntil(() -> b.hasFrames(sent.size()), a, b);

        assertThat(b.inbox.frames).containsExactlyElementsOf(sent);
        assertThat(a.trySend(new byte[a.channel.maxFrameLength()])).isTrue();
    }

    @Test
    void aPeerThatClosesDeliversItsLastFrameAndBreaksNothing() throws Exception {
        connect();
        a.trySend(TWO);
        a.close();
        pollUntil(() -> b.channel.claim(1) == Channel.NO_ROOM, b);

        assertThat(b.inbox.frames).hasSize(2);
        assertThat(b.inbox.breaks).isEmpty();
    }

    @Test
    void aPeerThatHasGivenThisRankUpBreaksTheChannel() throws Exception {
        connect();
        assertThat(a.channel.tryDisconnect()).isTrue();
        pollUntil(b::isBroken, b);

        assertThat(b.inbox.breaks).singleElement().asString().contains("127.0.0.1 was lost", "closed by the other");
    }

    @Test
    void aPeerThatRefusesOrNeverAnswersIsGivenUpWithTheCure() throws Exception {
        try (Socket deaf = boundSocket();
                ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Station refused = new Station(Duration.ofSeconds(1));
                Station ignored = new Station(Duration.ofSeconds(1))) {
            refused.meet(new TcpAddress(1, deaf.getLocalPort(), deaf.getLocalAddress()));
            ignored.meet(new TcpAddress(1, mute.getLocalPort(), mute.getInetAddress()));
            refused.trySend(ONE);
            ignored.trySend(ONE);
            pollUntil(() -> refused.isBroken() && ignored.isBroken(), refused, ignored);

            assertThat(refused.inbox.breaks)
                    .singleElement()
                    .asString()
                    .contains("127.0.0.1:" + deaf.getLocalPort(), "failure.seconds", "refused", "setting address");
            assertThat(ignored.inbox.breaks).singleElement().asString().contains("not answered");
        }
    }

    @Test
    void anArrivalRingsTheBellOfARankThatDoesNotPoll() throws Exception {
        connect();
        Doorbell bell = b.btl.doorbell();
        for (int round = 0; round < 3; round++) {
            int token = bell.arm();
            b.btl.beforeSleep();
            a.trySend(TWO);
            pollUntil(() -> bell.arm() != token);

            assertThat(b.btl.poll()).isPositive();
        }
    }

    private void connect() throws Exception {
        a.trySend(ONE);
        pollUntil(() -> b.hasFrames(1), a, b);
    }

    /** Holds a port on which nothing listens. */
    private static Socket boundSocket() throws Exception {
        Socket socket = new Socket();
        socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        return socket;
    }
}
