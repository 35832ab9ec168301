package io.jmpi.btl.ofi;

import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import java.util.ArrayDeque;

/** The path between one of this rank's NICs and one of a peer's. Both ranks know it by the same index. */
public final class Lane {
    private static final long UNRESOLVED = -1;

    public final int index;
    public final Rail rail;

    /** The index of the peer's NIC among that rank's own. */
    final int peersRail;

    /** The transfers that the provider has yet to take, oldest first. */
    final ArrayDeque<FabricTransfer> refused = new ArrayDeque<>(0);

    private final byte[] peersName;

    /** Whether the peer's NIC is known to be within reach, or a transfer has reported that it is not. */
    boolean hasAnswered;

    /** Whether the wait for that answer is being timed. */
    boolean isTimed;

    private long address = UNRESOLVED;

    Lane(int index, Rail rail, int peersRail, byte[] peersName) {
        this.index = index;
        this.rail = rail;
        this.peersRail = peersRail;
        this.peersName = peersName;
    }

    /** Lends a buffer that this lane's NIC can reach, as {@link StagingPool#take} does. */
    public StagingBuffer takeStaging(MemoryLocation location, long bytes) {
        return rail.staging.take(location, bytes);
    }

    /** Records that the peer reads so many bytes through this lane, which this rank's provider does not report. */
    public void countServed(long bytes) {
        rail.bytesSent += bytes;
    }

    /**
     * The number by which data calls name the peer. The first call makes the peer known to the NIC.
     *
     * @throws io.jmpi.ofi.abi.OfiException if the provider refuses the peer's address
     */
    long address() {
        if (address == UNRESOLVED) {
            address = rail.endpoint.insert(peersName);
        }
        return address;
    }

    /** Names the NIC in a message. The first lane stands for the whole route, and gives no text. */
    String where() {
        return index == 0 ? "" : " on " + rail.nic();
    }

    String describe(long error) {
        return rail.endpoint.describe(error) + where();
    }

    boolean isResolved() {
        return address != UNRESOLVED;
    }
}
