package io.jmpi;

import io.jmpi.accelerator.Kind;
import io.jmpi.accelerator.Location;

/** Who can reach a buffer's memory. */
public enum MemoryKind {
    /** Ordinary memory, on or off the Java heap. */
    HOST(Kind.HOST),

    /** Host memory that a driver has locked, so that its devices copy it at full speed. */
    PINNED(Kind.PINNED),

    /** Device-only memory. The CPU cannot touch it, so it has no {@link MpiBuffer#segment}. */
    DEVICE(Kind.DEVICE_ONLY),

    /** Memory that the driver moves to whoever touches it: managed in CUDA and ROCm, shared in Level Zero. */
    UNIFIED(Kind.UNIFIED);

    final Kind kind;

    MemoryKind(Kind kind) {
        this.kind = kind;
    }

    Location on(Device device) {
        return this == HOST ? Location.HOST : new Location(kind, device.driver);
    }

    static MemoryKind of(Kind kind) {
        return switch (kind) {
            case HOST -> HOST;
            case PINNED -> PINNED;
            case DEVICE_ONLY -> DEVICE;
            case UNIFIED -> UNIFIED;
        };
    }
}
