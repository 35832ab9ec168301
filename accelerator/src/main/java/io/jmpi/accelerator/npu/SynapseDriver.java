package io.jmpi.accelerator.npu;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.BasicDevice;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.ExportedDmabuf;
import io.jmpi.accelerator.NativeLibrary;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.CallArgs;
import java.util.List;
import java.util.stream.IntStream;

/** Intel Gaudi's SynapseAI, which cannot be asked about an address, and offers no copy without the user's stream. */
public final class SynapseDriver extends Driver {
    public SynapseDriver(NativeLibrary library) {
        super(Vendor.SYNAPSE_AI, library);
    }

    @Override
    public List<Accelerator> start() {
        try (CallArgs count = new CallArgs()) {
            // The driver is started only if it must be, since the program or libfabric may mean to do that.
            if (library.call("synDeviceGetCount", count.address(0)) != 0) {
                require("synInitialize");
                require("synDeviceGetCount", count.address(0));
            }
            return IntStream.range(0, count.first(0))
                    .<Accelerator>mapToObj(Gaudi::new)
                    .toList();
        }
    }

    private final class Gaudi extends BasicDevice {
        Gaudi(int ordinal) {
            super(Vendor.SYNAPSE_AI, ordinal);
        }

        @Override
        public Dmabuf exportDmabuf(long address, long length) {
            try (CallArgs fd = new CallArgs()) {
                library.call("hcclLookupDMABuff", address, length, fd.set(0, -1));
                if (fd.first(0) < 0) {
                    throw new AcceleratorException("hcclLookupDMABuff has no dmabuf that starts at this address."
                            + " Pass the whole allocation to Mpi.register, and slice the result");
                }
                return ExportedDmabuf.lent(fd.first(0), 0);
            }
        }
    }
}
