package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Running;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each way to a hang report, and what reports make of the bugs in {@link Stuck}. */
class HangReportTest {
    @Test
    void aSignalNamesAReceiveCycleAndLaterARankThatIsFrozen() throws IOException {
        try (Running job = Jmpirun.of("-n", "3").program(Stuck.class, "cycle").start()) {
            String frozen = job.awaitLines("pid 1 ", 1).getFirst().substring("pid 1 ".length());
            job.awaitLines("pid ", 3);

            assertThat(askUntil(() -> ask(job), "Wait cycle"))
                    .contains(
                            "ranks 0-2: waiting in recv from its peer with tag 5 on the world, at "
                                    + Stuck.class.getName() + ".play" + Stuck.line("cycle"),
                            "the peers are 1 for rank 0, 2 for rank 1, 0 for rank 2",
                            "0 -> 1 -> 2 -> 0.");

            Jmpirun.command("sh", "-c", "kill -s STOP " + frozen).run().assertSuccess();
            assertThat(askUntil(() -> ask(job), "NO ANSWER"))
                    .contains("rank 1: NO ANSWER", "ranks 0, 2: waiting in recv");
            int beforeTerm = job.awaitError(0, "").length();
            job.signal("TERM");
            String errors = job.await().assertExitCode(143).stderr();
            assertThat(errors.substring(beforeTerm))
                    .contains("Hang report", "ranks 0, 2: waiting in recv")
                    .endsWith("jmpirun: got a signal, and ended all ranks\n");
        }
    }

    @Test
    void aSignalToAPlainJvmShowsItsWaitingRanksAndTheirStacks() throws IOException {
        try (Running job = Jmpirun.java("-Djmpi.report.stacks=true")
                .program(Stuck.class, "watched")
                .start()) {
            job.awaitLines("waiting", 1);
            job.signal("TERM");

            assertThat(job.await().assertExitCode(143).stderr())
                    .containsOnlyOnce("Hang report")
                    .contains("a signal is ending the job", "rank 0: waiting in recv")
                    .containsSubsequence(
                            "Stack of rank 0, thread \"main\":",
                            "at io.jmpi.Communicator.recv(",
                            "at " + Stuck.class.getName() + ".play" + Stuck.line("cycle"),
                            "at " + Stuck.class.getName() + ".main(");
        }
    }

    @Test
    void aStallNamesAMistypedTagAndTheJobGoesOn() throws IOException {
        try (Running job = Jmpirun.of("-n", "3", "-Djmpi.stall.seconds=1")
                .program(Stuck.class, "tag")
                .start()) {
            String report = job.awaitError(0, "Wait cycle");

            assertThat(report)
                    .contains(
                            "stall.seconds",
                            "rank 1: holding 1 unreceived message from rank 0 with tag 71 on the world",
                            "Wrong tag? Rank 1 waits for tag 17 at ",
                            Stuck.line("tag") + ", but rank 0 has sent it tag 71.",
                            "ranks 0, 2: waiting in barrier, collective number 2 on the world",
                            Stuck.line("barrier"),
                            "Missing from barrier on the world: rank 1.")
                    .doesNotContain("Stack of");
            assertThat(job.process().isAlive()).isTrue();
        }
    }

    @Test
    void aTimeoutReportsBeforeItEndsTheJob() {
        String errors = Jmpirun.of("-n", "2", "--timeout", "1")
                .program(Plain.class, "linger")
                .run()
                .assertExitCode(124)
                .stderr();

        assertThat(errors.lines())
                .containsExactly(
                        "Hang report for a job of 2:",
                        "  ranks 0-1: not in the job yet, before Mpi.init or Mpi.join",
                        "jmpirun: the job timed out after 1 s (--timeout)");
    }

    @Test
    void aDriverLearnsWhoHasSkippedACollective() throws IOException, InterruptedException {
        Rendezvous rendezvous = Rendezvous.open(4);
        List<Thread> workers;
        try (rendezvous) {
            workers = IntStream.range(0, 4)
                    .mapToObj(rank -> Thread.ofPlatform().start(() -> {
                        try (Mpi mpi = Mpi.join(rendezvous.ticket(), rank)) {
                            playUntilInterrupted("skip", mpi);
                        }
                    }))
                    .toList();

            String report = askUntil(
                    rendezvous::hangReport,
                    "rank 0: waiting in all",
                    "ranks 1, 3: waiting in all",
                    Stuck.line("elsewhere"));

            assertThat(report)
                    .contains(
                            "Missing from allReduce of 1 INT with SUM on the world: rank 2.",
                            "rank 2: not waiting in jmpi",
                            Stuck.line("nonblocking"),
                            Stuck.line("blocking"))
                    .doesNotContain("Wait cycle");
            for (Thread worker : workers) {
                worker.interrupt();
                worker.join();
            }
        }
        assertThatIllegalStateException().isThrownBy(rendezvous::hangReport).withMessageContaining("closed");
    }

    @Test
    void aRankLearnsOfAMessageOnTheWrongCommunicator() {
        Mpi.runThreads(2, mpi -> {
            Thread stuck = Thread.ofVirtual().start(() -> playUntilInterrupted("communicator", mpi));
            if (mpi.world().rank() == 0) {
                assertThat(askUntil(mpi::hangReport, "Wait cycle"))
                        .contains(
                                "Wrong communicator? Rank 1 waits on the world",
                                Stuck.line("probe")
                                        + ", but rank 0 has sent it that tag on communicator 0.2 of size 2.",
                                "ranks 0-1: with 1 other pending receive from any rank with tag 4 on the world");
                stuck.interrupt();
            }
            stuck.join();
        });
    }

    private static void playUntilInterrupted(String bug, Mpi mpi) {
        try {
            Stuck.play(bug, mpi.world());
        } catch (InterruptedException | MpiException ended) {
            // The test has seen enough.
        }
    }

    /** Returns the report that one signal brings. */
    private static String ask(Running job) {
        int before = job.awaitError(0, "").length();
        job.signal("USR1");
        return job.awaitError(before, "Hang report").substring(before);
    }

    /** A wait shows only once it has lasted a moment. */
    private static String askUntil(Supplier<String> reports, String... parts) {
        return Stream.generate(reports)
                .filter(report -> Thread.currentThread().isInterrupted()
                        || Stream.of(parts).allMatch(report::contains))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void aRankThatIsStuckInsideAReductionStillAnswers() {
        Semaphore release = new Semaphore(0);
        Op stuck = Op.commutative((_, _, _, _) -> release.acquireUninterruptibly());
        Mpi.runThreads(2, mpi -> {
            Thread worker = Thread.ofPlatform()
                    .start(() -> mpi.world()
                            .iallReduce(MpiBuffer.of(new int[1]), stuck)
                            .await());
            if (mpi.world().rank() == 0) {
                assertThat(askUntil(mpi::hangReport, "stuck inside")).contains("a reduction's function");
                release.release(2);
            }
            worker.join();
        });
    }
}
