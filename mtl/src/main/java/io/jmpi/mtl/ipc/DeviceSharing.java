package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.btl.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Lets the ranks of a host read each other's device-only memory. Each rank has one. Its methods may block, and so are
 * called without the rank's lock. If the host refuses a step, they give one warning with the cause. Thread-safe.
 */
public interface DeviceSharing {
    /** The length of a key. */
    int KEY_BYTES = 128;

    /**
     * A peer's bytes in this process. They stay mapped until {@link #release}, whatever becomes of a peer in another
     * process. One in this process waits some seconds for the release before it stops, and jmpi frees memory of its
     * own only after the release.
     */
    interface Mapping {
        /** Where the first of the exported bytes lies. */
        long address();

        /** Never blocks, and may be called under the rank's lock. */
        void release();
    }

    /**
     * Returns a key by which those peers can open a range of the memory, or null if it cannot be shared. Once the
     * memory has been exported before, this takes one call of the driver, or one for each mapping of the VMM
     * calls that the range touches. It does not wait for {@link Accelerator#programsCopies}.
     */
    byte @Nullable [] export(Memory memory, long offset, long length, int[] peers);

    /**
     * Makes what a peer has exported readable for a device's copies and kernels, or returns null if it cannot. Memory
     * that is open already takes no call of the driver.
     */
    @Nullable
    Mapping open(int peer, byte[] key, Accelerator reader);

    /** Has the peers close this rank's memory, which is about to be freed, and waits for that within a limit. */
    void withdraw();
}
