package io.jmpi.accelerator;

/** Who can reach a piece of memory. */
public enum MemoryType {
    /** Ordinary memory, of which no driver knows. */
    HOST,

    /** Host memory that a driver has locked, so that its devices copy it at full speed. */
    PINNED,

    /** Memory on a device. The CPU faults if it touches it. */
    DEVICE_ONLY,

    /** Memory whose pages the driver moves to whoever touches them: CUDA's managed, Level Zero's shared. */
    UNIFIED
}
