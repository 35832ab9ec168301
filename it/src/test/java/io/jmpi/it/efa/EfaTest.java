package io.jmpi.it.efa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.efa.SimulatedEfa.Control;
import io.jmpi.it.efa.SimulatedEfa.Counter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to EFA, on the simulated NICs. */
@ParameterizedClass(name = "{0}")
@MethodSource("nics")
record EfaTest(SimulatedEfa efa) {
    static List<SimulatedEfa> nics() {
        return SimulatedEfa.all().stream()
                .filter(efa -> Network.FULL || efa.rdma())
                .toList();
    }

    private Jmpirun job(int ranks, String scenario) {
        return Jmpirun.of("-n", Integer.toString(ranks))
                .args(Network.of(efa).options())
                .args(
                        scenario.equals("fork")
                                ? new String[] {"-Djdk.lang.Process.launchMechanism=FORK"}
                                : new String[0])
                .program(EfaTest.class, scenario, efa.version(), Boolean.toString(efa.rdma()), Jmpirun.ROOT.toString());
    }

    /** Or else the other tests would show less than they claim to. */
    @Test
    void theNicsReorderPacketsAndCheckKeys() {
        long overtaken = efa.count(Counter.OVERTAKEN);
        long reads = efa.count(Counter.READS);
        long faults = efa.count(Counter.KEY_FAULTS);
        long regions = efa.count(Counter.REGIONS);
        Network.of(efa).run(2, mpi -> {
            int peer = 1 - mpi.world().rank();
            for (int i = 0; i < 500; i++) {
                mpi.world().send(Payloads.of(8, i), peer, 0);
            }
            for (int i = 0; i < 500; i++) {
                MpiBuffer received = Payloads.empty(8);
                mpi.world().recv(received, peer, 0);
                Payloads.check(received, i);
            }
            mpi.world().broadcast(mpi.allocate(Datatype.BYTE, 8 << 20), 0);
        });

        assertThat(efa.count(Counter.OVERTAKEN)).isGreaterThan(overtaken);
        assertThat(efa.count(Counter.READS) > reads).as("RDMA reads").isEqualTo(efa.rdma());
        assertThat(efa.count(Counter.KEY_FAULTS)).isEqualTo(faults);
        assertThat(efa.count(Counter.REGIONS)).isEqualTo(regions);
    }

    @Test
    void eightRanksSpreadOverTwoNicsAndWindowsAddNoEndpoint() {
        // An earlier job of this JVM may have had to leave its endpoints open. See docs/efa.md.
        List<Long> expected = List.of(efa.endpointsOn(0) + 4, efa.endpointsOn(1) + 4);
        Network.of(efa).run(8, mpi -> {
            List<Window> windows = new ArrayList<>();
            mpi.world().barrier();
            assertThat(List.of(efa.endpointsOn(0), efa.endpointsOn(1))).isEqualTo(expected);
            mpi.world().barrier();
            for (int i = 0; i < 20; i++) {
                windows.add(Window.allocate(mpi.world(), Datatype.INT, 1));
            }
            assertThat(List.of(efa.endpointsOn(0), efa.endpointsOn(1))).isEqualTo(expected);
            windows.forEach(Window::close);
        });
    }

