package io.jmpi.accelerator.npu;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.BasicDevice;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.ExportedDmabuf;
import io.jmpi.accelerator.NativeLibrary;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.CallArgs;
import java.util.List;
import java.util.stream.IntStream;

/** AWS Neuron's runtime, which cannot be asked about an address, and copies only towards the device. */
public final class NeuronDriver extends Driver {
    public NeuronDriver(NativeLibrary library) {
        super(Vendor.NEURON, library);
    }

    /** The runtime itself is the user's to start. The count is one of the few things that it tells before. */
    @Override
    public List<Accelerator> start() {
        try (CallArgs count = new CallArgs()) {
            require("nrt_get_total_nc_count", count.address(0));
            return IntStream.range(0, count.first(0))
                    .<Accelerator>mapToObj(Core::new)
                    .toList();
        }
    }

    private final class Core extends BasicDevice {
        Core(int ordinal) {
            super(Vendor.NEURON, ordinal);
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
                return ExportedDmabuf.owned(results.first(0), results.get(1));
            }
        }
    }
}
