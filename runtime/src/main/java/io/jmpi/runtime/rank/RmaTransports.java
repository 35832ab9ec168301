package io.jmpi.runtime.rank;

import io.jmpi.btl.ofi.OfiRma;
import io.jmpi.btl.rma.RmaBtl;
import io.jmpi.btl.sm.SharedHeap;
import io.jmpi.btl.sm.SmRma;
import io.jmpi.ofi.OfiException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Opens a rank's one-sided transports, which a job without windows never needs. */
public final class RmaTransports {
    private final Tuning tuning;
    private final SharedHeap heap;
    private final Fabrics fabrics;
    private final BitSet fabricPeers;

    RmaTransports(Tuning tuning, SharedHeap heap, Fabrics fabrics, BitSet fabricPeers) {
        this.tuning = tuning;
        this.heap = heap;
        this.fabrics = fabrics;
        this.fabricPeers = fabricPeers;
    }

    /** Whether messages to that rank go over libfabric, and so its windows should. */
    public boolean isOverFabric(int rank) {
        return fabricPeers.get(rank);
    }

    public RmaBtl openSharedMemory() {
        return new SmRma(tuning.sharedMemory(), heap);
    }

    /** Returns null if no peer needs it, or the provider has no RMA. */
    public @Nullable RmaBtl tryOpenFabric() {
        try {
            return fabricPeers.isEmpty() ? null : new OfiRma(fabrics.openForRma(), tuning.connectLimit());
        } catch (OfiException e) {
            System.getLogger("io.jmpi.ofi")
                    .log(System.Logger.Level.WARNING, "Windows are served by messages: " + e.getMessage());
            return null;
        }
    }
}
