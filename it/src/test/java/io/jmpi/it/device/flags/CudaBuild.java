package io.jmpi.it.device.flags;

import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Network;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.efa.SimulatedEfa;

/** The libfabric that {@code bin/test} builds with its own CUDA code. It needs no {@link Front}. */
final class CudaBuild {
    static final SimulatedEfa EFA = new SimulatedEfa("2.1+cuda", true);

    /** The ways in which the kernel lets a NIC pin a device's memory, as {@code enum simulated_pin}. */
    @SuppressWarnings("EnumOrdinal")
    enum Pin {
        BY_ADDRESS,
        BY_DMABUF;

        /** How many this process has had. */
        long count() {
            return StandIn.call("simulated_pins", ordinal());
        }

        StandIn.Order refuse() {
            StandIn.call("simulated_refuse_pins", ordinal(), 1);
            return () -> StandIn.call("simulated_refuse_pins", ordinal(), 0);
        }
    }

    private CudaBuild() {}

    static Network overEfa() {
        Libfabrics.all(); // for the newer rdma-core
        return Network.of(EFA);
    }

    /** A mask of the devices on which this process has made a context. */
    static long contexts() {
        return StandIn.callIn("libcuda.so.1", "stand_in_contexts");
    }

    /** How many IPC handles libfabric has opened in this process. */
    static long imports() {
        return StandIn.callIn("libcudart.so.12", "stand_in_imports");
    }

    /** How many bytes libfabric has had the driver copy in this process. */
    static long copiedBytes() {
        return StandIn.callIn("libcudart.so.12", "stand_in_copied_bytes");
    }
}
