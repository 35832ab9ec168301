package io.jmpi.it.embed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Processes that die by SIGKILL at seeded moments, in collectives and in recovery. Survivors serve the next run. */
class RandomKillTest {
    private static final Process[] WORKERS = new Process[Mortal.RANKS];

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("jmpi.test.kills", Network.FULL ? 200 : 8));
    }

    @AfterAll
    static void endWorkers() {
        for (Process worker : WORKERS) {
            if (worker != null) {
                worker.destroyForcibly();
            }
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void survivorsAgreeOnWhoIsLeft(long seed) throws Exception {
        try {
            run(seed);
        } catch (Exception | AssertionError e) {
            endWorkers();
            throw e;
        }
    }

    private static void run(long seed) throws IOException, InterruptedException {
        Mortal.Fate fate = Mortal.Fate.of(seed);
        List<Integer> survivors = new ArrayList<>();
        Set<String> histories = new HashSet<>();
        try (Rendezvous rendezvous = Rendezvous.open(Mortal.RANKS)) {
            for (int rank = 0; rank < Mortal.RANKS; rank++) {
                if (WORKERS[rank] == null || !WORKERS[rank].isAlive()) {
                    WORKERS[rank] = start(rank);
                }
                WORKERS[rank]
                        .outputWriter(UTF_8)
                        .append(seed + " " + rendezvous.ticket() + "\n")
                        .flush();
            }
            for (int rank = 0; rank < Mortal.RANKS; rank++) {
                if (fate.victims().contains(rank)) {
                    assertThat(WORKERS[rank].waitFor())
                            .as("rank %d of %s", rank, fate)
                            .isEqualTo(137);
                } else {
                    survivors.add(rank);
                    histories.add(WORKERS[rank].inputReader(UTF_8).readLine());
                }
            }
        }
        assertThat(histories).as("%s", fate).singleElement().asString().endsWith("left: " + survivors);
    }

    private static Process start(int rank) throws IOException {
        return new ProcessBuilder(
                        Jmpirun.JAVA,
                        "-Xmx256m",
                        "-Djmpi.test.root=" + Jmpirun.ROOT,
                        "-XX:TieredStopAtLevel=1",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Mortal.class.getName(),
                        Integer.toString(rank))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }
}
