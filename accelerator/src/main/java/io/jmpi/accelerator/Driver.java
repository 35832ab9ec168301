package io.jmpi.accelerator;

import io.jmpi.accelerator.cuda.CudaDriver;
import io.jmpi.accelerator.npu.NeuronDriver;
import io.jmpi.accelerator.npu.SynapseDriver;
import io.jmpi.accelerator.rocm.RocmDriver;
import io.jmpi.accelerator.ze.LevelZeroDriver;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One copy of a vendor's library, once it has been found. Thread-safe. */
public abstract class Driver {
    public final Vendor vendor;
    public final NativeLibrary library;

    private volatile @Nullable List<Accelerator> devices;

    public Driver(Vendor vendor, NativeLibrary library) {
        this.vendor = vendor;
        this.library = library;
    }

    /** Loads a vendor's library, or returns null if this host has none. */
    public static @Nullable Driver find(Vendor vendor) {
        NativeLibrary library = NativeLibrary.find(libraryNames(vendor));
        return library == null ? null : of(vendor, library);
    }

    /** The driver in a library that the process has loaded, or null if that is no copy of this vendor's. */
    public static @Nullable Driver ofLoaded(Vendor vendor, String file) {
        // Packagers add a hash or a version to the name, as in libamdhip64-1a2b3c4d.so.6.
        String usual = libraryNames(vendor).getFirst();
        String stem = usual.substring(0, usual.indexOf('.'));
        String name = file.substring(file.lastIndexOf('/') + 1);
        NativeLibrary library = name.contains(stem) ? NativeLibrary.find(List.of(file)) : null;
        // A library such as libcudart has a similar name, and may seem to have the functions of those that it needs.
        return library != null && library.defines(typicalFunction(vendor)) ? of(vendor, library) : null;
    }

    private static String typicalFunction(Vendor vendor) {
        return switch (vendor) {
            case CUDA -> "cuPointerGetAttributes";
            case ROCM -> "hipPointerGetAttributes";
            case LEVEL_ZERO -> "zeMemGetAllocProperties";
            case NEURON -> "nrt_get_total_nc_count";
            case SYNAPSE_AI -> "synDeviceGetCount";
        };
    }

    private static Driver of(Vendor vendor, NativeLibrary library) {
        return switch (vendor) {
            case CUDA -> new CudaDriver(library);
            case ROCM -> new RocmDriver(library);
            case LEVEL_ZERO -> new LevelZeroDriver(library);
            case NEURON -> new NeuronDriver(library);
            case SYNAPSE_AI -> new SynapseDriver(library);
        };
    }

    public static List<String> libraryNames(Vendor vendor) {
        return switch (vendor) {
            case CUDA -> List.of("libcuda.so.1");
            case ROCM -> List.of("libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5");
            case LEVEL_ZERO -> List.of("libze_loader.so.1");
            case NEURON -> List.of("libnrt.so.1");
            case SYNAPSE_AI -> List.of("libSynapse.so");
        };
    }

    /** Whether both were loaded from one file, perhaps under different names. */
    public final boolean isSameAs(Driver other) {
        return library.sharesFunction(typicalFunction(vendor), other.library);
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

    /** The library and, where it tells, its version. Asked once the driver has started. */
    public String description() {
        return library.name();
    }

    public abstract List<Accelerator> start();

    /** The name of a status that is not success. */
    public String describe(int status) {
        return "status " + status;
    }

    /** Makes a call that must succeed. */
    public final void require(String function, long... arguments) {
        check(function, library.call(function, arguments));
    }

    /** Every vendor's success is 0. */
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

    /**
     * Refuses a range that leaves the allocation in which it starts, unless it is host memory that is pinned in part.
     */
    public static MemoryLocation ifInside(MemoryLocation location, long address, long length, long base, long size) {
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
        List<Accelerator> known = devices;
        if (known == null) {
            known = List.copyOf(start());
            devices = known;
        }
        return known;
    }
}
