package io.jmpi.runtime.coll;

import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.comm.RankContext;
import org.jspecify.annotations.Nullable;

/** What the collectives of all of a rank's communicators share. Thread-safe. */
public final class CollResources {
    public final ClosingCheck closingCheck;
    public final ScratchPool scratch;
    final RankContext rank;
    final PlanConfig planConfig;

    private @Nullable CollectiveService service;

    public CollResources(RankContext rank, SharedHeap heap, PlanConfig planConfig) {
        this.rank = rank;
        this.planConfig = planConfig;
        this.scratch = new ScratchPool(heap);
        this.closingCheck = new ClosingCheck(rank.engine());
    }

    /** What advances nonblocking collectives. It starts with the first of them. */
    synchronized CollectiveService service() {
        if (service == null) {
            service = new CollectiveService(rank);
            rank.engine().attach(service);
        }
        return service;
    }
}
