package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Device;
import io.jmpi.MpiBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Adjacent mappings of CUDA's VMM calls, each with a descriptor, as PyTorch's expandable segments are. */
final class VmmMemory implements AutoCloseable {
    static final long MAPPING_BYTES = 2 << 20;

    private final Device device;
    private final int mappings;
    private final long address;

    VmmMemory(int ordinal, int mappings) {
        this.device = Device.of(Device.Vendor.CUDA, ordinal);
        this.mappings = mappings;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(JAVA_LONG);
            call("cuMemAddressReserve", result.address(), mappings * MAPPING_BYTES, 0, 0, 0);
            address = result.get(JAVA_LONG, 0);
        }
        for (int index = 0; index < mappings; index++) {
            map(index);
        }
    }

    MpiBuffer buffer() {
        return new StandIn.Foreign(device, address, mappings * MAPPING_BYTES).buffer();
    }

    /** Puts other memory behind the addresses of one mapping. */
    void replace(int index) {
        call("cuMemUnmap", address + index * MAPPING_BYTES, MAPPING_BYTES);
        map(index);
    }

    @Override
    public void close() {
        for (int index = 0; index < mappings; index++) {
            call("cuMemUnmap", address + index * MAPPING_BYTES, MAPPING_BYTES);
        }
        call("cuMemAddressFree", address, mappings * MAPPING_BYTES);
    }

    private void map(int index) {
        try (Arena arena = Arena.ofConfined()) {
            // Pinned, with a POSIX descriptor, on this device. Then that device may read and write it.
            long properties = arena.allocateFrom(JAVA_INT, 1, 1, 1, device.ordinal(), 0, 0, 0, 0)
                    .address();
            long access = arena.allocateFrom(JAVA_INT, 1, device.ordinal(), 3).address();
            MemorySegment handle = arena.allocate(JAVA_LONG);
            call("cuMemCreate", handle.address(), MAPPING_BYTES, properties, 0);
            call("cuMemMap", address + index * MAPPING_BYTES, MAPPING_BYTES, 0, handle.get(JAVA_LONG, 0), 0);
            call("cuMemRelease", handle.get(JAVA_LONG, 0));
            call("cuMemSetAccess", address + index * MAPPING_BYTES, MAPPING_BYTES, access, 1);
        }
    }

    private static void call(String function, long... arguments) {
        assertThat((int) StandIn.callIn("libcuda.so.1", function, arguments))
                .as(function)
                .isZero();
    }
}
