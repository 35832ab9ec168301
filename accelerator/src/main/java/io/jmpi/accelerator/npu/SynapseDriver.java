package io.jmpi.accelerator.npu;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import java.util.List;

/** Intel Gaudi's SynapseAI, which cannot be asked about an address, and offers no copy without the user's stream. */
public final class SynapseDriver extends Driver {
    public SynapseDriver(NativeLibrary library) {
        super(Vendor.SYNAPSE_AI, library);
    }

    @Override
    protected List<Accelerator> start() {
        try (CallArgs count = new CallArgs()) {
            // The driver is started only if it must be, since the program or libfabric may mean to do that.
            if (call("synDeviceGetCount", count.address(0)) != 0) {
                require("synInitialize");
            }
        }
        return listDevices("synDeviceGetCount", Gaudi::new);
    }

    private final class Gaudi extends Accelerator {
        Gaudi(int ordinal) {
            super(SynapseDriver.this, ordinal);
        }

        @Override
        public Dmabuf exportDmabuf(long address, long length) {
            try (CallArgs fd = new CallArgs()) {
                call("hcclLookupDMABuff", address, length, fd.set(0, -1));
                if (fd.first(0) < 0) {
                    throw new AcceleratorException("hcclLookupDMABuff has no dmabuf that starts at this address."
                            + " Pass the whole allocation to Mpi.register, and slice the result");
                }
                return Dmabuf.lent(fd.first(0), 0);
            }
        }
    }
}
