package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import io.jmpi.runtime.bootstrap.protocol.Version;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs without a launcher: this JVM is the driver, and plain JVMs are its workers. */
class RendezvousTest {
    private static Jmpirun java() {
        return Jmpirun.command(Jmpirun.JAVA, "--enable-native-access=ALL-UNNAMED");
    }

    private static Running worker(Rendezvous rendezvous, int rank, String task) {
        return java().program(Ranks.class, "worker", Integer.toString(rank), task)
                .stdin(rendezvous.ticket())
                .start();
    }

    @Test
    void workersFormAJobAndPrintNothingOfTheirOwn() {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Running first = worker(rendezvous, 0, "finish");
                Running second = worker(rendezvous, 1, "finish")) {
            assertThat(first.await()).isEqualTo(second.await()).isEqualTo(new Result(0, "sum 1\nalive\n", ""));
        }
    }

    @Test
    void survivorsOfAKilledWorkerGetAnExceptionAndLiveOn() {
        try (Rendezvous rendezvous = Rendezvous.open(3);
                Running first = worker(rendezvous, 0, "loop");
                Running victim = worker(rendezvous, 1, "loop");
                Running third = worker(rendezvous, 2, "loop")) {
            victim.awaitLines("sum", 1);

            victim.signal("KILL");

            for (Running survivor : new Running[] {first, third}) {
                assertThat(survivor.await().assertSuccess().stdout())
                        .containsPattern("caught io.jmpi.PeerFailedException.*rank 1")
                        .endsWith("alive\n");
            }
        }
    }

    @Test
    void anAbortEndsTheJobButNoProcess() {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Running other = worker(rendezvous, 0, "loop");
                Running aborting = worker(rendezvous, 1, "abort")) {
            assertThat(other.await().assertSuccess().stdout()).contains("rank 1 aborted the job with code 9: planted");
            assertThat(aborting.await().assertSuccess().stdout()).endsWith("alive\n");
        }
    }

    @Test
    void anAbsentWorkerIsNamed() {
        try (Rendezvous rendezvous =
                        Rendezvous.builder(2).deadline(Duration.ofSeconds(2)).open();
                Running lonely = worker(rendezvous, 0, "finish")) {
            assertThat(lonely.await().stdout()).containsPattern("MpiTimeoutException: ranks? (0, )?1 of a job of 2");
        }
    }

    @Test
    void aWorkerOfAnotherVersionIsRefusedNamingBoth(@TempDir Path patch) throws IOException {
        Files.writeString(
                Files.createDirectories(patch.resolve("io/jmpi/runtime/bootstrap/protocol"))
                        .resolve("version.txt"),
                "0.0.7");
        String classPath = patch + File.pathSeparator + System.getProperty("java.class.path");

        try (Rendezvous rendezvous = Rendezvous.open(1)) {
            Result result = java().args("-cp", classPath, Ranks.class.getName(), "worker", "0", "finish")
                    .stdin(rendezvous.ticket())
                    .run();

            assertThat(result.stdout())
                    .contains("caught io.jmpi.MpiException", "jmpi 0.0.7", "jmpi " + Version.current());
        }
    }

    @Test
    void aProgramStartedAloneIsAJobOfOneThatLoadsNoNetty() {
        Result result =
                java().args("-verbose:class").program(Ranks.class, "sum").run().assertSuccess();

        assertThat(result.lines()).contains("sum 0 over self").noneMatch(line -> line.contains(".netty."));
    }
}
