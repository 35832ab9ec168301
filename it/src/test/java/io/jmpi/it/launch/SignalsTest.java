package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Preemption, forwarded signals and suspension. Rank 0 runs here, and rank 1 under an agent. */
class SignalsTest {
    /** Longer than the deadline of a test, so a job that waits for it fails. */
    private static final String FOR_EVER = "1000";

    @TempDir
    Path folder;

    /** Reduces until the file "stop" exists. Each rank takes as many seconds to save as its argument says. */
    public static final class Trainer {
        private Trainer() {}

        public static void main(String[] args) {
            try (Mpi mpi = Mpi.init()) {
                int rank = mpi.world().rank();
                Thread saver = new Thread(() -> save(rank, Integer.parseInt(args[rank])));
                Runtime.getRuntime().addShutdownHook(saver);
                System.out.println("ready " + ProcessHandle.current().pid());
                boolean[] stop = {false};
                while (!stop[0]) {
                    stop[0] = Files.exists(Path.of("stop"));
                    mpi.world().allReduce(MpiBuffer.of(stop), Op.LOR);
                    pause(20);
                }
            }
        }

        private static void save(int rank, int seconds) {
            System.out.println("saving " + rank);
            pause(1000L * seconds);
            System.out.println("saved " + rank);
        }

        private static void pause(long millis) {
            try {
                Thread.sleep(millis);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    @BeforeEach
    void writeRemoteShell() throws IOException {
        Files.writeString(folder.resolve("rsh"), "shift; echo $$ > agent; exec \"$@\"\n");
        Files.writeString(folder.resolve("wrapper"), "\"$@\"\nexit\n");
    }

    private Jmpirun onTwoHosts(String... options) {
        return Jmpirun.of("--rsh", "sh rsh", "-H", "localhost,far", "--transport", "tcp")
                .args(options)
                .isolated()
                .directory(folder);
    }

    /** Rank 0 is gone at once, so the other's main thread throws while its hook is at work. */
    @Test
    void afterTermARankBehindAWrapperSavesThoughItsPeerHasGone() {
        try (Running job = onTwoHosts("sh", "wrapper", "java")
                .program(Trainer.class, "0", "3")
                .start()) {
            job.awaitLines("ready", 2);

            job.signal("TERM");

            assertThat(job.await().assertExitCode(143).lines()).contains("saved 0", "saved 1");
        }
    }

    @Test
    void aTermThatOnlyAnotherHostGetsGivesAllRanksTheirTime() throws IOException {
        try (Running job = onTwoHosts().program(Trainer.class, "2", "2").start()) {
            job.awaitLines("ready", 2);

            terminate("agent");
            job.awaitLines("saving", 2);
            // A scheduler's signal to the launcher comes a little later, and is not a second one.
            job.signal("TERM");

            assertThat(job.await().assertExitCode(143).lines()).contains("saved 0", "saved 1");
        }
    }

    /** Each {@code cat} stands for one direction of the connection. Rank 1 prints more than may be in flight. */
    @Test
    void ranksKeepTheirTimeThoughTermEndsTheRemoteShellToo() throws IOException, InterruptedException {
        Files.writeString(folder.resolve("rsh"), """
                shift; mkfifo pipe; exec 3<&0; echo $$ > out
                { sh -c 'echo $$ > in; exec cat' <&3 | "$@"; } > pipe 2>/dev/null &
                exec cat pipe
                """);
        String script = """
                save() { echo saving; until [ -e cut ]; do sleep 0.05; done; sleep 2; seq 500000; touch saved; exit; }
                [ $JMPI_RANK = 0 ] || trap save TERM
                echo ready; while :; do sleep 0.05; done
                """;
        try (Running job =
                onTwoHosts("--grace-period", FOR_EVER, "sh", "-c", script).start()) {
            job.awaitLines("ready", 2);
            job.signal("TERM");
            job.awaitLines("saving", 1);

            terminate("out");
            terminate("in");
            Files.createFile(folder.resolve("cut"));

            Processes.assertEventually("the other host saves", () -> Files.exists(folder.resolve("saved")));
            assertThat(job.process().isAlive()).isTrue();
            job.signal("TERM");
            assertThat(job.await().assertExitCode(143).stderr()).contains("lost far");
        }
    }

    /** OpenSSH leaves a signal ignored if it was so at its start. */
    @Test
    void sshIgnoresTheSignalsThatASchedulerSendsToAllProcesses() throws IOException {
        Path ssh = Files.writeString(
                folder.resolve("ssh"), "#!/bin/sh\ngrep SigIgn /proc/$$/status >&2; shift; exec \"$@\"\n");
        Files.setPosixFilePermissions(ssh, PosixFilePermissions.fromString("rwx------"));

        Result result = Jmpirun.of("--rsh", ssh.toString(), "-H", "far", "true")
                .isolated()
                .run();

        long ignored =
                Long.parseUnsignedLong(result.assertSuccess().stderr().strip().split("\t")[1], 16);
        assertThat(BitSet.valueOf(new long[] {ignored << 1}).stream()).contains(10, 12, 15);
    }

    private void terminate(String fileWithPid) throws IOException {
        long pid = Long.parseLong(Files.readString(folder.resolve(fileWithPid)).strip());
        ProcessHandle.of(pid).orElseThrow().destroy();
    }

    @Test
    void aSecondSignalEndsTheRanksAtOnce() throws InterruptedException {
        try (Running job = onTwoHosts("--grace-period", FOR_EVER)
                .program(Trainer.class, FOR_EVER, FOR_EVER)
                .start()) {
            List<Long> ranks = pids(job);
            job.signal("TERM");
            job.awaitLines("saving", 2);
            Thread.sleep(500);

            job.signal("TERM");

            job.await().assertExitCode(143);
            assertThat(ranks).allMatch(Processes::isGone);
        }
    }

    @Test
    void aFailedRankGivesTheOthersNoGracePeriod() {
        try (Running job = onTwoHosts("--grace-period", FOR_EVER)
                .program(Trainer.class, FOR_EVER, FOR_EVER)
                .start()) {
            ProcessHandle.of(pids(job).getFirst()).orElseThrow().destroyForcibly();

            job.await().assertExitCode(137);
        }
    }

    @Test
    void theEndOfTheGracePeriodIsExplained() {
        String deaf = "trap '' TERM; echo ready; sleep " + FOR_EVER;
        try (Running job = onTwoHosts("--grace-period", "0.5", "sh", "-c", deaf).start()) {
            job.awaitLines("ready", 2);

            job.signal("TERM");

            assertThat(job.await().assertExitCode(143).stderr()).contains("the grace period of 0.5 s is over");
        }
    }

    @Test
    void userSignalsReachEveryRankOnRequest() {
        String script = "trap 'echo got USR1' USR1; trap 'echo got USR2; exit 0' USR2; echo ready;"
                + " while :; do sleep 0.05; done 2>/dev/null";
        try (Running job = onTwoHosts("--forward-signals", "USR1,sigusr2", "sh", "-c", script)
                .start()) {
            job.awaitLines("ready", 2);

            job.signal("USR1");
            job.awaitLines("got USR1", 2);
            job.signal("USR2");

            Result result = job.await().assertSuccess();
            assertThat(result.lines()).filteredOn("got USR2"::equals).hasSize(2);
            assertThat(result.stderr()).isEmpty();
        }
    }

    /** HotSpot would otherwise take the signal for one of its own, and only log a warning. */
    @Test
    void aForwardedUsr2IsNotTheOneThatTheJvmUses() {
        try (Running job = onTwoHosts("--forward-signals", "USR2")
                .program(Trainer.class, "0", "0")
                .start()) {
            job.awaitLines("ready", 2);
            job.signal("USR2");

            assertThat(job.await().assertExitCode(140).stderr()).contains("killed by signal USR2");
        }
    }

    @Test
    void aSuspendedJobStandsStillAndOutlastsTheFailureLimit() throws IOException, InterruptedException {
        try (Running job = onTwoHosts("-Djmpi.failure.seconds=5")
                .program(Trainer.class, "0", "0")
                .start()) {
            List<Long> processes = Stream.concat(
                            pids(job).stream(), Stream.of(job.process().pid()))
                    .toList();

            job.signal("TSTP");
            Processes.assertEventually("all stop", () -> processes.stream().allMatch(Processes::isStopped));
            Thread.sleep(6000);
            Files.createFile(folder.resolve("stop"));
            job.signal("CONT");

            assertThat(job.await().assertSuccess().stderr()).isEmpty();
        }
    }

    private static List<Long> pids(Running job) {
        return job.awaitLines("ready", 2).stream()
                .map(line -> Long.parseLong(line.split(" ")[1]))
                .toList();
    }
}
