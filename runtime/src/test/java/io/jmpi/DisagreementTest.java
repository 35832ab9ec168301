package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.runtime.coll.Digest;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Ranks that call different collectives all get a report, where they would hang or get wrong data. */
class DisagreementTest {
    @Test
    void aBarrierAgainstAllReduces() {
        for (int odd = 0; odd < 4; odd++) {
            check(4, odd, Communicator::barrier, world -> sum(world, 3), "barrier", "allReduce of 3 FLOAT with SUM");
        }
    }

    @Test
    void countsThatSelectDifferentAlgorithms() {
        check(3, 1, world -> sum(world, 100_000), world -> sum(world, 3), "of 100000 FLOAT", "of 3 FLOAT");
    }

    @Test
    void operators() {
        check(2, 1, world -> world.allReduce(MpiBuffer.of(new float[3]), Op.MAX), world -> sum(world, 3), "MAX", "SUM");
    }

    @Test
    void rootsThatLeaveEveryoneWaitingAndNobodySending() {
        MpiBuffer buffer = MpiBuffer.of(new int[1]);
        check(2, 0, world -> world.broadcast(buffer, 1), world -> world.broadcast(buffer, 0), "root 0", "root 1");
    }

    @Test
    void typesOfOneSizeUnlessOneIsByte() {
        MpiBuffer ints = MpiBuffer.of(new int[2]);
        check(
                2,
                1,
                world -> world.allToAll(ints.as(Datatype.FLOAT), ints.as(Datatype.FLOAT)),
                world -> world.allToAll(ints, ints),
                "1 FLOAT per rank",
                "1 INT per rank");
        Mpi.runThreads(2, mpi -> {
            int[] value = {7 * mpi.world().rank()};
            mpi.world().broadcast(MpiBuffer.of(value).as(mpi.world().rank() == 0 ? Datatype.BYTE : Datatype.INT), 1);
            assertThat(value).containsExactly(7);
        });
    }

