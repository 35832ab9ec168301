package io.jmpi.it.efa;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.Request;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.efa.SimulatedEfa.Control;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An embedded rank whose peer is lost when half of a long message has arrived, and whose provider says nothing. */
class LostPeerTest {
    private static final int BYTES = 128 << 20;
    private static final int SIGKILL = 9;
    private static final int SIGSTOP = 19;

    /** Without RDMA a message moves only while its sender polls. */
    static List<SimulatedEfa> nics() {
        return SimulatedEfa.all().stream().filter(efa -> !efa.rdma()).toList();
    }

    static List<Network> tcpProviders() {
        return Network.sampled().stream()
                .filter(network -> network.transport().equals("ofi/tcp"))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("nics")
    void theReceiverGoesOnThoughItsNicReportsTheDeathLate(SimulatedEfa efa) {
        loseTheSender(Network.of(efa), SIGKILL);
    }

    @ParameterizedTest
    @MethodSource("tcpProviders")
    void theReceiverGoesOnThoughItsSenderIsFrozen(Network network) {
        loseTheSender(network.with("impatient", Map.of("failure.seconds", "5")), SIGSTOP);
    }

    @SuppressWarnings("try") // the sender need only be ended
    private static void loseTheSender(Network network, int signal) {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Jmpirun.Running receiver = start(network, rendezvous, 0, signal);
                Jmpirun.Running sender = start(network, rendezvous, 1, signal)) {
            assertThat(receiver.await().assertSuccess().lines()).containsExactly("went on");
        }
    }

    private static Jmpirun.Running start(Network network, Rendezvous rendezvous, int rank, int signal) {
        return Jmpirun.java(network.options())
                .program(LostPeerTest.class, Integer.toString(rank), Integer.toString(signal))
                .env(Network.TICKET, rendezvous.ticket())
                .env(Control.ERROR_MILLIS.variable(), "4000")
                .start();
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]))) {
            Communicator world = mpi.world();
            MpiBuffer buffer = mpi.allocate(Datatype.BYTE, BYTES);
            MemorySegment bytes = buffer.segment();
            long[] sendersPid = {ProcessHandle.current().pid()};
            // The signal is rehearsed with the number 0, so that the real one takes no time to link.
            StandIn.callIn("libc.so.6", "kill", sendersPid[0], 0);
            world.broadcast(MpiBuffer.of(sendersPid), 1);
            if (world.rank() == 1) {
                bytes.fill((byte) 1);
                world.send(buffer, 0, 0);
                return;
            }
            Request receive = world.irecv(buffer, 1, 0);
            while (bytes.get(JAVA_BYTE, 0) == 0) {
                receive.test();
            }
            StandIn.callIn("libc.so.6", "kill", sendersPid[0], Integer.parseInt(args[1]));
            assertThatThrownBy(receive::await).isInstanceOf(PeerFailedException.class);

            MpiBuffer echo = Payloads.empty(8);
            mpi.self().sendRecv(Payloads.of(8, 1), 0, 0, echo, 0, 0);
            Payloads.check(echo, 1);
            System.out.println("went on");
        }
    }
}
