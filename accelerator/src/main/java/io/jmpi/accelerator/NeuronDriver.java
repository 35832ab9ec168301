package io.jmpi.accelerator;

import java.util.List;
import java.util.stream.IntStream;

/** AWS Neuron's runtime, which cannot be asked about an address, and copies only towards the device. */
final class NeuronDriver extends Driver {
    NeuronDriver(NativeLibrary library) {
        super(Vendor.NEURON, library);
    }

    /** The runtime itself is the user's to start. The count is one of the few things that it tells before. */
    @Override
    List<Device> start() {
        try (Scratch count = new Scratch()) {
            require("nrt_get_total_nc_count", count.address(0));
            return IntStream.range(0, count.first(0))
                    .<Device>mapToObj(Core::new)
                    .toList();
        }
    }

    private final class Core extends BasicDevice {
        Core(int ordinal) {
            super(Vendor.NEURON, ordinal);
        }

        @Override
        public void copyToDevice(long device, long host, long bytes) {
            require("nrt_memcpy_to_device", device, host, bytes);
        }

        /** The older call takes only the start of an allocation. */
        @Override
        public Dmabuf exportDmabuf(long address, long length) {
            try (Scratch results = new Scratch()) {
                String function = library.has("nrt_get_dmabuf_fd_v2") ? "nrt_get_dmabuf_fd_v2" : "nrt_get_dmabuf_fd";
                require(function, address, length, results.address(0), results.address(1));
                return ExportedDmabuf.owned(results.first(0), results.get(1));
            }
        }
    }
}
