package io.jmpi.it.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Drill;
import io.jmpi.it.contract.Network;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which network a job takes when its ranks have different means. */
class TransportChoiceTest {
    private static final Map<String, String> USABLE =
            Map.of("libfabric", Network.ofiTcp().settings().get("libfabric"));
    private static final Map<String, String> ABSENT = Map.of("libfabric", "/absent/libfabric.so");

    @Test
    void libfabricIsTakenIfEveryRankHasIt() {
        assertThat(outcomes(List.of(USABLE, USABLE, USABLE))).allMatch(name -> name.startsWith("ofi/"));
    }

    @Test
    void oneRankWithoutItTurnsAllToTcp() {
        assertThat(outcomes(List.of(USABLE, ABSENT, USABLE))).containsOnly("tcp");
        assertThat(outcomes(List.of(USABLE, USABLE, Map.of("transport", "tcp"))))
                .containsOnly("tcp");
    }

    @Test
    void libfabricThatWasNamedIsNotGivenUp() {
        assertThat(outcomes(List.of(Network.ofiTcp().settings(), ABSENT)))
                .allMatch(message -> message.contains("rank 0 uses ofi/tcp but rank 1 uses tcp"));
    }

    @Test
    void aRankWithNoNetworkIsToldWhatToAdd() {
        assertThat(outcomes(List.of(Map.of("transport", "sm"), ABSENT)))
                .allMatch(message -> message.contains("Add ofi or tcp"));
    }

    @Test
    void theFallbackExplainsItselfOnce() {
        Jmpirun.Result result = Jmpirun.of("-n", "4", "-Djmpi.simulated.hosts=2")
                .env("JMPI_LIBFABRIC", ABSENT.get("libfabric"))
                .program(Drilled.class)
                .run()
                .assertSuccess();

        assertThat(result.lines()).containsExactly("[self, tcp, sm, tcp]");
        assertThat(result.stderr()).containsOnlyOnce("uses plain tcp").contains("sm,tcp", "/absent/libfabric.so");
    }

    @Test
    void infoListsTheAddressesAndChecksTheSetting() {
        assertThat(Jmpirun.jmpi("info").env("JMPI_ADDRESS", "absent0").run().stdout())
                .containsPattern("tcp +available on .*127\\.0\\.0\\.1 \\(lo\\)")
                .contains("the setting address is absent0");
    }

    /** Runs every collective, and says how. */
    static final class Drilled {
        public static void main(String[] args) {
            try (Mpi mpi = Mpi.init()) {
                Drill.onHost(mpi, mpi.world()).runAll(20_011);
                if (mpi.world().rank() == 0) {
                    System.out.println(
                            IntStream.range(0, 4).mapToObj(mpi::transportTo).toList());
                }
            }
        }
    }

    /** Gives each rank a simulated host, and returns its transport to the next rank or why it could not join. */
    private static List<String> outcomes(List<Map<String, String>> settings) {
        try (Rendezvous rendezvous = Rendezvous.open(settings.size());
                ExecutorService threads = Executors.newCachedThreadPool()) {
            return IntStream.range(0, settings.size())
                    .mapToObj(rank ->
                            CompletableFuture.supplyAsync(() -> outcome(rendezvous, rank, settings.get(rank)), threads))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
        }
    }

    private static String outcome(Rendezvous rendezvous, int rank, Map<String, String> settings) {
        Mpi.Builder builder = Mpi.builder().set("simulated.hosts", "100");
        settings.forEach(builder::set);
        try (Mpi mpi = builder.join(rendezvous.ticket(), rank)) {
            int[] count = {1};
            mpi.world().allReduce(MpiBuffer.of(count), Op.SUM);
            assertThat(count).containsExactly(mpi.world().size());
            return mpi.transportTo((rank + 1) % count[0]);
        } catch (MpiException e) {
            return e.getMessage();
        }
    }
}