    @Test
    void typesOnEitherSideOfARankThatRelaysBytes() {
        Mpi.builder().set("coll.algorithms", "broadcast:chain").runThreads(3, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer value = MpiBuffer.of(new int[1])
                    .as(List.of(Datatype.INT, Datatype.BYTE, Datatype.FLOAT).get(world.rank()));
            assertThatThrownBy(() -> {
                        world.broadcast(value, 0);
                        world.barrier();
                    })
                    .hasMessageContainingAll("of 1 FLOAT", "of 1 INT");
        });
    }

    @Test
    void nonblockingCallsInWhichNobodySends() {
        MpiBuffer buffer = MpiBuffer.of(new int[1]);
        check(
                2,
                0,
                world -> world.ibroadcast(buffer, 1).await(),
                world -> world.ibroadcast(buffer, 0).await(),
                "root 0",
                "root 1");
    }

    @Test
    void aSplitAgainstACollective() {
        check(3, 2, Communicator::dup, world -> sum(world, 3), "called dup", "allReduce");
    }

    @Test
    void theLengthsOrTypesOfListedBlocks() {
        checkWithBarrier(
                world -> {
                    MpiBuffer all = MpiBuffer.of(new int[9]);
                    world.gatherv(
                            MpiBuffer.of(new int[world.rank() == 2 ? 2 : 3]),
                            all.slices(new long[] {0, 3, 6}, new long[] {3, 3, 3}),
                            0);
                },
                "rank 0 expected 12 bytes where rank 2 sent 8");
        checkWithBarrier(
                world -> {
                    List<MpiBuffer> blocks =
                            MpiBuffer.of(new int[3]).slices(new long[] {0, 1, 2}, new long[] {1, 1, 1});
                    world.scatterv(
                            blocks, MpiBuffer.of(new int[1]).as(world.rank() == 1 ? Datatype.FLOAT : Datatype.INT), 0);
                },
                "rank 1 called scatterv of FLOAT",
                "rank 0 called scatterv of INT");
        checkWithBarrier(
                world -> {
                    long[] counts = world.rank() == 0 ? new long[] {1, 2, 3} : new long[] {1, 3, 2};
                    world.reduceScatter(
                            MpiBuffer.of(new int[6]),
                            MpiBuffer.of(new int[(int) counts[world.rank()]]),
                            counts,
                            Op.SUM);
                },
                "reduceScatter of 6 INT in blocks with the checksum",
                "(of [4, ");
    }

    @Test
    void rootsThatAllOnlySend() {
        checkWithBarrier(
                world -> world.broadcast(MpiBuffer.of(new int[1]), world.rank()), "broadcast of 1 INT from root");
    }

    @Test
    void aRankThatHasClosedTheCommunicator() {
        Mpi.runThreads(2, mpi -> {
            try (Communicator copy = mpi.world().dup()) {
                if (copy.rank() == 0) {
                    assertThatThrownBy(() -> sum(copy, 3))
                            .hasMessageContaining("rank 1 has closed this communicator without making the matching");
                }
            }
            mpi.world().barrier();
            if (mpi.world().rank() == 1) {
                assertThatThrownBy(mpi::close).hasMessageContaining("rank 1 has closed this communicator");
            }
        });
    }

    @Test
    void aRankThatIsFarAhead() {
        Mpi.runThreads(2, mpi -> {
            Communicator copy = mpi.world().dup();
            MpiBuffer value = MpiBuffer.of(new int[1]);
            for (int i = 0; i < 300 * copy.rank(); i++) {
                copy.broadcast(value, 1);
            }
            mpi.world().barrier();
            if (copy.rank() == 0) {
                assertThatThrownBy(() -> copy.broadcast(MpiBuffer.of(new int[100_000]), 0))
                        .hasMessageContaining("rank 1 has gone on to later");
            }
            mpi.world().barrier();
            if (copy.rank() == 1) {
                assertThatThrownBy(mpi::close).hasMessageContaining("rank 1 has gone on to later");
            }
        });
    }

    @Test
    void nonblockingCallsThatAreFarBehind() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            List<Request> requests = IntStream.range(0, 300)
                    .mapToObj(_ -> world.ibroadcast(MpiBuffer.of(new int[1]), 1 - world.rank()))
                    .toList();
            assertThatThrownBy(requests.getFirst()::await).hasMessageContainingAll("root 0", "root 1");
        });
    }

    @Test
    void persistentRequestsThatLookAlikeButAreStartedCrosswise() {
        Mpi.runThreads(2, mpi -> {
            List<PersistentRequest> both = List.of(
                    mpi.world().allReduceInit(MpiBuffer.of(new int[1]), Op.SUM),
                    mpi.world().allReduceInit(MpiBuffer.of(new int[1]), Op.SUM));
            assertThatThrownBy(both.get(mpi.world().rank()).start()::await)
                    .hasMessageContainingAll("persistent request 1", "persistent request 2");
        });
    }

    /** The barrier makes the shared segment, in which no tag keeps the requests apart. */
    @Test
    void persistentRequestsThatAreStartedCrosswiseInASegment() {
        Mpi.runThreads(2, mpi -> {
            mpi.world().barrier();
            List<PersistentRequest> both = List.of(
                    mpi.world().allReduceInit(MpiBuffer.of(new int[1]), Op.SUM),
                    mpi.world().allReduceInit(MpiBuffer.of(new int[1]), Op.SUM));
            assertThatThrownBy(() -> both.get(mpi.world().rank()).start().await())
                    .hasMessageContainingAll("persistent request 1", "persistent request 2");
        });
    }

    @Test
    void theTypesInAMixedListButNotThoseOfEmptyBlocks() {
        checkWithBarrier(
                world -> {
                    List<MpiBuffer> all = List.of(
                            MpiBuffer.of(new int[1]),
                            MpiBuffer.of(new int[1]).as(world.rank() == 0 ? Datatype.INT : Datatype.FLOAT),
                            MpiBuffer.of(new int[1]));
                    world.allGatherv(all.get(world.rank()), all);
                },
                "allGatherv");
        Mpi.runThreads(2, mpi -> {
            MpiBuffer ints = MpiBuffer.of(new int[0]);
            MpiBuffer doubles = MpiBuffer.of(new double[0]);
            mpi.world().broadcast(mpi.world().rank() == 0 ? ints : doubles, 0);
            mpi.world().allToAllv(List.of(ints, ints), List.of(doubles, doubles));
            mpi.world().barrier();
        });
    }

    @Test
    void gridsAndLengthsWhoseDifferencesWouldCancelOut() {
        assertThat(Digest.of(LongStream.of(1, 32, 0))).isNotEqualTo(Digest.of(LongStream.of(2, 0, 31)));
        Mpi.runThreads(2, mpi -> {
            int[] own = {1 + mpi.world().rank(), 2 - mpi.world().rank()};
            assertThatThrownBy(() -> mpi.world().cartesian(own, new boolean[2]))
                    .hasMessageContaining("gave something other than a grid of " + Arrays.toString(own));
        });
    }

    @Test
    void settingsThatShapeCollectives() {
        try (Rendezvous rendezvous = Rendezvous.open(2);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Future<Mpi> usual = threads.submit(() -> Mpi.join(rendezvous.ticket(), 0));
            Future<Mpi> odd = threads.submit(
                    () -> Mpi.builder().set("coll.algorithms", "allReduce:ring").join(rendezvous.ticket(), 1));

            assertThatThrownBy(usual::get).hasMessageContainingAll("allReduce:ring", "give all ranks the same");
            assertThatThrownBy(odd::get).hasMessageContaining("give all ranks the same");
        }
    }

    @Test
    void anAbandonedCollectiveEndsLaterOnesButNotMessages() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int[] token = {world.rank()};
            if (world.rank() == 0) {
                assertThatThrownBy(() -> world.barrier(Duration.ofMillis(20))).isInstanceOf(MpiTimeoutException.class);
                world.send(MpiBuffer.of(token), 1, 0);
            } else {
                world.recv(MpiBuffer.of(token), 0, 0);
            }
            assertThat(token).containsExactly(0);
            assertThatThrownBy(world::barrier).hasMessageContaining("rank 0 abandoned barrier");
        });
    }

    /** With the setting, even a rank that only sends hears of it in the same call. */
    private static void checkWithBarrier(Consumer<Communicator> call, String... words) {
        Mpi.builder()
                .set("coll.check", "true")
                .runThreads(
                        3,
                        mpi -> assertThatThrownBy(() -> call.accept(mpi.world()))
                                .isExactlyInstanceOf(MpiException.class)
                                .hasMessageContaining("disagree on collective number 1")
                                .hasMessageContainingAll(words));
    }

    private static void sum(Communicator world, int count) {
        world.allReduce(MpiBuffer.of(new float[count]), Op.SUM);
    }

    private static void check(
            int size, int oddRank, Consumer<Communicator> odd, Consumer<Communicator> usual, String... words) {
        Mpi.runThreads(size, mpi -> {
            Communicator world = mpi.world();
            world.barrier();
            assertThatThrownBy(() -> (world.rank() == oddRank ? odd : usual).accept(world))
                    .isExactlyInstanceOf(MpiException.class)
                    .hasMessageContainingAll(words)
                    .hasMessageContainingAll("collective number 2", "rank " + oddRank + " called");
        });
    }
}
