package io.jmpi.stress;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.openjdk.jcstress.Main;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;
import org.openjdk.jcstress.infra.runners.TestList;

/**
 * Runs every jcstress test of this module in the interpreter, in C1, in C2, and in C2 with randomised scheduling. The
 * log and the report stay in {@code target}. The forks of jcstress talk to it over one socket on loopback.
 */
class JcstressTest {
    static final int STRIDE = 256;
    static final int STRIDES = 8;

    private static final int DEADLINE_MINUTES = 15;

    @Test
    void theAnnotationProcessorHasFoundTheTests() {
        assertThat(TestList.tests().stream().map(name -> name.replaceAll(".*\\.(\\w+Stress).*", "$1")))
                .contains("EngineLockStress", "RingStress", "QueueStress", "DoorbellStress", "ExposureTableStress");
    }

    @Test
    @Timeout(value = DEADLINE_MINUTES + 1, unit = TimeUnit.MINUTES)
    @EnabledIfSystemProperty(named = "jmpi.test.full", matches = "true", disabledReason = "only with --full")
    void everyTestRunsAndNoneHasAForbiddenOutcome() throws Exception {
        Path directory = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "jcstress");
        Path log = directory.resolve("log");
        Process jcstress = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        existingClassPath(),
                        Main.class.getName(),
                        "-m=quick",
                        "-sc=false",
                        "-c=2",
                        "-af=NONE",
                        "-iters=3",
                        "-time=500",
                        "-strideSize=" + STRIDE,
                        "-strideCount=" + STRIDES)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(jcstress.waitFor(DEADLINE_MINUTES, TimeUnit.MINUTES))
                    .as("jcstress ended in time; see %s", log)
                    .isTrue();
        } finally {
            jcstress.descendants().forEach(ProcessHandle::destroyForcibly);
            jcstress.destroyForcibly();
        }

        String output = Files.readString(log);
        assertThat(jcstress.exitValue())
                .as("%s%nSee %s", output.substring(Math.max(0, output.length() - 4000)), log)
                .isZero();
        // jcstress also succeeds if it could not schedule a test, or could not link it.
        Collection<TestResult> results = resultsIn(directory);
        assertThat(results)
                .as("see %s", log)
                .allMatch(each -> each.status() == Status.NORMAL && each.getTotalCount() > 0);
        assertThat(results.stream().map(TestResult::getName)).containsAll(TestList.tests());
    }

    /** Maven also lists this module's main classes, which do not exist, and jcstress then stops padding its results. */
    private static String existingClassPath() {
        return Stream.of(System.getProperty("java.class.path").split(":"))
                .filter(entry -> Files.exists(Path.of(entry)))
                .collect(Collectors.joining(":"));
    }

    private static Collection<TestResult> resultsIn(Path directory) throws IOException, ClassNotFoundException {
        InProcessCollector results = new InProcessCollector();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".bin.gz")).toList()) {
                DiskReadCollector reader = new DiskReadCollector(file.toString(), results);
                reader.dump();
                reader.close();
            }
        }
        return results.getTestResults();
    }
}
