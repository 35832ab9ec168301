package io.jmpi;

import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;

/** Where a buffer's memory lies, which decides whether the CPU, a {@link Device} or both can use it. */
public enum MemoryKind {
    /** Ordinary memory, on or off the Java heap. */
    HOST(MemoryType.HOST),

    /** Host memory that a driver has locked, so that its devices copy it at full speed. */
    PINNED(MemoryType.PINNED),

    /** Device-only memory. The CPU cannot touch it, so it has no {@link MpiBuffer#segment}. */
    DEVICE(MemoryType.DEVICE_ONLY),

    /** Memory that the driver moves to whoever touches it: managed in CUDA and ROCm, shared in Level Zero. */
    UNIFIED(MemoryType.UNIFIED);

    final MemoryType kind;

    MemoryKind(MemoryType kind) {
        this.kind = kind;
    }

    MemoryLocation on(Device device) {
        return this == HOST ? MemoryLocation.HOST : new MemoryLocation(kind, device.driver);
    }

    static MemoryKind of(MemoryType kind) {
        return switch (kind) {
            case HOST -> HOST;
            case PINNED -> PINNED;
            case DEVICE_ONLY -> DEVICE;
            case UNIFIED -> UNIFIED;
        };
    }
}
