package io.jmpi.accelerator;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One vendor's library, once it has been found. Thread-safe. */
abstract class Driver {
    final NativeLibrary library;

    private volatile @Nullable List<Device> devices;

    Driver(NativeLibrary library) {
        this.library = library;
    }

    /** Loads a vendor's library, or returns null if this host has none. */
    static @Nullable Driver find(Vendor vendor) {
        NativeLibrary library = NativeLibrary.find(libraryNames(vendor));
        if (library == null) {
            return null;
        }
        return switch (vendor) {
            case CUDA -> new CudaDriver(library);
            case ROCM -> new RocmDriver(library);
            case LEVEL_ZERO -> new LevelZeroDriver(library);
            case NEURON -> new NeuronDriver(library);
            case SYNAPSE_AI -> new SynapseDriver(library);
        };
    }

    static List<String> libraryNames(Vendor vendor) {
        return switch (vendor) {
            case CUDA -> List.of("libcuda.so.1");
            case ROCM -> List.of("libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5");
            case LEVEL_ZERO -> List.of("libze_loader.so.1");
            case NEURON -> List.of("libnrt.so.1");
            case SYNAPSE_AI -> List.of("libSynapse.so");
        };
    }

    /** Starts the driver at the first call that succeeds. */
    final List<Device> devices() {
        List<Device> known = devices;
        return known != null ? known : startOnce();
    }

    final Device device(int ordinal) {
        List<Device> all = devices();
        if (ordinal < 0 || ordinal >= all.size()) {
            throw new AcceleratorException(
                    library.name() + " has no device " + ordinal + ": it finds " + all.size() + ", numbered from 0");
        }
        return all.get(ordinal);
    }

    /** Where the range lies, or null if this driver does not know it. A driver that has not started knows none. */
    @Nullable
    Location locate(long address, long length) {
        return null;
    }

    /** The library and, where it tells, its version. Asked once the driver has started. */
    String description() {
        return library.name();
    }

    abstract List<Device> start();

    /** The name of a status that is not success. */
    String describe(int status) {
        return "status " + status;
    }

    /** Makes a call that must succeed. */
    final void require(String function, long... arguments) {
        check(function, library.call(function, arguments));
    }

    /** Every vendor's success is 0. */
    final void check(String function, int status) {
        if (status != 0) {
            throw new AcceleratorException(function + " failed with " + describe(status));
        }
    }

    /**
     * Refuses a range that leaves the allocation in which it starts, unless it is host memory that is pinned in part.
     */
    static Location ifInside(Location location, long address, long length, long base, long size) {
        long room = base + size - address;
        if (size == 0 || length <= room) {
            return location;
        }
        if (location.isOnDevice()) {
            throw new IllegalArgumentException(
                    "a buffer of " + length + " bytes runs past the end of its allocation in " + location
                            + ", which leaves " + room + " from that address; give the segment its true size");
        }
        return Location.HOST;
    }

    private synchronized List<Device> startOnce() {
        List<Device> known = devices;
        if (known == null) {
            known = List.copyOf(start());
            devices = known;
        }
        return known;
    }
}
