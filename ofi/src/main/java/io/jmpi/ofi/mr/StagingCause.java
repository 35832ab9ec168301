package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Vendor;
import io.jmpi.ofi.mr.RegistrationPolicy.Traits;
import io.jmpi.ofi.provider.Provider;
import io.jmpi.sys.DynamicLinker;
import java.util.Set;

/** Why device memory is staged whatever the method of registration. */
enum StagingCause {
    LATE_DRIVER,
    UNSUPPORTED_VENDOR,
    NO_RDMA,
    NO_PEER_ACCESS,
    /** The provider has no peer access because it could not allocate the memory to try it with. */
    FAILED_ALLOCATION,
    UNIFIED_MEMORY,
    LEVEL_ZERO,
    NO_COPIES,
    MAY_BE_STRANDED;

    private static final String USE_RDMA = "FI_EFA_USE_DEVICE_RDMA";
    private static final String DISABLE_P2P = "FI_HMEM_DISABLE_P2P";
    private static final String SEE_LOG = "Set FI_LOG_LEVEL=warn to see its reason";

    /** These providers copy device memory in any case, so staging loses nothing. */
    private static final Set<String> ON_SOCKETS = Set.of("tcp", "net", "sockets", "udp");

    /** Whether the hardware could do better, so that the user has something to put right. */
    boolean hasCure(Traits traits) {
        return switch (this) {
            case UNIFIED_MEMORY, LEVEL_ZERO, NO_COPIES -> false;
            case NO_RDMA -> FabricVariables.isOff(USE_RDMA);
            case LATE_DRIVER, UNSUPPORTED_VENDOR, NO_PEER_ACCESS, FAILED_ALLOCATION, MAY_BE_STRANDED ->
                !ON_SOCKETS.contains(traits.provider());
        };
    }

    /** The reason, and its cure if there is one. This may read libfabric's file, so it is only for the log. */
    String explain(Traits traits, Vendor vendor) {
        return switch (this) {
            case LATE_DRIVER ->
                "the driver was loaded after Mpi.init. Load it earlier, or add its folder to LD_LIBRARY_PATH";
            case UNSUPPORTED_VENDOR -> whyUnsupported(traits, vendor);
            case NO_RDMA -> FabricVariables.isOff(USE_RDMA) ? unset(USE_RDMA, "the NIC's RDMA") : "the NIC has no RDMA";
            case NO_PEER_ACCESS ->
                FabricVariables.isOn(DISABLE_P2P)
                        ? unset(DISABLE_P2P, "the NIC's direct access")
                        : "the kernel gives the NIC no direct access to the GPU, by dmabuf or by address. Install"
                                + " NVIDIA's open kernel modules on Linux 5.12 or later, or load efa_nv_peermem";
            case FAILED_ALLOCATION ->
                "the provider could not allocate memory of the GPU as it started. Leave some of it free until"
                        + " Mpi.init has returned, and give each process a GPU that it may use";
            case UNIFIED_MEMORY -> "it would treat unified memory as device-only";
            case LEVEL_ZERO -> "it does not serve Level Zero";
            case NO_COPIES -> "it would have to copy it, and the driver cannot";
            case MAY_BE_STRANDED ->
                "an embedded job must outlive its peers, and the provider of libfabric " + traits.version()
                        + " might keep the buffer of a transfer with a lost one"
                        + (traits.provider().equals(Provider.EFA) ? ". Use libfabric 2.4 or later" : "");
        };
    }

    /** Goes through what libfabric needs for a vendor, in the order in which it does so as it starts. */
    private static String whyUnsupported(Traits traits, Vendor vendor) {
        String library = "libfabric " + traits.version() + " (" + traits.library() + ")";
        boolean efa = traits.provider().equals(Provider.EFA);
        String runtime = HmemRuntime.nameIn(traits.library(), vendor);
        if (runtime == null) {
            return library + " was built without " + vendor.title() + ". Set JMPI_LIBFABRIC to one that has it"
                    + (efa && vendor != Vendor.ROCM ? ", such as AWS's in /opt/amazon/efa" : "");
        }
        if (HmemRuntime.isFilteredOut(vendor)) {
            return "FI_HMEM=" + FabricVariables.get("FI_HMEM") + " leaves " + HmemRuntime.keyword(vendor)
                    + " out. Unset it";
        }
        if (!DynamicLinker.canLoad(runtime)) {
            return "libfabric cannot load " + runtime + ". Install " + vendor.title()
                    + "'s runtime library under that name, in a folder of LD_LIBRARY_PATH";
        }
        String error = vendor == Vendor.CUDA ? HmemRuntime.cudaError(runtime) : null;
        if (error != null) {
            return "libfabric's " + runtime + " fails with " + error
                    + ". Put a runtime that suits the driver first in LD_LIBRARY_PATH, or update the driver";
        }
        if (FabricVariables.isOn(DISABLE_P2P)) {
            return unset(DISABLE_P2P, "the NIC's direct access");
        }
        if (efa && traits.version().equals("1.17")) {
            return library + " takes device memory only with " + USE_RDMA
                    + "=1, and never for windows. Use libfabric 2.4 or later";
        }
        return library + " can load " + runtime + ", but has not started " + vendor.title() + " for this provider. "
                + SEE_LOG;
    }

    private static String unset(String variable, String what) {
        return variable + "=" + FabricVariables.get(variable) + " turns " + what + " off. Unset it";
    }
}
