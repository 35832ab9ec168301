package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.runtime.comm.IdleDetector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When a job in which every rank waits is reported, and when it is not. */
@Timeout(100)
class DeadlockTest {

    private final BlockingQueue<String> reports = new LinkedBlockingQueue<>();

    @RegisterExtension
    final LoggedWarnings log = new LoggedWarnings(message -> {
        if (message.contains("Hang report")) {
            reports.add(message);
        }
    });

    /**
     * The jobs run side by side, since each takes seconds. The slow ones start first, so they would be reported first.
     */
    @Test
    void aDeadlockIsReportedOnceAndJobsThatAreOnlySlowAreNot() throws Exception {
        CountDownLatch over = new CountDownLatch(1);
        CountDownLatch slowJobsBegun = new CountDownLatch(6);
        List<FutureTask<Void>> slow = Stream.<Mpi.RankBody>of(
                        mpi -> workOnOneRank(mpi, over),
                        mpi -> workBesideAListener(mpi, over),
                        mpi -> workOnAHelperThread(mpi, over))
                .map(body -> start(2, mpi -> {
                    slowJobsBegun.countDown();
                    body.run(mpi);
                }))
                .toList();
        slowJobsBegun.await();

        CompletableFuture<Communicator> stuckWorld = new CompletableFuture<>();
        FutureTask<Void> stuck = start(4, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                stuckWorld.complete(world);
            }
            if (world.rank() < 3) {
                assertThatThrownBy(() -> deadlock(world)).isInstanceOf(RevokedException.class);
            }
        });

        assertThat(reports.take()).contains("Every rank is waiting", "job of 4", "rank 3: gone", "0 -> 1 -> 2 -> 0");
        assertThat(reports.poll(1500, TimeUnit.MILLISECONDS)).isNull();
        stuckWorld.get().revoke();
        over.countDown();
        stuck.get();
        for (FutureTask<Void> job : slow) {
            job.get();
        }
    }

    @Test
    void aWaitWithATimeoutKeepsTheJobFromCountingAsDeadlocked() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer buffer = MpiBuffer.of(new int[1]);
            CountDownLatch done = new CountDownLatch(1);
            if (world.rank() == 0) {
                assertThatThrownBy(() -> world.recv(buffer, 1, 0, Duration.ofMillis(2500)))
                        .isInstanceOf(MpiTimeoutException.class);
                world.send(buffer, 1, 1);
                world.recv(buffer, 1, 0);
                return;
            }
            Request timeoutPassed = world.irecv(MpiBuffer.of(new int[1]), 0, 1);
            IdleDetector reports = world.owner.idleDetector;
            FutureTask<Boolean> asker = new FutureTask<>(() -> {
                while (!reports.isJobDeadlocked()) {
                    assertThat(done.await(20, TimeUnit.MILLISECONDS)).isFalse();
                }
                boolean afterTimeout = timeoutPassed.test();
                world.send(buffer, 1, 2);
                return afterTimeout;
            });
            Thread.ofPlatform().start(asker);
            world.recv(MpiBuffer.of(new int[1]), 1, 2);
            assertThat(reports.isJobDeadlocked()).isFalse();
            world.send(buffer, 0, 0);
            assertThat(asker.get()).isTrue();
        });
        assertThat(reports).isEmpty();
    }

    @Test
    void anInterruptOfRunThreadsShowsWhatTheRanksWaitFor() throws Exception {
        CompletableFuture<Mpi> rank = new CompletableFuture<>();
        FutureTask<Void> job = new FutureTask<>(
                () -> Mpi.runThreads(3, mpi -> {
                    rank.complete(mpi);
                    deadlock(mpi.world());
                }),
                null);
        Thread runner = Thread.ofPlatform().start(job);
        while (!rank.get().hangReport().contains("Wait cycle")) {
            Thread.sleep(10);
        }
        runner.interrupt();

        assertThatThrownBy(job::get).hasMessageContainingAll("interrupted", "0 -> 1 -> 2 -> 0");
        assertThat(reports).singleElement().asString().contains("0 -> 1 -> 2 -> 0");
    }

    @Test
    void aCycleOfSendsIsReportedWithItsCure() throws Exception {
        CompletableFuture<Mpi> rank = new CompletableFuture<>();
        FutureTask<Void> job = start(2, mpi -> {
            Communicator world = mpi.world();
            rank.complete(mpi);
            assertThatThrownBy(() -> world.send(MpiBuffer.of(new byte[1 << 20]), 1 - world.rank(), 0))
                    .isInstanceOf(RevokedException.class);
        });
        String report;
        while (!(report = rank.get().hangReport()).contains("Wait cycle")) {
            Thread.sleep(10);
        }
        rank.get().world().revoke();
        job.get();

        assertThat(report).contains("use sendRecv or isend");
    }

    @Test
    void anInterruptOfRanksThatDoNotWaitShowsNothing() throws Exception {
        CountDownLatch running = new CountDownLatch(2);
        FutureTask<Void> job = new FutureTask<>(
                () -> Mpi.runThreads(2, _ -> {
                    running.countDown();
                    new CountDownLatch(1).await();
                }),
                null);
        Thread runner = Thread.ofPlatform().start(job);
        running.await();
        runner.interrupt();

        assertThatThrownBy(job::get).isInstanceOf(ExecutionException.class).hasMessageEndingWith("was interrupted");
        assertThat(reports).isEmpty();
    }

    private static FutureTask<Void> start(int size, Mpi.RankBody body) {
        FutureTask<Void> job = new FutureTask<>(() -> Mpi.runThreads(size, body), null);
        Thread.ofPlatform().daemon().start(job);
        return job;
    }

    private static void deadlock(Communicator world) {
        switch (world.rank()) {
            case 0 -> world.recv(MpiBuffer.of(new int[1]), 1, 0);
            case 1 -> world.send(MpiBuffer.of(new byte[1 << 22]), 2, 0);
            default -> world.probe(0, 0);
        }
    }

    /** Stands in for a long computation, without taking a core from the other tests. */
    private static void work(CountDownLatch over) throws InterruptedException {
        while (over.getCount() > 0) {
            Thread.sleep(50);
        }
    }

    private static void workOnOneRank(Mpi mpi, CountDownLatch over) throws InterruptedException {
        if (mpi.world().rank() == 0) {
            work(over);
        }
        mpi.world().barrier();
    }

    private static void workBesideAListener(Mpi mpi, CountDownLatch over) throws InterruptedException {
        Communicator world = mpi.world();
        Thread listener = Thread.ofVirtual().start(() -> world.recv(MpiBuffer.of(new int[1]), 1 - world.rank(), 0));
        work(over);
        world.send(MpiBuffer.of(new int[1]), 1 - world.rank(), 0);
        listener.join();
    }

    private static void workOnAHelperThread(Mpi mpi, CountDownLatch over) throws Exception {
        Communicator world = mpi.world();
        FutureTask<Void> helper = new FutureTask<>(() -> {
            world.iprobe(0, 1);
            work(over);
            world.send(MpiBuffer.of(new int[1]), 1 - world.rank(), 0);
            return null;
        });
        Thread.ofVirtual().start(helper);
        world.recv(MpiBuffer.of(new int[1]), 1 - world.rank(), 0);
        helper.get();
    }
}
