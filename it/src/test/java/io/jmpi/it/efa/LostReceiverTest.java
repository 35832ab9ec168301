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
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An embedded rank whose long sends fail, one packet after another, while it sends to a living peer too. */
class LostReceiverTest {
    private static final int BYTES = 32 << 20;
    private static final int MESSAGES = 4;
    private static final int ERROR_MILLIS = 500;
    private static final int SIGKILL = 9;

    @ParameterizedTest
    @MethodSource("io.jmpi.it.efa.LostPeerTest#nics")
    @SuppressWarnings("try") // the victim need only be ended
    void longSendsToLivingPeersStillMove(SimulatedEfa efa) {
        try (Rendezvous rendezvous = Rendezvous.open(3);
                Jmpirun.Running sender = start(efa, rendezvous, 0);
                Jmpirun.Running victim = start(efa, rendezvous, 1);
                Jmpirun.Running receiver = start(efa, rendezvous, 2)) {
            assertThat(sender.await().assertSuccess().lines()).containsExactly("went on");
            assertThat(receiver.await().assertSuccess().lines()).containsExactly("went on");
        }
    }

    private static Jmpirun.Running start(SimulatedEfa efa, Rendezvous rendezvous, int rank) {
        return Jmpirun.java(Network.of(efa).options())
                .program(LostReceiverTest.class, Integer.toString(rank))
                .env(Network.TICKET, rendezvous.ticket())
                .env(Control.ERROR_MILLIS.variable(), Integer.toString(ERROR_MILLIS))
                .start();
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]))) {
            Communicator world = mpi.world();
            MpiBuffer buffer = mpi.allocate(Datatype.BYTE, BYTES);
            world.barrier();
            if (world.rank() == 1) {
                dieWhileReceiving(mpi, buffer);
            } else if (world.rank() == 0) {
                buffer.segment().fill((byte) 1);
                List<Request> sends = IntStream.range(0, MESSAGES)
                        .mapToObj(tag -> world.isend(buffer, 1, tag))
                        .toList();
                assertThatThrownBy(() -> Request.awaitAll(sends)).isInstanceOf(PeerFailedException.class);
            }
            exchangeUntilTheErrorsHaveCome(world);
            System.out.println("went on");
        }
    }

    private static void dieWhileReceiving(Mpi mpi, MpiBuffer first) {
        long pid = ProcessHandle.current().pid();
        // The signal is rehearsed with the number 0, so that the real one takes no time to link.
        StandIn.callIn("libc.so.6", "kill", pid, 0);
        Request receive = mpi.world().irecv(first, 0, 0);
        for (int tag = 1; tag < MESSAGES; tag++) {
            var _ = mpi.world().irecv(mpi.allocate(Datatype.BYTE, BYTES), 0, tag);
        }
        while (first.segment().get(JAVA_BYTE, BYTES / 8) == 0) {
            receive.test();
        }
        StandIn.callIn("libc.so.6", "kill", pid, SIGKILL);
    }

    /** Rank 0 decides when to stop. */
    private static void exchangeUntilTheErrorsHaveCome(Communicator world) {
        int peer = 2 - world.rank();
        long end = System.nanoTime() + Duration.ofMillis(2 * ERROR_MILLIS).toNanos();
        MpiBuffer out = Payloads.of(Payloads.LARGE, 1);
        MpiBuffer in = Payloads.empty(Payloads.LARGE);
        for (boolean more = true; more; ) {
            world.sendRecv(out, peer, 0, in, peer, 0, Duration.ofSeconds(60));
            Payloads.check(in, 1);
            int[] own = {System.nanoTime() < end ? 1 : 0};
            int[] theirs = new int[1];
            world.sendRecv(MpiBuffer.of(own), peer, 1, MpiBuffer.of(theirs), peer, 1);
            more = (world.rank() == 0 ? own : theirs)[0] == 1;
        }
    }
}
