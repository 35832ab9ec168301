package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jmpi.train.GradientSynchronizer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mapped file that is cut short, or an arena that is closed, fails the collective and nothing else. */
class LostBufferInCollectiveTest {
    private static final Op KEEP_RIGHT = Op.commutative((_, _, _, _) -> {});

    private static final Map<String, BiConsumer<Communicator, MpiBuffer>> CALLS = Map.of(
            "sum in place", (ranks, data) -> ranks.allReduce(data, Op.SUM),
            "average into", (ranks, data) -> ranks.allReduce(like(data), data, Op.AVG),
            "nonblocking",
                    (ranks, data) -> ranks.iallReduce(data, like(data), Op.MAX).await(),
            "halves",
                    (ranks, data) -> ranks.allReduce(
                            like(data).as(Datatype.BYTE).as(Datatype.BFLOAT16),
                            data.as(Datatype.BYTE).as(Datatype.BFLOAT16),
                            Op.SUM),
            "pairs", (ranks, data) -> ranks.allReduce(data.as(Datatype.FLOAT_INT), Op.MINLOC),
            "function", (ranks, data) -> ranks.allReduce(data, KEEP_RIGHT),
            "gaps", (ranks, data) -> ranks.allReduce(data.as(Datatype.FLOAT.resized(0, 8)), Op.SUM),
            "scan", (ranks, data) -> ranks.scan(like(data), data, Op.SUM),
            "allToAll", (ranks, data) -> ranks.allToAll(data, data),
            "broadcast", (ranks, data) -> ranks.broadcast(data, 0));

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {4, 4096, 1 << 18})
    void aFileThatIsCutShortFailsEveryKindOfCollective(int count) {
        Mpi.runThreads(2, mpi -> {
            for (var call : CALLS.entrySet()) {
                try (Communicator ranks = mpi.world().dup();
                        FileChannel file = open(ranks.rank())) {
                    MpiBuffer data = map(file, count);
                    call.getValue().accept(ranks, data);
                    if (ranks.rank() == 0) {
                        file.truncate(0);
                        assertThatThrownBy(() -> call.getValue().accept(ranks, data), call.getKey())
                                .isExactlyInstanceOf(MpiException.class)
                                .hasMessageContaining("cut short");
                    } else {
                        // It throws only if it needs the lost data.
                        var _ = catchThrowable(() -> call.getValue().accept(ranks, data));
                    }
                }
                mpi.world().barrier();
            }
        });
    }

    @Test
    void compiledKernelsNeverPassOnWhatAFileHasLost() {
        Mpi.runThreads(2, mpi -> {
            Communicator ranks = mpi.world().dup();
            float[] sums = new float[1024];
            MpiBuffer out = MpiBuffer.of(sums);
            try (FileChannel file = open(ranks.rank())) {
                MpiBuffer data = map(file, sums.length);
                for (int i = 0; i < sums.length; i++) {
                    data.segment().setAtIndex(JAVA_FLOAT, i, 7);
                }
                for (int i = 0; i < 20_000; i++) {
                    ranks.allReduce(data, out, Op.SUM);
                }
                assertThat(sums).containsOnly(14);
                if (ranks.rank() == 0) {
                    file.truncate(0);
                }
                assertThatThrownBy(() -> ranks.allReduce(data, out, Op.SUM)).isExactlyInstanceOf(MpiException.class);
            }
            mpi.world().barrier();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGradientInAFileThatIsCutShortFailsTheStep(boolean compressed) {
        Mpi.runThreads(2, mpi -> {
            try (FileChannel file = open(mpi.world().rank())) {
                MpiBuffer all = map(file, 8192);
                List<MpiBuffer> gradients = compressed ? List.of(all) : List.of(all.slice(0, 8), all.slice(8, 8));
                GradientSynchronizer.Builder builder = GradientSynchronizer.builder(mpi, mpi.world());
                try (var synchronizer = (compressed ? builder.compress(Datatype.BFLOAT16) : builder).build(gradients)) {
                    if (mpi.world().rank() == 0) {
                        file.truncate(0);
                    }
                    assertThatThrownBy(() -> synchronizer.average(gradients)).isInstanceOf(MpiException.class);
                }
            }
            mpi.world().barrier();
        });
    }

    @Test
    void closingAnArenaDuringReductionsLeavesNoInterruptAndNoWrongSum() {
        Mpi.runThreads(2, mpi -> {
            float[] ones = new float[1 << 16];
            Arrays.fill(ones, 1);
            MpiBuffer in = mpi.allocate(Datatype.FLOAT, ones.length);
            in.copyFrom(MpiBuffer.of(ones));
            for (int round = 0; round < 30; round++) {
                Communicator ranks = mpi.world().dup();
                Arena arena = Arena.ofShared();
                MemorySegment sums = arena.allocate(JAVA_FLOAT, ones.length);
                CountDownLatch running = new CountDownLatch(1);
                Thread closer = Thread.ofPlatform().start(() -> closeAfter(running, arena, ranks.rank() == 0));

                Throwable thrown = catchThrowable(() -> {
                    MpiBuffer out = MpiBuffer.of(sums, Datatype.FLOAT);
                    while (true) {
                        ranks.allReduce(in, out, Op.SUM);
                        assertThat(ranks.rank() == 0 ? 2 : sums.getAtIndex(JAVA_FLOAT, 0))
                                .isEqualTo(2);
                        running.countDown();
                    }
                });
                // If the arena was closed between two calls, the other rank has not been told.
                ranks.revoke();
                running.countDown();

                assertThat(thrown).isInstanceOfAny(MpiException.class, IllegalStateException.class);
                assertThat(Thread.interrupted()).isFalse();
                closer.join();
                if (arena.scope().isAlive()) {
                    arena.close();
                }
            }
        });
    }

    private static void closeAfter(CountDownLatch running, Arena arena, boolean closes) {
        try {
            running.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        while (closes && arena.scope().isAlive()) {
            // A native call holds the arena open for its duration.
            var _ = catchThrowable(arena::close);
        }
    }

    private FileChannel open(int rank) throws IOException {
        return FileChannel.open(folder.resolve("rank" + rank), CREATE, READ, WRITE);
    }

    /** A view through a FloatBuffer does not know that it is mapped. */
    private static MpiBuffer map(FileChannel file, int floats) throws IOException {
        return MpiBuffer.of(file.map(MapMode.READ_WRITE, 0, 4L * floats)
                .order(ByteOrder.nativeOrder())
                .asFloatBuffer());
    }

    private static MpiBuffer like(MpiBuffer data) {
        return MpiBuffer.of(new float[(int) data.count()]);
    }
}
