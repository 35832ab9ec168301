package io.jmpi.accelerator;

/**
 * What became of one vendor's driver in this process.
 *
 * @param detail for people: the library and its version, or why it is of no use
 */
public record DriverStatus(Vendor vendor, State state, String detail) {
    /** How far a driver got. */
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
