package io.jmpi;

import static io.jmpi.Communicator.PROC_NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Neighbour collectives, on ranks that are threads. */
@Timeout(120)
class NeighborhoodTest {
    private static final int UNTOUCHED = -1;

    /** The grids have edges, and periodic dimensions of one, two and four ranks. */
    @Test
    void eachBlockOfAGridComesFromTheOppositeSideOfItsNeighbour() {
        Mpi.runThreads(4, mpi -> {
            for (int[] shape : new int[][] {{2, 2}, {4, 1}}) {
                for (boolean wraps : new boolean[] {false, true}) {
                    try (CartesianCommunicator grid = mpi.world().cartesian(shape, new boolean[] {wraps, true});
                            Neighborhood neighbors = grid.neighborhood()) {
                        checkGrid(grid, neighbors);
                    }
                }
            }
        });
    }

    private static void checkGrid(CartesianCommunicator grid, Neighborhood neighbors) {
        List<Integer> around =
                List.of(grid.neighbor(0, -1), grid.neighbor(0, 1), grid.neighbor(1, -1), grid.neighbor(1, 1));
        assertThat(neighbors.sources()).isEqualTo(around).isEqualTo(neighbors.destinations());
        Request programs = grid.irecv(MpiBuffer.of(new int[1]), Communicator.ANY_SOURCE, Communicator.ANY_TAG);
        int[] in = IntStream.range(0, 4).map(slot -> 10 * grid.rank() + slot).toArray();
        int[] dealt = {UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED};
        int[] gathered = dealt.clone();

        Request first = neighbors.iallToAll(MpiBuffer.of(in), MpiBuffer.of(dealt));
        neighbors.allGather(MpiBuffer.of(new int[] {grid.rank()}), MpiBuffer.of(gathered));
        first.await();

        for (int slot = 0; slot < 4; slot++) {
            int source = around.get(slot);
            assertThat(dealt[slot]).isEqualTo(source == PROC_NULL ? UNTOUCHED : 10 * source + (slot ^ 1));
            assertThat(gathered[slot]).isEqualTo(source == PROC_NULL ? UNTOUCHED : source);
        }
        assertThat(first.test()).isTrue();
        assertThat(programs.cancel()).isTrue();
    }

    @Test
    void longColumnsOfOneMatrixTravelIntoItsHalo() {
        int rows = 50_000;
        Mpi.runThreads(2, mpi -> {
            int rank = mpi.world().rank();
            double[] matrix = new double[4 * rows];
            Arrays.setAll(matrix, i -> rank * 1e6 + i);
            Datatype column = Datatype.vector(rows, 1, 4, Datatype.DOUBLE);
            List<MpiBuffer> columns = IntStream.range(0, 4)
                    .mapToObj(j -> MpiBuffer.of(matrix).as(column, j, 1))
                    .toList();
            try (CartesianCommunicator ring = mpi.world().cartesian(new int[1], new boolean[] {true});
                    Neighborhood neighbors = ring.neighborhood()) {
                neighbors.allToAllv(columns.subList(1, 3), List.of(columns.get(0), columns.get(3)));
            }
            double[] expected = new double[matrix.length];
            Arrays.setAll(expected, i -> switch (i % 4) {
                case 0 -> (1 - rank) * 1e6 + i + 2;
                case 3 -> (1 - rank) * 1e6 + i - 2;
                default -> rank * 1e6 + i;
            });
            assertThat(Arrays.mismatch(matrix, expected)).isEqualTo(-1);
        });
    }

    @Test
    void aGraphMayHaveRepeatedEdgesLoopsAndRanksWithoutNeighbours() {
        int[][] sources = {{0}, {0, 0}, {}};
        int[][] destinations = {{1, 0, 1}, {}, {}};
        int[][] in = {{5, 6, 7}, {}, {}};
        int[][] expected = {{6}, {5, 7}, {}};
        Mpi.runThreads(3, mpi -> {
            int rank = mpi.world().rank();
            int[] out = new int[sources[rank].length];
            try (Neighborhood graph = mpi.world().neighborhood(sources[rank], destinations[rank])) {
                graph.allToAll(MpiBuffer.of(in[rank]), MpiBuffer.of(out));
            }
            assertThat(out).isEqualTo(expected[rank]);
        });
    }

