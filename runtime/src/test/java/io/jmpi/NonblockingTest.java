package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class NonblockingTest {
    private static final int LONG_COUNT = 4 << 20;

    @Test
    void manyCollectivesOnTwoCommunicatorsEndInAnyOrderInBoundedScratch() {
        Mpi.runThreads(3, mpi -> {
            int rank = mpi.world().rank();
            List<Communicator> both = List.of(mpi.world(), mpi.world().dup());
            int[][] sums = new int[1_000][1_000];
            List<Request> requests = new ArrayList<>();
            for (int i = 0; i < sums.length; i++) {
                // The ranks start on different communicators.
                int index = (i + rank * sums.length / 2) % sums.length;
                Arrays.fill(sums[index], index + rank);
                requests.add(both.get(2 * index / sums.length).iallReduce(MpiBuffer.of(sums[index]), Op.SUM));
            }
            mpi.world().barrier();
            Request.awaitAll(requests.reversed());

            for (int i = 0; i < sums.length; i++) {
                assertThat(sums[i]).containsOnly(3 * i + 3);
            }
            assertThat(mpi.world().owner.collectives().scratch.bytes()).isLessThan(2 << 20);
        });
    }

    @Test
    void aPersistentCollectiveTakesWhatItsBufferHoldsAtEachStart() {
        Mpi.runThreads(3, mpi -> {
            int[] value = new int[1];
            PersistentRequest scan = mpi.world().scanInit(MpiBuffer.of(value), MpiBuffer.of(value), Op.SUM);
            assertThat(scan.test()).isTrue();
            for (int round = 0; round < 200; round++) {
                value[0] = round;
                assertThat(scan.start().cancel()).isFalse();
                scan.await();
                assertThat(value).containsExactly(round * (mpi.world().rank() + 1));
            }
        });
    }

    /** The idle progress thread would take minutes over this many rounds. */
    @Test
    @Timeout(60)
    void backgroundProgressEndsACollectiveWhileNoRankMakesACall() {
        Mpi.builder()
                .set("background.progress", "true")
                .set("coll.segment", "1k")
                .runThreads(2, mpi -> {
                    int[] values = new int[LONG_COUNT];
                    Arrays.fill(values, 21);
                    Request request = mpi.world().iallReduce(MpiBuffer.of(values), Op.SUM);
                    while (!request.isDone()) {
                        Thread.sleep(5);
                    }
                    request.await();
                    assertThat(IntStream.of(values).distinct()).containsExactly(42);
                });
    }

    @Test
    void aFutureEndsByItselfAndItsStagesMayBlock() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            float[] values = new float[LONG_COUNT];
            Arrays.fill(values, world.rank());
            int[] token = {world.rank()};

            Status echoed = world.iallReduce(MpiBuffer.of(values), Op.AVG)
                    .toFuture()
                    .thenCompose(_ -> world.isend(MpiBuffer.of(new int[] {7}), 1 - world.rank(), 3)
                            .toFuture())
                    .thenApply(_ -> world.recv(MpiBuffer.of(token), 1 - world.rank(), Communicator.ANY_TAG))
                    .get();

            assertThat(List.of(values[0], values[LONG_COUNT - 1])).containsOnly(0.5f);
            assertThat(List.of(echoed.tag(), token[0])).containsExactly(3, 7);
            CompletableFuture<Status> tooShort =
                    world.irecv(MpiBuffer.of(token), 1 - world.rank(), 0).toFuture();
            world.send(MpiBuffer.of(new int[2]), 1 - world.rank(), 0);
            assertThatThrownBy(tooShort::get).hasCauseInstanceOf(TruncatedException.class);
        });
    }

    @Test
    void confinedMemoryIsRefusedWhereAnotherThreadWouldHaveToTouchIt() {
        Mpi.runThreads(1, mpi -> {
            try (Arena arena = Arena.ofConfined()) {
                Request request = mpi.world().irecv(MpiBuffer.of(arena.allocate(8), Datatype.LONG), 0, 0);
                assertThatIllegalStateException().isThrownBy(request::toFuture).withMessageContaining("Arena.ofShared");
                assertThat(request.cancel()).isTrue();
            }
        });
        Mpi.builder().set("background.progress", "on").runThreads(1, mpi -> {
            try (Arena arena = Arena.ofConfined()) {
                MpiBuffer buffer = MpiBuffer.of(arena.allocate(8), Datatype.LONG);
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> mpi.world().iallReduce(buffer, Op.SUM))
                        .withMessageContaining("Arena.ofShared");
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> mpi.world().isend(buffer, 0, 0));
                mpi.world().allReduce(buffer, Op.SUM);
            }
        });
    }

    @Test
    void closingAnArenaUnderACollectiveFailsItOnAllRanks() {
        Mpi.runThreads(2, mpi -> {
            Arena arena = Arena.ofShared();
            MpiBuffer buffer = MpiBuffer.of(arena.allocate(LONG_COUNT), Datatype.INT);
            Communicator copy = mpi.world().dup();
            Request first = mpi.world().rank() == 0 ? copy.iallReduce(buffer, Op.SUM) : null;
            if (first != null) {
                arena.close();
            }
            mpi.world().barrier();
            Request request = first != null ? first : copy.iallReduce(buffer, Op.SUM);

            assertThatThrownBy(request::await)
                    .isExactlyInstanceOf(MpiException.class)
                    .hasMessageContaining("allReduce");
            assertThat(Thread.interrupted()).isFalse();
            mpi.world().barrier();
        });
    }

    @Test
    void aCollectiveThatARankNeverJoinsEndsWithThatRankOrWithItsOwn() {
        AtomicReference<Request> orphan = new AtomicReference<>();
        Mpi.runThreads(2, mpi -> {
            Communicator copy = mpi.world().dup();
            if (mpi.world().rank() == 0) {
                assertThatThrownBy(mpi.world().ibarrier()::await)
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContaining("rank 1 closed");
                orphan.set(copy.ibarrier());
                assertThatThrownBy(mpi::close).hasMessageContaining("rank 1 called none");
            }
        });
        assertThatThrownBy(orphan.get()::await).hasMessageContaining("barrier cannot finish");
    }

    /** The copy is long enough to be put off until after the call has returned. */
    @Test
    void aLocalCopyIntoAConfinedArenaThatHasBeenClosedFails() {
        Mpi.runThreads(1, mpi -> {
            int count = 8 << 20;
            MpiBuffer gapped = MpiBuffer.of(new int[2 * count]).as(Datatype.INT.resized(0, 8));
            Request request;
            try (Arena arena = Arena.ofConfined()) {
                request = mpi.world().iallGather(gapped, MpiBuffer.of(arena.allocate(4L * count), Datatype.INT));
            }
            assertThatThrownBy(request::await).hasMessageContaining("arena was closed");
        });
    }
}
