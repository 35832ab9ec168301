package io.jmpi.launcher.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReaperTest {
    @Test
    void removesAKilledRanksCountersButFollowsNoLink(@TempDir Path elsewhere) throws IOException {
        Path own = Files.createTempDirectory(Path.of("/tmp"), "hsperfdata_");
        Path link = Files.createSymbolicLink(Path.of(own + "-link"), elsewhere);
        Process rank = new ProcessBuilder("setsid", "sleep", "100").start();
        Path counters = Files.createFile(own.resolve(Long.toString(rank.pid())));
        Path bystander = Files.createFile(elsewhere.resolve(counters.getFileName()));
        try {
            try (Reaper reaper = Reaper.start(ThreadLocalRandom.current().nextLong(), 0)) {
                reaper.started(rank);
            }

            assertThat(counters).doesNotExist();
            assertThat(bystander).exists();
        } finally {
            rank.destroyForcibly();
            Files.deleteIfExists(counters);
            Files.delete(link);
            Files.delete(own);
        }
    }
}