    /** By PCI address the NICs come as 0, 2, 1, 3. */
    @Test
    void ranksTakeTheWorkingNicsInTheOrderOfTheBus() {
        Jmpirun job = job(3, "nic").env(Control.CARDS.variable(), "4").env(Control.CARDS_DOWN.variable(), "1");

        assertThat(job.run().assertSuccess().lines())
                .containsExactlyInAnyOrder("rank 0 on 2", "rank 1 on 1", "rank 2 on 3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "2"})
    void trafficThatIsDroppedOrBouncedNamesThePeerAndTheSecurityGroup(String fate) {
        Jmpirun.Result result = job(2, "nic")
                .env(Control.TRAFFIC.variable(), fate)
                .env("JMPI_OFI_CONNECT_SECONDS", "1")
                .run()
                .assertExitCode(1);

        assertThat(result.stderr()).containsPattern("PeerFailedException: .* rank [01] failed: .*security group");
    }

    @Test
    void aRankThatFailsBeforeItHasPolledDoesNotKeepItsPeerFromClosing() {
        assertThatThrownBy(() -> Network.of(efa).run(2, mpi -> {
                    if (mpi.world().rank() == 0) {
                        Payloads.nudge(mpi.world(), 1);
                        throw new IllegalStateException("planted");
                    }
                    Payloads.awaitNudge(mpi.world(), 0);
                    Payloads.awaitNudge(mpi.world(), 0);
                }))
                .hasMessage("planted");
    }

    /** The higher limit has room for the provider's packets, but not for jmpi's as well. */
    @ParameterizedTest
    @ValueSource(ints = {64, 8192})
    void aLowLimitOnLockedMemoryIsRefusedWithItsCure(int kib) {
        Jmpirun.Result result = job(2, "nic")
                .env(Control.MEMLOCK.variable(), "1")
                .prefix("prlimit", "--memlock=" + (kib << 10))
                .run();

        assertThat(result.exitCode()).isBetween(1, 2);
        assertThat(result.stderr()).contains(kib + " KiB", "ulimit -l unlimited");
    }

    /** The provider would abort the process when it could not lock a later NIC's packets. */
    @Test
    void aLimitOnLockedMemoryThatSuitsOnlyOneNicLeavesTheOthersOut() {
        Jmpirun.Result result = job(2, "nic, then unlimited")
                .env("JMPI_SIMULATED_HOSTS", "2")
                .env(Control.CARDS.variable(), "4")
                .env(Control.MEMLOCK.variable(), "1")
                .env(Map.of("FI_EFA_TX_SIZE", "64", "FI_EFA_RX_SIZE", "64"))
                .prefix("prlimit", "--memlock=" + (8 << 20))
                .run()
                .assertSuccess();

        assertThat(result.lines()).containsExactlyInAnyOrder("rank 0 on 0", "rank 1 on 0");
        assertThat(result.stderr()).containsOnlyOnce("without some of its NICs").contains("ulimit -l unlimited");
    }

    @ParameterizedTest
    @ValueSource(strings = {"spawn", "fork"})
    void aChildProcessAndTheTrafficBothGoOn(String scenario) {
        Jmpirun job = job(2, scenario).env(Control.OLD_KERNEL.variable(), "1");

        assertThat(job.run().assertSuccess().lines()).containsExactly("child", "child");
    }

    public static void main(String[] args) throws Exception {
        SimulatedEfa efa = new SimulatedEfa(args[1], Boolean.parseBoolean(args[2]));
        try (Mpi mpi = Mpi.init()) {
            // Only now, since it would pass for a misspelt setting.
            System.setProperty("jmpi.test.root", args[3]);
            Communicator world = mpi.world();
            if (args[0].endsWith("unlimited")) {
                // The provider sizes its pools by the NIC's queues, and not by the shorter ones that the test asks for.
                efa.set(Control.MEMLOCK, 0);
            }
            world.barrier();
            if (args[0].startsWith("nic")) {
                IntStream.range(0, 4)
                        .filter(nic -> efa.endpointsOn(nic) > 0)
                        .forEach(nic -> System.out.println("rank " + world.rank() + " on " + nic));
                return;
            }
            MpiBuffer in = mpi.allocate(Datatype.BYTE, Payloads.LARGE);
            Request receive = world.irecv(in, 1 - world.rank(), 0);
            Request send = world.isend(Payloads.of(Payloads.LARGE, 4), 1 - world.rank(), 0);
            new ProcessBuilder("echo", "child").inheritIO().start().waitFor();
            Request.awaitAll(receive, send);
            Payloads.check(in, 4);
        }
    }
}
