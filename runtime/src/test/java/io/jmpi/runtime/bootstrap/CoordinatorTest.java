package io.jmpi.runtime.bootstrap;

import static io.jmpi.runtime.bootstrap.MembershipContract.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.PeerFailedException;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.MessageCodec;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.protocol.Version;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.sys.Handshake;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Connections that break the protocol, made by hand. */
class CoordinatorTest {
    private final Coordinator coordinator = Coordinator.bind(InetAddress.getLoopbackAddress(), 2);
    private final JobUri ticket = coordinator.ticket();

    @BeforeEach
    void serve() {
        coordinator.serve(null, null, Duration.ofSeconds(3));
    }

    @AfterEach
    void close() {
        coordinator.close();
    }

    @Test
    void silenceIsDropped() throws IOException {
        try (Socket socket = connect()) {
            assertThat(socket.getInputStream().readAllBytes()).hasSize(Handshake.CHALLENGE_BYTES);
        }
        assertThatTheJobForms();
    }

    @Test
    void aReportAfterAWrongProofIsNotRead() throws IOException {
        byte[] hello = MessageCodec.encode(new ClientMessage.Hello(Version.current(), 0, ticket.jobId()));
        byte[] wrongProof = new byte[Handshake.RESPONSE_BYTES];
        new Random(1).nextBytes(wrongProof);
        try (Socket socket = connect()) {
            socket.getInputStream().readNBytes(Handshake.CHALLENGE_BYTES);
            socket.getOutputStream()
                    .write(ByteBuffer.allocate(1000).put(wrongProof).put(hello).array());
            assertDropped(socket);
        }
        assertThatTheJobForms();
    }

    @Test
    void malformedReportsAreDropped() throws IOException {
        for (String hex : List.of("7fffffff", "ffffffff", "00000000", "0000000163", "0000000103", "0000000301ffff")) {
            try (Socket socket = authenticate()) {
                socket.getOutputStream().write(HexFormat.of().parseHex(hex));
                assertDropped(socket);
            }
        }
        assertThatTheJobForms();
    }

    @Test
    void anotherVersionIsRefusedNamingBoth() throws IOException {
        assertThat(Version.current()).matches("\\d+\\.\\d+.*");
        assertThat(answerTo(new ClientMessage.Hello("0.0.7", 0, ticket.jobId())))
                .contains("jmpi 0.0.7", "jmpi " + Version.current());
        assertThatTheJobForms();
    }

    @Test
    void aRankOutsideTheJobIsRefused() throws IOException {
        assertThat(answerTo(new ClientMessage.Hello(Version.current(), 2, ticket.jobId())))
                .contains("rank 2 is outside");
        assertThatTheJobForms();
    }

    @Test
    void aLostConnectionIsAFailure() throws IOException {
        try (Socket socket = authenticate()) {
            socket.getOutputStream()
                    .write(MessageCodec.encode(new ClientMessage.Hello(Version.current(), 1, ticket.jobId())));
        }
        Membership survivor = join(coordinator.ticket().reveal(), 0);

        assertThatThrownBy(() -> survivor.modex(new byte[0]))
                .isInstanceOf(PeerFailedException.class)
                .hasMessageStartingWith("rank 1 failed: its connection");
        survivor.leave();
    }

    @Test
    void aRankSendsNothingToACoordinatorThatEchoesItsProof() throws IOException {
        try (ServerSocket mock = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Membership member =
                    join(new JobUri(ticket.addresses(), mock.getLocalPort(), 1, 1, ticket.secret()).reveal(), 0);
            try (Socket socket = mock.accept()) {
                socket.getOutputStream().write(new byte[Handshake.CHALLENGE_BYTES]);
                socket.getInputStream().readNBytes(Handshake.RESPONSE_BYTES - Handshake.PROOF_BYTES);
                socket.getOutputStream().write(socket.getInputStream().readNBytes(Handshake.PROOF_BYTES));

                assertThatThrownBy(() -> member.modex(new byte[1])).hasMessageContaining("secret");
                assertDropped(socket);
            }
            member.leave();
        }
    }

    private Socket connect() throws IOException {
        return new Socket(ticket.addresses().getFirst(), ticket.port());
    }

    private Socket authenticate() throws IOException {
        Socket socket = connect();
        Handshake.call(ticket.secret(), socket.getInputStream(), socket.getOutputStream());
        return socket;
    }

    private String answerTo(ClientMessage.Hello hello) throws IOException {
        try (Socket socket = authenticate()) {
            socket.getOutputStream().write(MessageCodec.encode(hello));
            return ((ServerMessage.Ended)
                            MessageCodec.readServerMessage(new DataInputStream(socket.getInputStream()), 2))
                    .cause();
        }
    }

    private static void assertDropped(Socket socket) throws IOException {
        try {
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        } catch (SocketException closedWithBytesUnread) {
            assertThat(closedWithBytesUnread).hasMessageContaining("reset");
        }
    }

    private void assertThatTheJobForms() {
        List<Membership> job = List.of(
                join(coordinator.ticket().reveal(), 0),
                join(coordinator.ticket().reveal(), 1));
        assertThat(MembershipContract.modexOfAll(job)).allMatch(entries -> entries.size() == 2);
        job.forEach(Membership::leave);
    }
}