    @Test
    void mistakesAreRefusedAndLaterCallsWork() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int rank = world.rank();
            int[] twice = {1 - rank, 1 - rank};
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> world.neighborhood(new int[0], new int[rank]))
                    .withMessageContainingAll("from rank 1 to rank 0", "both of its ends");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> world.neighborhood(new int[] {2 * rank}, new int[0]))
                    .withMessageContaining("source 2 is not a rank");
            Neighborhood pair = world.neighborhood(twice, twice);
            int[] out = new int[2];
            MpiBuffer room = MpiBuffer.of(out);
            MpiBuffer own = MpiBuffer.of(new int[] {rank});
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> pair.allToAll(own, room))
                    .withMessageContaining("equal blocks for 2 neighbours");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> pair.allToAllv(List.of(own), List.of(room)))
                    .withMessageContaining("1 blocks for 2");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> pair.allToAll(room, room))
                    .withMessageContaining("overlaps");
            assertThatThrownBy(() -> pair.allGather(own, MpiBuffer.of(new int[4])))
                    .hasMessageContaining("sent 4 bytes, but this rank expected 8");
            assertThatThrownBy(() -> pair.allGather(MpiBuffer.of(new int[2]), room))
                    .isInstanceOf(TruncatedException.class)
                    .hasMessageContainingAll("a neighbour allGather", "sent 8 bytes, but this rank expected 4");
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> pair.allGather(own, room)).hasMessageContaining("must be called again");
            assertThat(Thread.interrupted()).isTrue();

            pair.allGather(own, room);
            assertThat(out).isEqualTo(twice);
            pair.close();
            assertThatIllegalStateException().isThrownBy(() -> pair.allGather(own, room));
        });
    }

    @Test
    void aTimeoutLeavesAnExchangePendingButAbandonsABlockingCall() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int[] other = {1 - world.rank()};
            int[] out = {UNTOUCHED};
            MpiBuffer own = MpiBuffer.of(new int[] {world.rank()});
            try (Neighborhood pair = world.neighborhood(other, other)) {
                if (world.rank() == 0) {
                    Request early = pair.iallGather(own, MpiBuffer.of(out));
                    assertThatThrownBy(() -> early.await(Duration.ZERO))
                            .isInstanceOf(MpiTimeoutException.class)
                            .hasMessageContaining("a neighbour allGather (recv from rank 1");
                    assertThat(early.cancel()).isFalse();
                    assertThat(early.test()).isFalse();
                    world.barrier();
                    early.await();
                } else {
                    world.barrier();
                    pair.allGather(own, MpiBuffer.of(out));
                }
                assertThat(out).isEqualTo(other);
                world.barrier();
                if (world.rank() == 0) {
                    assertThatThrownBy(() -> pair.allGather(own, MpiBuffer.of(out), Duration.ZERO))
                            .isInstanceOf(MpiTimeoutException.class);
                }
                world.barrier();
                // Rank 1 may get the block of the abandoned call before it hears of the revocation.
                assertThatThrownBy(() -> {
                            pair.allGather(own, MpiBuffer.of(out));
                            pair.allGather(own, MpiBuffer.of(out));
                        })
                        .isInstanceOf(RevokedException.class)
                        .hasMessageContaining("make a new one");
            }
            world.barrier();
        });
    }

    @Test
    void anExchangeIsAwaitedTogetherWithOtherRequests() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int[] other = {1 - world.rank()};
            int[] sum = {1};
            int[] shortBlock = {UNTOUCHED};
            int[] longBlock = new int[500_000];
            int[] own = new int[longBlock.length];
            Arrays.fill(own, 7 + world.rank());
            try (Neighborhood pair = world.neighborhood(other, other);
                    Neighborhood nobody = world.neighborhood(new int[0], new int[0]);
                    Arena arena = Arena.ofConfined()) {
                Request.awaitAll(
                        pair.iallToAll(MpiBuffer.of(own), MpiBuffer.of(longBlock)),
                        world.iallReduce(MpiBuffer.of(sum), Op.SUM),
                        nobody.iallToAllv(List.of(), List.of()));
                assertThat(Arrays.stream(longBlock).distinct()).containsExactly(7 + other[0]);
                assertThat(sum).containsExactly(2);

                Request never = world.irecv(MpiBuffer.of(new int[1]), other[0], 0);
                MpiBuffer confined = MpiBuffer.of(arena.allocate(4L * own.length), Datatype.INT);
                assertThat(Request.awaitAny(never, pair.iallGather(MpiBuffer.of(own), confined)))
                        .isEqualTo(1);
                assertThat(confined.segment().getAtIndex(ValueLayout.JAVA_INT, own.length - 1))
                        .isEqualTo(7 + other[0]);
                assertThat(never.cancel()).isTrue();

                pair.iallGather(MpiBuffer.of(other), MpiBuffer.of(shortBlock))
                        .toFuture()
                        .join();
                assertThat(shortBlock).containsExactly(world.rank());

                Request tooShort = pair.iallGather(MpiBuffer.of(other), MpiBuffer.of(new int[2]));
                for (int asked = 0; asked < 2; asked++) {
                    assertThatThrownBy(tooShort::await).hasMessageContaining("sent 4 bytes");
                }
            }
        });
    }

    /** Rank 0 never makes the call, so only the revocation can end rank 1's receive from it. */
    @Test
    void aRequestThatLosesANeighbourDoesNotWaitForTheOthers() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            Neighborhood neighbors = world.cartesian(new int[1], new boolean[1]).neighborhood();
            Request request =
                    world.rank() == 1 ? neighbors.iallGather(MpiBuffer.of(new int[1]), MpiBuffer.of(new int[2])) : null;
            assertThat(world.agree(true)).isTrue();
            if (world.rank() == 2) {
                world.owner.fail("it is gone");
                return;
            }
            if (request != null) {
                assertThatThrownBy(() -> {
                            while (!request.test()) {
                                Thread.yield();
                            }
                        })
                        .isInstanceOf(PeerFailedException.class);
                assertThat(request.isDone()).isTrue();
            }
            assertThat(world.shrink().size()).isEqualTo(2);
        });
    }

    /** In a line of three, rank 0 is no neighbour of rank 2. */
    @Test
    void theLossOfARankAlsoReachesThoseThatAreNotItsNeighbours() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            Neighborhood neighbors = world.cartesian(new int[1], new boolean[1]).neighborhood();
            assertThat(world.agree(true)).isTrue();
            if (world.rank() == 2) {
                world.owner.fail("it is gone");
                return;
            }
            assertThatThrownBy(() -> {
                        for (int step = 0; step < 2; step++) {
                            neighbors.allGather(MpiBuffer.of(new int[1]), MpiBuffer.of(new int[2]));
                        }
                    })
                    .isInstanceOf(world.rank() == 1 ? PeerFailedException.class : RevokedException.class);
            assertThat(world.shrink().size()).isEqualTo(2);
        });
    }
}
