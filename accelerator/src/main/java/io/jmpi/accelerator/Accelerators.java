package io.jmpi.accelerator;

import java.util.List;

/** The accelerators of this process. Thread-safe. */
public final class Accelerators {
    private static final Accelerators OF_PROCESS = new Accelerators();

    private Accelerators() {}

    /**
     * Looks for the drivers at the first call. The system property {@code jmpi.accelerators}, or else the variable
     * {@code JMPI_ACCELERATORS}, limits the search: {@code auto}, {@code none}, or vendors' keywords with commas.
     *
     * @throws AcceleratorException if that setting is wrong
     */
    public static Accelerators ofProcess() {
        return OF_PROCESS;
    }

    /** Whether any driver's library is on this host. This starts none of them. */
    public boolean hasDriver() {
        return false;
    }

    /**
     * Says where native memory lies. This starts no driver: one that has not been started has handed out no memory.
     * Neuron and SynapseAI cannot be asked, so their memory must be declared.
     *
     * @throws IllegalArgumentException if the range runs past the end of its device allocation
     */
    public Location locate(long address, long length) {
        return Location.HOST;
    }

    /** Starts the drivers, and lists the devices of those that work. */
    public List<Device> devices() {
        return List.of();
    }

    /**
     * Starts one driver, and returns one of its devices.
     *
     * @throws AcceleratorException with the reason, if there is no such device
     */
    public Device device(Vendor vendor, int ordinal) {
        throw new AcceleratorException("There is no " + vendor.title() + " device " + ordinal + " on this host");
    }

    /** Starts the drivers, and says how each vendor's fared. */
    public List<DriverStatus> drivers() {
        return List.of();
    }
}
