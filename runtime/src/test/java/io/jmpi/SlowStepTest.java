package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A user's operator runs without the rank's lock, so the rank's other threads go on while it blocks. */
@Timeout(60)
class SlowStepTest {
    /** Adds ints, but not before it is allowed to. */
    private static final class GatedSum implements Op.Combiner {
        final CompletableFuture<Void> entered = new CompletableFuture<>();
        final CompletableFuture<Void> allowed = new CompletableFuture<>();

        @Override
        public void combine(MemorySegment left, MemorySegment right, long count, Datatype type) {
            entered.complete(null);
            allowed.join();
            for (long i = 0; i < count; i++) {
                right.setAtIndex(JAVA_INT, i, left.getAtIndex(JAVA_INT, i) + right.getAtIndex(JAVA_INT, i));
            }
        }

        /** Runs an action on another thread while the operator blocks, and then lets the operator go on. */
        FutureTask<Void> meanwhile(Runnable action) {
            Runnable gated = () -> {
                try {
                    entered.join();
                    action.run();
                } finally {
                    allowed.complete(null);
                }
            };
            FutureTask<Void> task = new FutureTask<>(gated, null);
            Thread.ofPlatform().daemon().start(task);
            return task;
        }
    }

    /** A short vector is combined in a step of its own, and a long one when its message has arrived. */
    @ParameterizedTest
    @CsvSource({"true, 1", "false, 1", "true, 100000", "false, 100000"})
    void anotherThreadExchangesAMessageWhileTheOperatorBlocks(boolean blocking, int count) {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int peer = 1 - world.rank();
            int[] token = {-1};
            GatedSum sum = new GatedSum();
            FutureTask<Void> exchange = sum.meanwhile(() ->
                    world.sendRecv(MpiBuffer.of(new int[] {world.rank()}), peer, 0, MpiBuffer.of(token), peer, 0));
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment values = arena.allocate(JAVA_INT, count).fill((byte) 1);
                MpiBuffer buffer = MpiBuffer.of(values, Datatype.INT);
                if (blocking) {
                    world.allReduce(buffer, Op.commutative(sum));
                } else {
                    world.iallReduce(buffer, Op.commutative(sum)).await();
                }
                assertThat(values.toArray(JAVA_INT)).containsOnly(0x0202_0202);
            }
            exchange.get();
            assertThat(token).containsExactly(peer);
        });
    }

    /** With {@code coll.check}, a barrier follows the operator, and so both ranks are still in the collective. */
    @Test
    void aCollectiveThatIsAbandonedEndsOnlyAfterItsOperator() {
        GatedSum sum = new GatedSum();
        Op op = Op.commutative(sum);
        CompletableFuture<Void> started = new CompletableFuture<>();
        Mpi.builder().set("coll.check", "true").runThreads(2, mpi -> {
            Communicator ranks = mpi.world().dup();
            MpiBuffer buffer = MpiBuffer.of(new int[1]);
            if (ranks.rank() == 1) {
                started.join();
                Thread caller = Thread.currentThread();
                var _ = sum.entered.thenRun(caller::interrupt);
                assertThatThrownBy(() -> ranks.reduce(buffer, null, op, 0)).hasMessageContaining("interrupted");
                assertThat(Thread.interrupted()).isTrue();
                mpi.world().barrier();
                return;
            }
            Request request = ranks.ireduce(buffer, buffer, op, 0);
            FutureTask<Void> watching = sum.meanwhile(() -> {
                mpi.world().barrier();
                assertThat(request.isDone()).isFalse();
            });
            started.complete(null);
            assertThatThrownBy(request::await).hasMessageContaining("rank 1 abandoned");
            watching.get();
        });
    }

    @Test
    void aRankThatStopsWhileItsOperatorRunsFailsTheCollective() {
        Mpi.builder().set("coll.check", "true").runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer buffer = MpiBuffer.of(new int[1]);
            GatedSum sum = new GatedSum();
            Op op = Op.commutative(sum);
            if (world.rank() == 1) {
                assertThatThrownBy(() -> world.reduce(buffer, null, op, 0)).isInstanceOf(PeerFailedException.class);
                return;
            }
            Thread stopping = Thread.ofPlatform().daemon().unstarted(() -> world.owner.fail("the test ends it"));
            FutureTask<Void> watching = sum.meanwhile(() -> {
                stopping.start();
                while (!isInEngineStop(stopping)) {
                    Thread.yield();
                }
                // The operator still uses its operands, so the engine must not report that it has stopped.
                assertThat(world.owner.engine().failureOf(0)).isNull();
            });
            assertThatThrownBy(() -> world.ireduce(buffer, buffer, op, 0).await())
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("the test ends it");
            watching.get();
            stopping.join();
        });
    }

    /** Whether a thread has made one attempt to stop the engine, and waits to make the next. */
    private static boolean isInEngineStop(Thread thread) {
        return Stream.of(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("pauseForPeer"));
    }
}
