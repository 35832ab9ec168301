package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** However a job ends, nothing of it remains. These ranks never join, so no connection tells them to go. */
class CleanupTest {
    @TempDir
    Path temporary;

    private Running startLingering() {
        return Jmpirun.of("-n", "2", "--grace-period", "1")
                .program(Plain.class, "linger")
                .env("TMPDIR", temporary.toString())
                // A test run in the background would hand down an ignored INT.
                .prefix("env", "--default-signal")
                .start();
    }

    private static List<Long> pids(List<String> lines, int column) {
        return lines.stream()
                .map(line -> Long.parseLong(line.split(" ")[column]))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"INT, 130", "TERM, 143", "KILL, 137"})
    void aSignalLeavesNoProcessOrFile(String signal, int exitCode) throws IOException, InterruptedException {
        try (Running job = startLingering()) {
            List<String> ready = job.awaitLines("ready", 2);
            List<Long> processes =
                    job.process().descendants().map(ProcessHandle::pid).toList();
            assertThat(processes).containsAll(pids(ready, 1)).containsAll(pids(ready, 2));
            // The scratch folder is named after the job, as the files of libfabric's shm provider are.
            Path region =
                    Files.createFile(Path.of("/dev/shm", temporary.toFile().list()[0] + "-ofi-1"));

            job.signal(signal);

            job.await().assertExitCode(exitCode);
            if (signal.equals("KILL")) {
                Processes.assertEventually(
                        "all processes end", () -> processes.stream().allMatch(Processes::isGone));
            }
            assertThat(processes).allMatch(Processes::isGone);
            assertThat(region).doesNotExist();
            assertThat(temporary).isEmptyDirectory();
            for (long rank : pids(ready, 1)) {
                assertThat(Path.of("/tmp/hsperfdata_" + System.getProperty("user.name") + "/" + rank))
                        .doesNotExist();
            }
        }
    }

    @Test
    void ranksDieEvenIfTheReaperIsKilledWithTheLauncher() throws InterruptedException {
        try (Running job = startLingering()) {
            List<String> ready = job.awaitLines("ready", 2);
            List<Long> ranks = pids(ready, 1);
            List<ProcessHandle> ranksChildren = pids(ready, 2).stream()
                    .flatMap(pid -> ProcessHandle.of(pid).stream())
                    .toList();

            job.process()
                    .children()
                    .filter(child -> !ranks.contains(child.pid()))
                    .forEach(ProcessHandle::destroyForcibly);
            job.signal("KILL");

            Processes.assertEventually("the ranks end", () -> ranks.stream().allMatch(Processes::isGone));
            ranksChildren.forEach(ProcessHandle::destroyForcibly);
        }
    }

    @Test
    void aRanksChildrenEndWithItAndADaemonDoesNotHoldTheJobUp() {
        Result result = Jmpirun.of("-n", "1")
                .program(Plain.class, "abandon-children")
                .run()
                .assertSuccess();

        List<Long> children = Stream.of(result.stdout().strip().split(" "))
                .map(Long::parseLong)
                .toList();
        ProcessHandle.of(children.get(1)).orElseThrow().destroyForcibly();
        assertThat(Processes.isGone(children.get(0))).isTrue();
    }

    @Test
    void aTimeoutEndsTheJob() {
        Result result = Jmpirun.of("-n", "2", "--timeout", "0.5")
                .program(Plain.class, "linger")
                .run();

        assertThat(result.assertExitCode(124).stderr())
                .startsWith("Hang report for a job of 2:")
                .endsWith("jmpirun: the job timed out after 0.5 s (--timeout)\n");
    }

    @Test
    void whenAllRanksThrowOneTraceIsShownAndNeitherPoolsNorHooksHoldThemUp() {
        Result result =
                Jmpirun.of("-n", "3").program(Plain.class, "throw").run().assertExitCode(1);

        assertThat(result.stderr())
                .startsWith("Exception in thread \"main\" java.lang.IllegalStateException: planted\n\tat ")
                .containsOnlyOnce("Exception in thread")
                .containsPattern("\njmpirun: rank \\d threw java.lang.IllegalStateException: planted\n$");
        assertThat(result.stdout()).contains("own handler");
    }

    /** With large regions, the heap that the agent keeps in reserve frees none of them. */
    @ParameterizedTest
    @CsvSource({"-XX:G1HeapRegionSize=1m", "-XX:G1HeapRegionSize=8m"})
    void aFullHeapEndsTheJobAndIsNamed(String regions) {
        Result result = Jmpirun.of("-n", "1", "-Xmx48m", "-XX:+UseG1GC", regions)
                .program(Plain.class, "fill-heap")
                .run();

        assertThat(result.assertExitCode(1).stderr()).contains("java.lang.OutOfMemoryError", "jmpirun: rank 0");
    }

    @Test
    void anExceptionOnAnyThreadEndsTheJob() {
        Result result = Jmpirun.of("-n", "1")
                .program(Plain.class, "throw-in-thread")
                .run()
                .assertExitCode(1);

        assertThat(result.stderr()).startsWith("Exception in thread \"loader\"").contains("rank 0 threw");
    }
}
