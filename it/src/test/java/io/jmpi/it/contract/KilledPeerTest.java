package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A process that is killed while large messages cross in both directions, with no launcher to end the others. */
class KilledPeerTest {
    private static final int BYTES = 16 << 20;

    /** Not the shm provider, which cannot outlive a peer that dies holding one of its locks. See docs/settings.md. */
    static List<Network> networks() {
        return Network.plain().stream()
                .filter(network -> !network.transport().equals("ofi/shm"))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("networks")
    void theSurvivorsAreToldAndGoOn(Network network) {
        try (Rendezvous rendezvous = Rendezvous.open(3);
                Jmpirun.Running first = start(rendezvous, 0, network);
                Jmpirun.Running victim = start(rendezvous, 1, network);
                Jmpirun.Running last = start(rendezvous, 2, network)) {
            victim.awaitLines("under way", 1);
            victim.signal("KILL");
            for (Jmpirun.Running survivor : List.of(first, last)) {
                assertThat(survivor.await().assertSuccess().lines()).endsWith("lost rank 1", "went on");
            }
        }
    }

    /** Over sm the victim may be frozen in the middle of a copy into a survivor's buffer, and is then killed. */
    @ParameterizedTest
    @MethodSource("networksToFreeze")
    void aFrozenRankIsGivenUpAndRefusedOnWaking(Network plain) {
        Network network = plain.with("impatient", Map.of("failure.seconds", "5"));
        try (Rendezvous rendezvous = Rendezvous.open(3);
                Jmpirun.Running first = start(rendezvous, 0, network);
                Jmpirun.Running victim = start(rendezvous, 1, network);
                Jmpirun.Running last = start(rendezvous, 2, network)) {
            victim.awaitLines("under way", 1);
            victim.signal("STOP");

            String warnings = first.await().stderr() + last.await().stderr();
            assertThat(first.await().assertSuccess().lines()).endsWith("lost rank 1", "went on");
            assertThat(last.await().assertSuccess().lines()).endsWith("lost rank 1", "went on");
            if (warnings.contains("Killing process " + victim.process().pid())) {
                victim.await().assertExitCode(137);
            } else {
                victim.signal("CONT");
                assertThat(victim.await().assertExitCode(1).stderr()).contains("MpiException");
            }
        }
    }

    /** Not the simulated cards, whose processes share locks: to freeze one can stop its peers' cards too. */
    static List<Network> networksToFreeze() {
        return networks().stream()
                .filter(network -> !network.transport().startsWith(Network.FULL ? "ofi/efa" : "ofi/"))
                .toList();
    }

    private static Jmpirun.Running start(Rendezvous rendezvous, int rank, Network network) {
        return network.worker(rendezvous, "1g", KilledPeerTest.class, Integer.toString(rank));
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), Integer.parseInt(args[0]))) {
            Communicator world = mpi.world();
            try (Kind.Owned out = Kind.CONFINED.allocate(mpi, BYTES);
                    Kind.Owned in = Kind.CONFINED.allocate(mpi, BYTES)) {
                exchangeWithRankOne(world, out.buffer(), in.buffer());
            } catch (PeerFailedException e) {
                System.out.println("lost rank " + e.rank());
            }
            MpiBuffer in = Payloads.empty(Payloads.LARGE);
            world.sendRecv(Payloads.of(Payloads.LARGE, 1), 2 - world.rank(), 1, in, 2 - world.rank(), 1);
            Payloads.check(in, 1);
            // After a failure, closing hardly waits, so each must know that the other has its message.
            world.sendRecv(Payloads.empty(0), 2 - world.rank(), 2, in, 2 - world.rank(), 2);
            System.out.println("went on");
        }
    }

    private static void exchangeWithRankOne(Communicator world, MpiBuffer out, MpiBuffer in) {
        for (int round = 0; ; round++) {
            int peer = world.rank() == 1 ? 2 * (round % 2) : 1;
            world.sendRecv(out, peer, 0, in, peer, 0);
            if (round == 4) {
                System.out.println("under way");
            }
        }
    }
}
