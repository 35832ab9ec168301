package io.jmpi.accelerator.npu;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import java.util.List;

/** AWS Neuron's runtime, which cannot be asked about an address, and copies only towards the device. */
public final class NeuronDriver extends Driver {
    public NeuronDriver(NativeLibrary library) {
        super(Vendor.NEURON, library);
    }

    /** The program starts the runtime itself. The number of cores can be read before that. */
    @Override
    protected List<Accelerator> start() {
        return listDevices("nrt_get_total_nc_count", Core::new);
    }

    private final class Core extends Accelerator {
        Core(int ordinal) {
            super(NeuronDriver.this, ordinal);
        }

        /** The runtime has only this one copy, which the CPU makes. */
        @Override
        public DeviceEvent startCopyToDevice(long device, long host, long bytes) {
            require("nrt_memcpy_to_device", device, host, bytes);
            return DeviceEvent.DONE;
        }

        /** The older call takes only the start of an allocation. */
        @Override
        public Dmabuf exportDmabuf(long address, long length) {
            try (CallArgs results = new CallArgs()) {
                String function = library.has("nrt_get_dmabuf_fd_v2") ? "nrt_get_dmabuf_fd_v2" : "nrt_get_dmabuf_fd";
                require(function, address, length, results.address(0), results.address(1));
                return Dmabuf.owned(results.first(0), results.get(1));
            }
        }
    }
}
