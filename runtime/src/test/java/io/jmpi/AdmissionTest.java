package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Workers that come to a rendezvous without a rank, at the start and as replacements. */
class AdmissionTest {
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void endThreads() {
        threads.shutdownNow();
        threads.close();
    }

    @Test
    void ranksAreGivenOutRoundThoseThatWorkersBring() throws Exception {
        try (Rendezvous rendezvous = Rendezvous.open(3)) {
            List<Future<Integer>> early = times(2, () -> rankIn(Mpi.join(rendezvous.ticket())));
            while (!rendezvous.hangReport().contains("Workers that wait for a rank: 2.")) {
                Thread.yield();
            }

            assertThat(rankIn(Mpi.join(rendezvous.ticket(), 0))).isZero();
            assertThat(all(early)).containsExactlyInAnyOrder(1, 2);
        }
    }

    @Test
    void tooFewWorkersAreToldHowManyAreAbsent() {
        try (Rendezvous rendezvous = hasty(4)) {
            for (Future<Mpi> worker : times(2, () -> Mpi.join(rendezvous.ticket()))) {
                assertThatThrownBy(worker::get)
                        .cause()
                        .isInstanceOf(MpiTimeoutException.class)
                        .hasMessageContaining("ranks 2, 3 of a job of 4 did not join");
            }
        }
    }

    @Test
    void aSpareWorkerIsNotAdmittedToAWholeJobAndIsToldWhy() {
        try (Rendezvous rendezvous = hasty(1);
                Mpi mpi = Mpi.join(rendezvous.ticket())) {
            Future<Mpi> spare = threads.submit(() -> Mpi.join(rendezvous.ticket()));
            while (!spare.isDone()) {
                assertThat(mpi.world().admit()).isEmpty();
            }
            assertThatThrownBy(spare::get)
                    .cause()
                    .isInstanceOf(MpiTimeoutException.class)
                    .hasMessageContainingAll("start only 1 workers", "admit");
        }
    }

    @Test
    void aSpareWorkerIsToldWhenTheJobIsOver() {
        try (Rendezvous rendezvous = Rendezvous.open(1)) {
            Mpi only = Mpi.join(rendezvous.ticket());
            Future<Mpi> spare = threads.submit(() -> Mpi.join(rendezvous.ticket()));
            only.close();

            assertThatThrownBy(spare::get).cause().hasMessageContaining("all of its ranks have left");
        }
    }

    @Test
    void aJobOutlivesAllOfItsFirstRanks() throws Exception {
        try (Rendezvous rendezvous = Rendezvous.open(3)) {
            // Three start, and each of three spares is admitted after the oldest rank has failed.
            List<Future<String>> workers = times(6, () -> {
                Mpi mpi = Mpi.join(rendezvous.ticket());
                for (int[] losses = {0}; ; losses[0]++) {
                    Communicator world = mpi.world();
                    world.broadcast(MpiBuffer.of(losses), 0);
                    world.agree(true);
                    if (losses[0] == 3) {
                        return "rank " + rankIn(mpi) + " of " + world.size();
                    }
                    if (world.rank() == 0) {
                        mpi.world().owner.fail("it is gone");
                        return "lost in job " + losses[0];
                    }
                    Mpi next = awaitAdmission(world.shrink());
                    assertThat(next.world().rank()).isEqualTo(world.rank() - 1);
                    mpi.close();
                    mpi = next;
                }
            });

            assertThat(all(workers))
                    .containsExactlyInAnyOrder(
                            "lost in job 0",
                            "lost in job 1",
                            "lost in job 2",
                            "rank 0 of 3",
                            "rank 1 of 3",
                            "rank 2 of 3");
        }
    }

    @Test
    void aNewcomerThatCannotJoinLeavesTheSurvivorsAsTheyWere() throws Exception {
        try (Rendezvous rendezvous = Rendezvous.open(2)) {
            Future<Integer> quitter = threads.submit(() -> rankIn(Mpi.join(rendezvous.ticket(), 1)));
            try (Mpi mpi = Mpi.join(rendezvous.ticket(), 0)) {
                mpi.world().barrier();
                quitter.get();
                Communicator survivors = mpi.world().shrink();

                Future<Mpi> misfit = threads.submit(
                        () -> Mpi.builder().set("coll.segment", "64k").join(rendezvous.ticket()));
                while (!misfit.isDone()) {
                    assertThat(survivors.admit()).isEmpty();
                }
                assertThatThrownBy(misfit::get).cause().hasMessageContaining("give all ranks the same");

                Future<Integer> fit = threads.submit(() -> rankIn(Mpi.join(rendezvous.ticket())));
                assertThat(rankIn(awaitAdmission(survivors))).isZero();
                assertThat(fit.get()).isEqualTo(1);
            }
        }
    }

    private static Mpi awaitAdmission(Communicator survivors) {
        Optional<Mpi> next;
        do {
            next = survivors.admit();
        } while (next.isEmpty());
        return next.orElseThrow();
    }

    private static Rendezvous hasty(int size) {
        return Rendezvous.builder(size).deadline(Duration.ofSeconds(2)).open();
    }

    private static int rankIn(Mpi joined) {
        try (joined) {
            joined.world().barrier();
            return joined.world().rank();
        }
    }

    private <T> List<Future<T>> times(int count, Callable<T> worker) {
        return Stream.generate(() -> threads.submit(worker)).limit(count).toList();
    }

    private static <T> List<T> all(List<Future<T>> futures) throws InterruptedException, ExecutionException {
        for (Future<T> future : futures) {
            future.get();
        }
        return futures.stream().map(Future::resultNow).toList();
    }
}
