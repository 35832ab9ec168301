package io.jmpi;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class MpiBufferTest {
    @Test
    void wrappingAnArrayAgainGivesItsBufferAndKeepsNoArrayAlive() {
        int[][] arrays = new int[5000][1];
        Arrays.stream(arrays).forEach(array -> {
            MpiBuffer first = MpiBuffer.of(array);
            assertThat(MpiBuffer.of(array)).isSameAs(first);
            assertThat(first.segment().heapBase()).containsSame(array);
        });

        WeakReference<int[]> last = new WeakReference<>(arrays[arrays.length - 1]);
        arrays[arrays.length - 1] = null;
        System.gc();
        assertThat(last.get()).isNull();
    }

    @Test
    void aNioBufferIsTakenFromPositionToLimitOnce() {
        IntBuffer nio = IntBuffer.wrap(new int[] {1, 2, 3, 4}, 1, 2);
        MpiBuffer buffer = MpiBuffer.of(nio);
        assertThat(nio.position()).isEqualTo(1);
        nio.clear();
        assertThat(buffer.datatype()).isEqualTo(Datatype.INT);
        assertThat(buffer.segment().toArray(JAVA_INT)).containsExactly(2, 3);
        assertThat(buffer.slice(1, 1).segment().toArray(JAVA_INT)).containsExactly(3);
    }

    @Test
    void aSliceCannotReachOutsideItsBuffer() {
        MpiBuffer two = MpiBuffer.of(new int[8]).slice(2, 2);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> two.slice(0, 8)).withMessageContainingAll("8", "2 INT");
        assertThatIndexOutOfBoundsException().isThrownBy(() -> two.slice(-1, 1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> two.slice(1, -1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> two.slice(Long.MAX_VALUE, Long.MAX_VALUE));
    }

    @Test
    void wideElementsMustBeInNativeOrder() {
        ByteBuffer bigEndian = ByteBuffer.allocateDirect(8);
        assertThat(MpiBuffer.of(bigEndian).count()).isEqualTo(8);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MpiBuffer.of(bigEndian.asFloatBuffer()))
                .withMessageContaining("order(ByteOrder.nativeOrder())");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MpiBuffer.of(bigEndian).slice(0, 4).as(Datatype.FLOAT));
        assertThat(MpiBuffer.of(bigEndian.order(ByteOrder.nativeOrder()), Datatype.FLOAT)
                        .count())
                .isEqualTo(2);
    }

    @Test
    void doublesCannotPassForFloats() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MpiBuffer.of(new double[1]).as(Datatype.FLOAT))
                .withMessageContainingAll("DOUBLE", "FLOAT");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MpiBuffer.of(MemorySegment.ofArray(new double[1]), Datatype.FLOAT));
        assertThatIllegalArgumentException().isThrownBy(() -> MpiBuffer.of(new short[2], Datatype.FLOAT));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MpiBuffer.of(new byte[6]).as(Datatype.INT))
                .withMessageContaining("multiple of 4");
        assertThat(MpiBuffer.of(new short[3], Datatype.BFLOAT16).count()).isEqualTo(3);
    }

    @Test
    void onlyTheAllocatedBufferItselfFreesItsMemory() {
        Mpi.runThreads(1, mpi -> {
            MpiBuffer buffer = mpi.allocate(Datatype.FLOAT, 4);
            MemorySegment segment = buffer.segment();
            buffer.slice(0, 4).close();
            buffer.as(Datatype.INT).close();
            MpiBuffer.of(segment, Datatype.FLOAT).close();
            assertThat(segment.toArray(JAVA_FLOAT)).containsExactly(0, 0, 0, 0);
            buffer.close();
            buffer.close();
            assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_FLOAT, 0));
        });
    }

    @Test
    void aBufferThatIsClosedDuringANativeCallIsFreedAfterIt() {
        Mpi.runThreads(1, mpi -> {
            MpiBuffer allocated = mpi.allocate(Datatype.BYTE, 64);
            MemorySegment segment = allocated.segment();
            // A registration holds its segment open by means of a native call.
            try (var _ = mpi.register(MpiBuffer.of(segment, Datatype.BYTE))) {
                allocated.close();
                assertThat(segment.scope().isAlive()).isTrue();
            }
            while (segment.scope().isAlive()) {
                Thread.sleep(10);
            }
        });
    }
}
