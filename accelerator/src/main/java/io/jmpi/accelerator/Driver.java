package io.jmpi.accelerator;

import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NonBlocking;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One loaded copy of a vendor's library. Thread-safe. */
public abstract class Driver {
    private static final int PCI_ADDRESS_BYTES = 32;

    public final Vendor vendor;
    public final NativeLibrary library;

    private volatile @Nullable List<Accelerator> devices;

    protected Driver(Vendor vendor, NativeLibrary library) {
        this.vendor = vendor;
        this.library = library;
    }

    /** Loads the first of these libraries that this host has, or returns null. */
    public static @Nullable NativeLibrary load(List<String> names) {
        return NativeLibrary.find(names, lack -> new AcceleratorException(lack + ". Update the driver"));
    }

    /** Whether a look-up in either library finds the very same function, so that both lead to one file. */
    public static boolean shareFunction(NativeLibrary one, NativeLibrary other, String function) {
        return one.has(function)
                && other.has(function)
                && one.function(function).equals(other.function(function));
    }

    /** Whether the program has started this driver. Asking does not start it. */
    public boolean isRunning() {
        return devices != null;
    }

    /** Starts the driver at the first call that succeeds. */
    public final List<Accelerator> devices() {
        List<Accelerator> known = devices;
        return known != null ? known : startOnce();
    }

    public final Accelerator device(int ordinal) {
        List<Accelerator> all = devices();
        if (ordinal < 0 || ordinal >= all.size()) {
            throw new AcceleratorException(
                    library.name() + " has no device " + ordinal + ": it finds " + all.size() + ", numbered from 0");
        }
        return all.get(ordinal);
    }

    /** Where the range lies, or null if this driver does not know it. A driver that has not started knows none. */
    public @Nullable MemoryLocation locate(long address, long length) {
        return null;
    }

    /** The device that the program has made the calling thread's, or null. Asking does not start the driver. */
    public @Nullable Accelerator current() {
        return null;
    }

    /** Null if other processes cannot open this vendor's memory. */
    public @Nullable DriverIpc ipc() {
        return null;
    }

    /** Calls a function that writes a device's PCI address as text, and returns that, or null if it fails. */
    public final @Nullable String queryPciAddress(String function, int device) {
        try (CallArgs text = new CallArgs()) {
            boolean known = library.has(function) && call(function, text.address(0), PCI_ADDRESS_BYTES, device) == 0;
            return known ? NativeMemory.getString(text.address(0)).toLowerCase(Locale.ROOT) : null;
        }
    }

    /** The library's name, and its version if it has one. Call this only once the driver has started. */
    public String description() {
        return library.name();
    }

    /** Calls a function of the library, and returns its status. Every vendor's status for success is 0. */
    public int call(String function, long... arguments) {
        return library.callInt(function, arguments);
    }

    /** Makes a call that must succeed. */
    public final void require(String function, long... arguments) {
        check(function, call(function, arguments));
    }

    public final void check(String function, int status) {
        if (status != 0) {
            throw new AcceleratorException(function + " failed with " + describe(status));
        }
    }

    /** Reads the status of a query: true for success, false for {@code notReady}, and an exception for any other. */
    public final boolean isReady(String function, int status, int notReady) {
        if (status != notReady) {
            check(function, status);
        }
        return status == 0;
    }

    /** Initialises the driver, and lists its devices. */
    protected abstract List<Accelerator> start();

    /** The name of a status that is not success. */
    protected String describe(int status) {
        return "status " + status;
    }

    /** Calls a function whose only argument is where to store an {@code int}, and returns that. */
    protected final int queryInt(String function) {
        try (CallArgs result = new CallArgs()) {
            require(function, result.address(0));
            return result.first(0);
        }
    }

    /** Makes a device for each ordinal below the count that a function of the driver reports. */
    protected final List<Accelerator> listDevices(String countFunction, IntFunction<Accelerator> factory) {
        return IntStream.range(0, queryInt(countFunction)).mapToObj(factory).toList();
    }

    /**
     * Checks a range against the allocation in which it starts, and returns its location. A range that runs past the
     * end of pinned memory is ordinary host memory. One that runs past the end of a device's memory is refused.
     *
     * @param size 0 if the driver does not report it
     */
    protected static MemoryLocation checkBounds(
            MemoryLocation location, long address, long length, long base, long size) {
        long room = base + size - address;
        if (size == 0 || length <= room) {
            return location;
        }
        if (location.isOnDevice()) {
            throw new IllegalArgumentException(
                    "a buffer of " + length + " bytes runs past the end of its allocation in " + location
                            + ", which leaves " + room + " from that address; give the segment its true size");
        }
        return MemoryLocation.HOST;
    }

    private synchronized List<Accelerator> startOnce() {
        assert NonBlocking.mayBlock("starting a device's driver");
        List<Accelerator> known = devices;
        if (known == null) {
            known = List.copyOf(start());
            devices = known;
        }
        return known;
    }
}
