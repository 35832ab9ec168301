package io.jmpi.btl.sm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.sys.Linux;
import io.jmpi.sys.NumaNode;
import io.jmpi.sys.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads the policy back from the kernel, through mappings such as a sender makes. */
class NumaPolicyTest {
    private static final int PAGE = 65_536;
    private static final int MASK_WORDS = 16;
    private static final int MPOL_F_ADDR = 2;

    /** The kernel refuses the last node, which no host has. */
    @ParameterizedTest
    @CsvSource({"0, mode 1 on nodes 1", "-1, mode 0 on nodes 0", "1023, mode 0 on nodes 0"})
    void theRingsTheQueueAndTheHeapPreferTheOwnersNode(int node, String expected) {
        assumeTrue(Syscall.GET_MEMPOLICY.call(0, 0, 0, 0, 0, 0) == 0, "this kernel or container has no NUMA policies");
        SmConfig config = new SmConfig(SmConfig.MIN_RING_CAPACITY, true, true);
        try (SharedHeap heap = new SharedHeap(new NumaNode(node));
                SmBtl btl = new SmBtl(config, heap)) {
            MemoryFile segment = btl.endpoint.address.segment();
            heap.free(heap.allocate(1 << 26));
            SharedHeap.Block reused = heap.allocate(1 << 26);

            assertThat(policyAt(segment, SegmentLayout.QUEUE_OFFSET)).isEqualTo(expected);
            assertThat(policyAt(segment, SegmentLayout.ringOffset(RingTable.RINGS - 1, config.ringCapacity())))
                    .isEqualTo(expected);
            assertThat(policyAt(heap.file(), reused.offset())).isEqualTo(expected);
            heap.free(reused);
        }
    }

    private static String policyAt(MemoryFile file, long offset) {
        long address = file.map(offset, PAGE);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mode = arena.allocate(JAVA_INT);
            MemorySegment mask = arena.allocate(JAVA_LONG, MASK_WORDS);
            Syscall.GET_MEMPOLICY.checked(
                    mode.address(), mask.address(), MASK_WORDS * Long.SIZE + 1, address, MPOL_F_ADDR, 0);
            return "mode " + mode.get(JAVA_INT, 0) + " on nodes " + mask.get(JAVA_LONG, 0);
        } finally {
            Linux.unmap(address, PAGE);
        }
    }
}
