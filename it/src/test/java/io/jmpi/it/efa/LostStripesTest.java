package io.jmpi.it.efa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.Request;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Kind;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.efa.SimulatedEfa.Control;
import io.jmpi.it.efa.SimulatedEfa.Counter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A transfer over four simulated NICs that is cut short. Rank 0 sends, and rank 1 receives. */
class LostStripesTest {
    private static final int BYTES = 32 << 20;
    private static final int SIGKILL = 9;
    private static final int SIGCONT = 18;
    private static final int SIGSTOP = 19;
    private static final String CASE = "TEST_CASE";

    /** The NIC reports the death later than the provider is given to end its transfers. */
    private static final int ERROR_MILLIS = 1500;

    @ParameterizedTest
    @CsvSource({"FOREIGN, 0", "FOREIGN, 1", "HEAP, 0", "HEAP, 1"})
    void theSurvivorGoesOnAndKeepsNothingRegistered(Kind kind, int victim) {
        assertThat(run(kind, "kill " + victim).get(1 - victim).assertSuccess().lines())
                .containsExactly("went on");
    }

    /** The key of allocated memory stays valid, so the NIC reads what the program has written since. */
    @ParameterizedTest
    @EnumSource(names = {"ALLOCATED", "FOREIGN"})
    void aReceiveFailsIfItsSenderHasTimedOutAndReusedTheBuffer(Kind kind) {
        assertThat(run(kind, "withdraw 1"))
                .allSatisfy(rank -> assertThat(rank.assertSuccess().lines()).containsExactly("went on"));
    }

    private static List<Jmpirun.Result> run(Kind kind, String scenario) {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Jmpirun.Running sender = start(rendezvous, 0, kind + " " + scenario);
                Jmpirun.Running receiver = start(rendezvous, 1, kind + " " + scenario)) {
            return List.of(sender.await(), receiver.await());
        }
    }

    private static Jmpirun.Running start(Rendezvous rendezvous, int rank, String scenario) {
        SimulatedEfa efa = TrafficTest.withRdma().getLast();
        return StripingTest.rank(efa, rendezvous, LostStripesTest.class, rank, "efa_0,efa_1,efa_2,efa_3")
                .env(CASE, scenario)
                .env(Control.ERROR_MILLIS.variable(), Integer.toString(ERROR_MILLIS))
                .start();
    }

    public static void main(String[] args) throws Exception {
        String[] scenario = System.getenv(CASE).split(" ", -1);
        Kind kind = Kind.valueOf(scenario[0]);
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]));
                Kind.Owned owned = kind.allocate(mpi, BYTES)) {
            SimulatedEfa efa = StripingTest.efaOf(args);
            Communicator world = mpi.world();
            long[] victimsPid = {ProcessHandle.current().pid()};
            // The signal is rehearsed with the number 0, so that the real one takes no time to link.
            StandIn.callIn("libc.so.6", "kill", victimsPid[0], 0);
            world.broadcast(MpiBuffer.of(victimsPid), Integer.parseInt(scenario[2]));
            // A first transfer gets the handshakes done. A collective's registrations would last until a later poll.
            if (world.rank() == 0) {
                world.send(owned.buffer(), 1, 0);
            } else {
                world.recv(owned.buffer(), 0, 0);
            }
            if (scenario[1].equals("kill")) {
                loseAPeer(efa, world, owned.buffer(), victimsPid[0]);
                MpiBuffer echo = Payloads.empty(8);
                mpi.self().sendRecv(Payloads.of(8, 1), 0, 0, echo, 0, 0);
                Payloads.check(echo, 1);
            } else {
                withdraw(world, owned.buffer(), victimsPid[0]);
                world.broadcast(Payloads.fill(owned.buffer(), world.rank()), 0);
                Payloads.check(owned.buffer(), 0);
            }
            System.out.println("went on");
        }
    }

    private static void loseAPeer(SimulatedEfa efa, Communicator world, MpiBuffer buffer, long victimsPid)
            throws InterruptedException {
        boolean isNative = buffer.segment().isNative();
        world.barrier();
        long regions = efa.count(Counter.REGIONS);
        Request request;
        if (world.rank() == 0) {
            buffer.segment().fill((byte) 1);
            request = world.isend(buffer, 1, 0);
        } else {
            // No read ends before the kill. A rank that is about to die need never see their end.
            boolean isVictim = victimsPid == ProcessHandle.current().pid();
            efa.set(Control.COMPLETION_MILLIS, isVictim ? 100 * ERROR_MILLIS : ERROR_MILLIS);
            long reads = efa.count(Counter.READS);
            request = world.irecv(buffer, 0, 0);
            while (efa.count(Counter.READS) == reads) {
                request.test();
            }
            long regionsInTransfer = efa.count(Counter.REGIONS);
            StandIn.callIn("libc.so.6", "kill", victimsPid, SIGKILL);
            // The first assertion loads many classes, which on a busy host outlasts the reads.
            assertThat(regionsInTransfer).isGreaterThanOrEqualTo(regions + (isNative ? 4 : 0));
        }
        assertThatThrownBy(request::await).isInstanceOf(PeerFailedException.class);

        // An array's staging buffers stay registered, and its pool may have grown.
        if (isNative) {
            assertThat(efa.count(Counter.REGIONS)).isEqualTo(regions);
        }
        buffer.segment().fill((byte) 0);
        Thread.sleep(ERROR_MILLIS / 3);
        Payloads.checkZero(buffer);
    }

    private static void withdraw(Communicator world, MpiBuffer buffer, long receiversPid)
            throws IOException, InterruptedException {
        if (world.rank() == 1) {
            Request receive = world.irecv(buffer, 0, 0);
            // The simulated NICs of both ranks share locks, which an idle rank does not hold.
            Thread.sleep(300);
            StandIn.callIn("libc.so.6", "kill", receiversPid, SIGSTOP);
            assertThatThrownBy(receive::await)
                    .isInstanceOf(MpiException.class)
                    .isNotInstanceOf(PeerFailedException.class);
            return;
        }
        while (!Files.readString(Path.of("/proc/" + receiversPid + "/status")).contains("(stopped)")) {
            Thread.sleep(10);
        }
        try {
            assertThatThrownBy(() -> world.send(Payloads.fill(buffer, 1), 1, 0, Duration.ofMillis(100)))
                    .isInstanceOf(MpiTimeoutException.class);
            Payloads.fill(buffer, 2);
        } finally {
            StandIn.callIn("libc.so.6", "kill", receiversPid, SIGCONT);
        }
    }
}
