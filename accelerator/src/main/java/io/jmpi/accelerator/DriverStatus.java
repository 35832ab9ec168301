package io.jmpi.accelerator;

/**
 * The state of one vendor's driver in this process.
 *
 * @param detail the library and its version, or why it cannot be used
 */
public record DriverStatus(Vendor vendor, State state, String detail) {
    /** Whether a driver can be used, or why not. */
    public enum State {
        /** The setting {@code accelerators} leaves it out. */
        DISABLED,

        /** Its library is not on this host. */
        ABSENT,

        /** Its library is there, but is too old, does not start, or finds no device. */
        UNUSABLE,

        READY
    }
}
