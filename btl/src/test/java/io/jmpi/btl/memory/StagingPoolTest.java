package io.jmpi.btl.memory;

import static io.jmpi.accelerator.MemoryLocation.HOST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StagingPoolTest {
    @ParameterizedTest
    @CsvSource({"0, 256", "256, 256", "257, 512", "4096, 4096", "131073, 262144", "262144, 262144"})
    void aBufferHasTheNextPowerOfTwoAndIsReused(int bytes, int capacity) {
        try (StagingPool pool = new StagingPool()) {
            StagingBuffer buffer = pool.take(HOST, bytes);
            assertThat(buffer.capacity()).isEqualTo(capacity);
            buffer.release();
            assertThat(pool.take(HOST, capacity)).isSameAs(buffer);
        }
    }

    @Test
    void buffersDoNotOverlapAndLieInTheSlabOfTheirDescriptor() {
        List<long[]> slabs = new ArrayList<>();
        try (StagingPool pool = new StagingPool((address, length) -> {
            slabs.add(new long[] {address, address + length});
            return slabs.size() - 1;
        })) {
            List<StagingBuffer> buffers = new SplittableRandom(1)
                    .ints(200, 0, 11)
                    .mapToObj(shift -> pool.take(HOST, StagingPool.MAX_BYTES >> shift))
                    .sorted(Comparator.comparingLong(StagingBuffer::address))
                    .toList();

            long end = 0;
            for (StagingBuffer buffer : buffers) {
                long[] slab = slabs.get((int) buffer.slab());
                assertThat(buffer.address()).isBetween(Math.max(end, slab[0]), slab[1] - buffer.capacity());
                end = buffer.address() + buffer.capacity();
            }
        }
    }

    @Test
    void aSlabThatCouldNotBeRegisteredIsTriedAgain() {
        List<Long> tried = new ArrayList<>();
        try (StagingPool pool = new StagingPool((address, _) -> {
            tried.add(address);
            if (tried.size() == 1) {
                throw new IllegalStateException("no room");
            }
            return 7;
        })) {
            assertThatThrownBy(() -> pool.take(HOST, 8)).hasMessage("no room");

            StagingBuffer buffer = pool.take(HOST, 8);
            assertThat(buffer.slab()).isEqualTo(7);
            assertThat(tried).containsExactly(buffer.address(), buffer.address());
        }
    }

    @Test
    void misuseIsRefused() {
        StagingPool pool = new StagingPool();
        StagingBuffer buffer = pool.take(HOST, 8);
        buffer.release();

        assertThatThrownBy(buffer::release).hasMessageContaining("already free");
        assertThatThrownBy(() -> pool.take(HOST, StagingPool.MAX_BYTES + 1))
                .hasMessageContainingAll("262144", "262145");
        pool.close();
        pool.close();
        assertThatThrownBy(() -> pool.take(HOST, 8)).hasMessageContaining("closed");
    }
}
