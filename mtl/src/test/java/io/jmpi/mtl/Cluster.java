package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.SelfBtl;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.mtl.rndv.PipelineRndv;
import io.jmpi.mtl.rndv.SingleCopyRndv;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Engines joined by shared memory that move only when the test polls them, so that runs repeat exactly. */
final class Cluster implements AutoCloseable {
    final List<Engine> engines = new ArrayList<>();
    final List<SharedHeap> heaps = new ArrayList<>();

    Cluster(int size, SmConfig sm, int eagerLimit, long credit) {
        List<SmBtl> btls = new ArrayList<>();
        for (int rank = 0; rank < size; rank++) {
            heaps.add(new SharedHeap());
            btls.add(new SmBtl(sm, heaps.getLast()));
        }
        for (int rank = 0; rank < size; rank++) {
            Btl self = new SelfBtl();
            EngineConfig config = config(heaps.get(rank), eagerLimit, credit);
            engines.add(new Engine(config, List.of(self, btls.get(rank)), (_, _, _) -> {}));
            for (int peer = 0; peer < size; peer++) {
                Btl btl = peer == rank ? self : btls.get(rank);
                engines.getLast().addPeer(btl, btls.get(peer).address(), credit);
            }
        }
    }

    static EngineConfig config(SharedHeap heap, int eagerLimit, long credit) {
        return new EngineConfig(List.of(SingleCopyRndv.factory(heap), PipelineRndv::new), eagerLimit, credit, 0, false);
    }

    static Memory memoryOf(int[] array) {
        return new SegmentMemory(MemorySegment.ofArray(array));
    }

    Engine engine(int rank) {
        return engines.get(rank);
    }

    /** Polls until nothing moves, and returns how much work that took. */
    int settle() {
        int total = 0;
        for (int work = 1; work > 0; total += work) {
            work = engines.stream().mapToInt(Engine::poll).sum();
        }
        return total;
    }

    @Override
    public void close() {
        engines.forEach(engine -> engine.close("the test is over"));
        heaps.forEach(SharedHeap::close);
    }
}
