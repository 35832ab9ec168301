package io.jmpi.examples.bench;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The places where a program can keep its messages. */
enum BufferKind {
    /** A primitive array. */
    HEAP,
    /** A page-aligned segment of the global arena: like C's memory, it cannot be freed during a transfer. */
    NATIVE,
    /** A direct NIO buffer. */
    DIRECT,
    /** {@link Mpi#allocate}. */
    ALLOCATE,
    /** Host memory that an accelerator's driver has locked. */
    PINNED,
    /** Device-only memory. */
    DEVICE,
    /** Unified memory. */
    MANAGED;

    private static final long ARRAY_LIMIT = Integer.MAX_VALUE - 8;
    private static final long PAGE = 4096;

    /** The devices of one vendor, or of the first that has any, on which jmpi can allocate. */
    static List<Device> devices(Device.@Nullable Vendor wanted) {
        List<Device> all = Device.all().stream()
                .filter(device -> device.canAllocate(MemoryKind.DEVICE))
                .filter(device -> wanted == null || device.vendor() == wanted)
                .toList();
        return all.stream()
                .filter(device -> device.vendor() == all.getFirst().vendor())
                .toList();
    }

    /** The ranks take the vendor's devices in turn. */
    MpiBuffer allocate(Mpi mpi, Datatype type, long bytes, Device.@Nullable Vendor vendor) {
        long count = bytes / type.byteSize();
        return switch (this) {
            case HEAP ->
                type.equals(Datatype.FLOAT)
                        ? MpiBuffer.of(new float[(int) count])
                        : MpiBuffer.of(new byte[(int) bytes]).as(type);
            case NATIVE -> MpiBuffer.of(Arena.global().allocate(bytes, PAGE), type);
            case DIRECT -> MpiBuffer.of(ByteBuffer.allocateDirect((int) bytes).order(ByteOrder.nativeOrder()), type);
            case ALLOCATE -> mpi.allocate(type, count);
            case PINNED -> mpi.allocate(type, count, MemoryKind.PINNED, deviceOf(mpi, vendor));
            case DEVICE -> mpi.allocate(type, count, MemoryKind.DEVICE, deviceOf(mpi, vendor));
            case MANAGED -> mpi.allocate(type, count, MemoryKind.UNIFIED, deviceOf(mpi, vendor));
        };
    }

    boolean needsDevice() {
        return this == PINNED || this == DEVICE || this == MANAGED;
    }

    long maxBytes() {
        return this == HEAP || this == DIRECT ? ARRAY_LIMIT : Long.MAX_VALUE;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static Device deviceOf(Mpi mpi, Device.@Nullable Vendor vendor) {
        List<Device> devices = devices(vendor);
        return devices.get(mpi.world().rank() % devices.size());
    }
}
