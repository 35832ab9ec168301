package io.jmpi.accelerator.nccl;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.LoadedLibraries;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A loaded copy of NCCL or of RCCL. Thread-safe. */
public final class NcclLibrary {
    /** The vendors that have such a library. */
    public static final List<Vendor> VENDORS = List.of(Vendor.CUDA, Vendor.ROCM);

    /** The length of the id by which the ranks of a new communicator find each other. */
    public static final int ID_BYTES = NcclAbi.NCCL_UNIQUE_ID_BYTES;

    /** Every release defines it, and the plugins, whose files have similar names, do not. */
    private static final String TYPICAL_FUNCTION = "ncclGetUniqueId";

    final NativeLibrary functions;

    private NcclLibrary(NativeLibrary functions) {
        this.functions = functions;
    }

    /**
     * Opens for good the copy that the program has loaded last, or else the one on the linker's path.
     *
     * @throws AcceleratorException with the reason, if there is none or it is too old
     */
    public static NcclLibrary load(Vendor vendor) {
        String stem = vendor == Vendor.CUDA ? "libnccl" : "librccl";
        List<String> loaded = new ArrayList<>();
        new LoadedLibraries().forEachNew(file -> {
            // Packagers add a hash or a version to the name.
            if (file.startsWith(stem, file.lastIndexOf('/') + 1)) {
                loaded.add(file);
            }
        });
        for (String file : loaded.reversed()) {
            NativeLibrary library = open(file);
            if (library.has(TYPICAL_FUNCTION)
                    && library.fileOf(TYPICAL_FUNCTION).equals(file)) {
                return checked(library);
            }
            library.unload();
        }
        return checked(open(stem + (vendor == Vendor.CUDA ? ".so.2" : ".so.1")));
    }

    /** Whether it knows the memory of that device. A copy of RCCL knows only that of the HIP that it is linked with. */
    public boolean serves(Accelerator device) {
        return device.vendor() == Vendor.CUDA || device.isServedBy(functions);
    }

    @Override
    public String toString() {
        return functions.name();
    }

    /** Makes a call that must succeed, or else go on in the background. */
    void require(String function, long... arguments) {
        check(function, functions.callInt(function, arguments));
    }

    void check(String function, int status) {
        if (status != NcclAbi.NCCL_SUCCESS && status != NcclAbi.NCCL_IN_PROGRESS) {
            // The status is only a category. The last warning of the process, which is never cleared, has the cause.
            String warning = text("ncclGetLastError", /* any communicator */ 0);
            throw new AcceleratorException(function + " failed: " + text("ncclGetErrorString", status)
                    + (warning.isEmpty() ? "" : ". The library's last warning: " + warning));
        }
    }

    private String text(String function, long argument) {
        return NativeMemory.getString(functions.callLong(function, argument)).strip();
    }

    private static NativeLibrary open(String name) {
        try {
            return NativeLibrary.open(name, /* global */ false, AcceleratorException::new);
        } catch (IOException absent) {
            throw new AcceleratorException(String.valueOf(absent.getMessage()));
        }
    }

    private static NcclLibrary checked(NativeLibrary library) {
        if (!library.has("ncclCommInitRankConfig")) {
            throw new AcceleratorException(library.name() + " is older than 2.14, and so cannot abort its set-up");
        }
        return new NcclLibrary(library);
    }
}
