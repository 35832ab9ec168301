package io.jmpi.accelerator;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Where a piece of memory lies.
 *
 * @param device the device that holds the memory, or whose driver pinned it; null exactly for {@link MemoryType#HOST}
 */
public record MemoryLocation(MemoryType kind, @Nullable Accelerator device) {
    public static final MemoryLocation HOST = new MemoryLocation(MemoryType.HOST, null);

    public MemoryLocation {
        if ((kind == MemoryType.HOST) != (device == null)) {
            throw new IllegalArgumentException("Memory of kind " + kind + " cannot have the device " + device);
        }
    }

    public boolean isCpuReadable() {
        return kind != MemoryType.DEVICE_ONLY;
    }

    /** Whether it is device-only or unified memory, which jmpi copies only through its driver. */
    public boolean isOnDevice() {
        return kind == MemoryType.DEVICE_ONLY || kind == MemoryType.UNIFIED;
    }

    /** False if its driver cannot copy it to the host, so that only a NIC can move it. */
    public boolean isCopyable() {
        return !isOnDevice() || requireDevice().canCopy();
    }

    /** The device of memory that is known not to be of {@link MemoryType#HOST}. */
    public Accelerator requireDevice() {
        if (device == null) {
            throw new IllegalStateException("Host memory has no device");
        }
        return device;
    }

    /** For messages: {@code device-only memory of CUDA device 1}. */
    @Override
    public String toString() {
        String memory = kind.name().toLowerCase(Locale.ROOT).replace('_', '-') + " memory";
        return device == null ? memory : memory + " of " + device;
    }
}
