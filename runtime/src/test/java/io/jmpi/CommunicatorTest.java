package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CommunicatorTest {
    @Test
    void aSplitRenumbersRanksInCallsAndResults() {
        Mpi.runThreads(7, mpi -> {
            int worldRank = mpi.world().rank();
            try (Communicator part = mpi.world().split(worldRank % 2 - 5, -worldRank / 4)) {
                int[] expected = worldRank % 2 == 0 ? new int[] {4, 6, 0, 2} : new int[] {5, 1, 3};
                assertThat(worldRanksOf(part, mpi)).isEqualTo(expected);
                assertThat(expected[part.rank()]).isEqualTo(worldRank);
                int previous = (part.rank() + part.size() - 1) % part.size();
                int[] got = new int[1];

                assertThat(part.isend(MpiBuffer.of(new int[] {worldRank}), (part.rank() + 1) % part.size(), 0)
                                .await()
                                .source())
                        .isEqualTo(part.rank());
                assertThat(part.probe(Communicator.ANY_SOURCE, 0).source()).isEqualTo(previous);
                assertThat(part.recv(MpiBuffer.of(got), Communicator.ANY_SOURCE, 0)
                                .source())
                        .isEqualTo(previous);
                assertThat(got).containsExactly(expected[previous]);
            }
        });
    }

    @Test
    void threadsMakeAndUseDuplicatesAtOnceWithoutMixingThem() {
        Mpi.runThreads(3, mpi -> {
            // Ranks that have made different numbers of communicators must still find each other's.
            IntStream.range(0, mpi.world().rank()).forEach(_ -> mpi.self().dup().close());
            List<Communicator> parents =
                    Stream.generate(mpi.world()::dup).limit(4).toList();
            try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
                for (Future<?> done : IntStream.range(0, 4)
                        .mapToObj(id -> threads.submit(() -> useDuplicates(parents.get(id), id)))
                        .toList()) {
                    done.get();
                }
            }
        });
    }

    @Test
    void groupsCombineAndBecomeCommunicators() {
        Mpi.runThreads(5, mpi -> {
            Group all = mpi.world().group();
            Group some = all.include(3, 0, 4);
            Group others = all.exclude(0, 3, 4);
            int rank = mpi.world().rank();

            assertThat(some.union(all)).isEqualTo(all.include(3, 0, 4, 1, 2)).isNotEqualTo(all);
            assertThat(all.intersection(some)).isEqualTo(all.include(0, 3, 4));
            assertThat(all.difference(some)).isEqualTo(others).hasSameHashCodeAs(others);
            assertThat(some.translate(2, all)).hasValue(4);
            assertThat(some.translate(2, others)).isEmpty();
            assertThat(some.rank().isPresent()).isEqualTo(rank != 1 && rank != 2);
            assertThat(mpi.world().create(some).map(Communicator::group))
                    .isEqualTo(some.rank().isPresent() ? Optional.of(some) : Optional.empty());
            Communicator own =
                    mpi.world().create(some.rank().isPresent() ? some : others).orElseThrow();
            assertThat(worldRanksOf(own, mpi))
                    .isEqualTo(some.rank().isPresent() ? new int[] {3, 0, 4} : new int[] {1, 2});

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> all.include(1, 1))
                    .withMessageContaining("twice");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> some.include(3))
                    .withMessageContaining("give 0 to 2");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> own.create(all))
                    .withMessageContaining("not in this communicator");
            assertThatThrownBy(() -> mpi.world().create(rank == 2 ? all.include(4, 3, 2, 1, 0) : all))
                    .hasMessageContaining("gave something other than");
        });
    }

    @Test
    void aGridKnowsItsNeighborsAndItsRows() {
        Mpi.runThreads(6, mpi -> {
            int rank = mpi.world().rank();
            try (CartesianCommunicator grid = mpi.world().cartesian(new int[] {2, 0}, new boolean[] {false, true});
                    CartesianCommunicator row = grid.subgrid(false, true);
                    CartesianCommunicator column = grid.dup().subgrid(true, false)) {
                assertThat(grid.dimensions()).containsExactly(2, 3);
                assertThat(grid.coordinates()).containsExactly(rank / 3, rank % 3);
                assertThat(grid.neighbor(0, 1)).isEqualTo(rank < 3 ? rank + 3 : Communicator.PROC_NULL);
                assertThat(grid.neighbor(1, -4)).isEqualTo(rank / 3 * 3 + (rank + 2) % 3);
                assertThat(grid.rankAt(1, -1)).isEqualTo(5);
                assertThat(worldRanksOf(row, mpi)).isEqualTo(rank < 3 ? new int[] {0, 1, 2} : new int[] {3, 4, 5});
                assertThat(worldRanksOf(column, mpi)).containsExactly(rank % 3, rank % 3 + 3);
                assertThat(List.of(row.isPeriodic(0), column.isPeriodic(0))).containsExactly(true, false);
            }
            assertThatThrownBy(() ->
                            mpi.world().cartesian(rank == 0 ? new int[] {2, 3} : new int[] {3, 2}, new boolean[2]))
                    .hasMessageContaining("gave something other than");
        });
        assertThat(CartesianCommunicator.balance(72, 0, 0)).containsExactly(9, 8);
        assertThat(CartesianCommunicator.balance(360, 0, 2, 0, 0)).containsExactly(6, 2, 6, 5);
        assertThat(CartesianCommunicator.balance(7, 0, 0)).containsExactly(7, 1);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CartesianCommunicator.balance(7, 0, 3))
                .withMessageContaining("cannot hold exactly 7");
    }

    @Test
    void aFailureSparesTheCommunicatorsThatLackTheRank() {
        AtomicInteger survivors = new AtomicInteger();
        assertThatThrownBy(() -> Mpi.runThreads(3, mpi -> {
                    int rank = mpi.world().rank();
                    Communicator pair = mpi.world().split(rank / 2, 0);
                    Request fromAnyone = pair.irecv(MpiBuffer.of(new int[1]), Communicator.ANY_SOURCE, 0);
                    if (rank == 2) {
                        mpi.world().recv(MpiBuffer.of(new int[0]), 0, 0);
                        mpi.world().recv(MpiBuffer.of(new int[0]), 1, 0);
                        throw new ArithmeticException();
                    }
                    Request doomed = mpi.world().ibarrier();
                    mpi.world().send(MpiBuffer.of(new int[0]), 2, 0);
                    assertThatThrownBy(doomed::await)
                            .isInstanceOfSatisfying(
                                    PeerFailedException.class,
                                    e -> assertThat(e.rank()).isEqualTo(2));
                    pair.send(MpiBuffer.of(new int[1]), 1 - rank, 0);
                    assertThat(fromAnyone.await().source()).isEqualTo(1 - rank);
                    assertThat(worldRanksOf(pair, mpi)).containsExactly(0, 1);
                    survivors.incrementAndGet();
                }))
                .isInstanceOf(ArithmeticException.class)
                .hasNoSuppressedExceptions();
        assertThat(survivors).hasValue(2);
    }

    @Test
    void closingRefusesNewCallsButLetsPendingOnesEnd() {
        Mpi.runThreads(2, mpi -> {
            Communicator copy = mpi.world().dup();
            int[] sum = {1};
            PersistentRequest prepared = copy.barrierInit();
            Request pending = copy.iallReduce(MpiBuffer.of(sum), Op.SUM);
            copy.close();
            copy.close();
            mpi.world().close();

            pending.await();
            assertThat(sum).containsExactly(2);
            assertThatIllegalStateException().isThrownBy(copy::barrier).withMessageContaining("communicator is closed");
            assertThatIllegalStateException().isThrownBy(prepared::start);
            assertThatIllegalStateException().isThrownBy(() -> copy.send(MpiBuffer.of(sum), 0, 0));
            mpi.world().barrier();
        });
    }

    @Test
    void aHundredThousandCommunicatorsLeaveNothingBehind() {
        Mpi.runThreads(2, mpi -> {
            churn(mpi, 1_000);
            List<Long> held = nativeHoldings(mpi);
            long heap = heapInUse(mpi);

            churn(mpi, 100_000);

            assertThat(nativeHoldings(mpi)).isEqualTo(held);
            // A map's entry alone would be 48 bytes for each of them, at each rank.
            assertThat(heapInUse(mpi) - heap).isLessThan(2_000_000);
        });
    }

    private static void churn(Mpi mpi, int count) {
        for (int i = 0; i < count; i++) {
            try (Communicator made = i % 2 == 0
                    ? mpi.world().dup()
                    : mpi.world().split(0, -mpi.world().rank())) {
                int[] sum = {i};
                made.iallReduce(MpiBuffer.of(sum), Op.SUM).await();
                assertThat(sum[0]).isEqualTo(2 * i);
            }
        }
    }

    private static List<Long> nativeHoldings(Mpi mpi) throws IOException {
        mpi.world().barrier();
        long mappings = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:"))
                .count();
        mpi.world().barrier();
        return List.of(mappings, mpi.world().owner.collectives().scratch.bytes());
    }

    private static long heapInUse(Mpi mpi) {
        mpi.world().barrier();
        // A thread that allocates after a collection reserves megabytes, which count as used. So the ranks' threads
        // take turns, and the lowest reading stands.
        long used = Long.MAX_VALUE;
        for (int turn = 0; turn < 5 * mpi.world().size(); turn++) {
            if (turn % mpi.world().size() == mpi.world().rank()) {
                System.gc();
                used = Math.min(
                        used,
                        Runtime.getRuntime().totalMemory()
                                - Runtime.getRuntime().freeMemory());
            }
            mpi.world().barrier();
        }
        return used;
    }

    private static void useDuplicates(Communicator parent, int id) {
        for (int round = 0; round < 50; round++) {
            try (Communicator copy = parent.dup()) {
                int[] got = new int[1];
                copy.sendRecv(
                        MpiBuffer.of(new int[] {id}),
                        (copy.rank() + 1) % 3,
                        0,
                        MpiBuffer.of(got),
                        Communicator.ANY_SOURCE,
                        0);
                copy.allReduce(MpiBuffer.of(got), Op.SUM);
                assertThat(got).containsExactly(3 * id);
            }
        }
    }

    private static int[] worldRanksOf(Communicator communicator, Mpi mpi) {
        int[] ranks = new int[communicator.size()];
        communicator.allGather(MpiBuffer.of(new int[] {mpi.world().rank()}), MpiBuffer.of(ranks));
        return ranks;
    }
}
