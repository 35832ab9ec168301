package io.jmpi.ofi.mr;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.DynamicLinker;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The vendor's library that libfabric loads as it starts. Without it, libfabric takes none of that vendor's memory. */
public final class HmemRuntime {
    private static final int OLDEST_CUDA = 11;

    private HmemRuntime() {}

    /**
     * Lets a libfabric that has yet to start find CUDA's runtime. It asks for {@code libcudart.so}, a link that only
     * development packages have, so that name is given to a versioned copy. This does nothing unless the process holds
     * CUDA's driver and libfabric would look in vain.
     */
    public static synchronized void provideCuda(Path libfabric) {
        String name = unversionedName(Vendor.CUDA);
        String driver = Vendor.CUDA.libraryNames().getFirst();
        if (DynamicLinker.isLoaded(driver)
                && !DynamicLinker.isLoaded(name)
                && !isFilteredOut(Vendor.CUDA)
                && name.equals(nameIn(libfabric, Vendor.CUDA))
                && !DynamicLinker.canLoad(name)) {
            List<String> versions = cudaRuntimesFor(driver);
            // The program's own copy goes first, so that the process gets no second one.
            Stream.concat(versions.stream().filter(DynamicLinker::isLoaded), versions.stream())
                    .filter(DynamicLinker::canLoad)
                    .findFirst()
                    .ifPresent(runtime -> DynamicLinker.addAlias(name, runtime));
        }
    }

    /** Newest first. A runtime does not work with the driver of an earlier major version. */
    private static List<String> cudaRuntimesFor(String driver) {
        MemorySegment getVersion = DynamicLinker.function(driver, "cuDriverGetVersion");
        try (CallArgs version = new CallArgs()) {
            if (getVersion == null || Native.callInt(getVersion, version.address(0)) != 0) {
                return List.of();
            }
            return IntStream.iterate(version.first(0) / 1000, major -> major >= OLDEST_CUDA, major -> major - 1)
                    .mapToObj(major -> unversionedName(Vendor.CUDA) + "." + (major == OLDEST_CUDA ? "11.0" : major))
                    .toList();
        }
    }

    /** The error that CUDA's runtime gives to libfabric's first call, or null if there is none. */
    static @Nullable String cudaError(String runtime) {
        MemorySegment countDevices = DynamicLinker.function(runtime, "cudaGetDeviceCount");
        MemorySegment nameError = DynamicLinker.function(runtime, "cudaGetErrorName");
        if (countDevices == null || nameError == null) {
            return null;
        }
        try (CallArgs count = new CallArgs()) {
            int status = Native.callInt(countDevices, count.address(0));
            return status == 0 ? null : NativeMemory.getString(Native.callLong(nameError, status));
        }
    }

    /** The vendor's word in the variable {@code FI_HMEM}. */
    public static String keyword(Vendor vendor) {
        return vendor.ifaceName().substring("FI_HMEM_".length()).toLowerCase(Locale.ROOT);
    }

    static boolean isFilteredOut(Vendor vendor) {
        String filter = FabricVariables.get("FI_HMEM");
        return !filter.isEmpty() && Stream.of(filter.split(";")).noneMatch(keyword(vendor)::equalsIgnoreCase);
    }

    /**
     * The name by which a libfabric asks the linker for the vendor's library, or null if it was built without that
     * vendor. No call tells this, so the name is looked for in the file.
     */
    public static @Nullable String nameIn(Path libfabric, Vendor vendor) {
        try (FileInputStream file = new FileInputStream(libfabric.toFile())) {
            Matcher name = Pattern.compile(Pattern.quote(unversionedName(vendor)) + "[.0-9]*(?=\0)")
                    .matcher(new String(file.readAllBytes(), ISO_8859_1));
            return name.find() ? name.group() : null;
        } catch (IOException removedSinceLoading) {
            return unversionedName(vendor);
        }
    }

    private static String unversionedName(Vendor vendor) {
        return switch (vendor) {
            case CUDA -> "libcudart.so";
            case ROCM -> "libhsa-runtime64.so";
            case LEVEL_ZERO -> "libze_loader.so";
            case NEURON -> "libnrt.so";
            case SYNAPSE_AI -> "libSynapse.so";
        };
    }
}
