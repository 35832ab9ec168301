package io.jmpi.btl.sm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.btl.memory.HeapRegions;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.sys.NativeMemory;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class SharedHeapTest {
    @Property(seed = "20261225", tries = 100)
    void blocksAreZeroedDisjointAndMergeWhenFreed(
            @ForAll @Size(max = 60) List<@IntRange(max = 40 << 20) Integer> sizes) {
        try (SharedHeap heap = new SharedHeap()) {
            List<SharedHeap.Block> live = new ArrayList<>();
            for (int size : sizes) {
                SharedHeap.Block block = heap.allocate(size);
                assertThat(block.length()).isGreaterThanOrEqualTo(size);
                assertThat(HeapRegions.holds(block.offset(), block.length())).isTrue();
                assertThat(live)
                        .noneMatch(other -> other.offset() < block.offset() + block.length()
                                && block.offset() < other.offset() + other.length());
                assertThat(NativeMemory.getLong(block.address())).isZero();
                NativeMemory.putLong(block.address(), -1);
                live.add(block);
                if (size % 2 == 0) {
                    heap.free(live.remove(size % live.size()));
                }
            }
            live.forEach(heap::free);
            SharedHeap.Block whole = heap.allocate(HeapRegions.FIRST_START);
            assertThat(whole.offset()).isEqualTo(HeapRegions.FIRST_START);
            heap.free(whole);
        }
    }

    @Test
    void aClosedHeapLastsUntilItsLastBlockIsFreed() {
        SharedHeap heap = new SharedHeap();
        SharedHeap.Block block = heap.allocate(8);
        heap.close();
        assertThatThrownBy(() -> heap.allocate(8)).isInstanceOf(IllegalStateException.class);
        assertThat(heap.file().isVisible()).isTrue();
        heap.free(block);
        assertThat(heap.file().isVisible()).isFalse();
    }
}
