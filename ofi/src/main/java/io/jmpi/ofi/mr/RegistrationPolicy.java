package io.jmpi.ofi.mr;

import static io.jmpi.ofi.mr.RegistrationMethod.ADDRESS;
import static io.jmpi.ofi.mr.RegistrationMethod.DMABUF;
import static io.jmpi.ofi.mr.RegistrationMethod.HOST;
import static io.jmpi.ofi.mr.RegistrationMethod.STAGED;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.Vendor;
import io.jmpi.ofi.provider.Provider;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which methods are worth trying for which memory on one domain, and why not the others. It calls no library. */
public final class RegistrationPolicy {
    private static final List<RegistrationMethod> AS_HOST = List.of(HOST);
    private static final List<RegistrationMethod> DMABUF_THEN_HOST = List.of(DMABUF, HOST);
    private static final List<RegistrationMethod> ADDRESS_THEN_HOST = List.of(ADDRESS, HOST);
    private static final List<RegistrationMethod> BY_ADDRESS = List.of(ADDRESS);
    private static final List<RegistrationMethod> DMABUF_THEN_ADDRESS = List.of(DMABUF, ADDRESS);

    private static final Set<Vendor> WITH_IPC = EnumSet.of(Vendor.CUDA, Vendor.ROCM, Vendor.LEVEL_ZERO);

    /**
     * What is known of a domain before anything is registered.
     *
     * @param version libfabric's, for messages
     * @param library its file
     * @param hadDriver whether the process had any accelerator's driver as the rank started
     * @param hasHmem whether it was opened with {@code FI_HMEM}. Otherwise it would take any memory for the host's
     * @param reachesCuda false if the NIC is known to have no direct access to CUDA's memory
     * @param emulatesReads whether EFA works without the NIC's RDMA, which it needs to fill device memory
     * @param hasDmabuf whether the library knows {@code FI_MR_DMABUF}. An older one would read its argument as an iovec
     * @param cxiHasDmabuf whether the library's cxi provider knows that flag too
     * @param dmabufDisabled the vendors for which the user has turned dmabuf off
     * @param stagesTransfers whether a lost peer could leave the program's buffer in the provider's hands for ever
     */
    public record Traits(
            String provider,
            String version,
            Path library,
            boolean hadDriver,
            boolean hasHmem,
            boolean reachesCuda,
            boolean emulatesReads,
            boolean hasDmabuf,
            boolean cxiHasDmabuf,
            Set<Vendor> dmabufDisabled,
            boolean stagesTransfers) {}

    private record VendorMethod(Vendor vendor, RegistrationMethod method) {}

    private final Traits traits;
    private final boolean efa;
    private final boolean shm;
    private final Set<VendorMethod> ruledOut = new HashSet<>();

    public RegistrationPolicy(Traits traits) {
        this.traits = traits;
        efa = traits.provider().equals(Provider.EFA);
        shm = traits.provider().equals(Provider.SHM);
    }

    Traits traits() {
        return traits;
    }

    /** The methods that make sense for such memory, best first. Staging comes after them all. */
    List<RegistrationMethod> candidates(MemoryLocation location, boolean usersDmabuf) {
        // The shm provider has no NIC to give a dmabuf to.
        boolean dmabuf = !shm && (usersDmabuf || location.kind() == MemoryType.DEVICE_ONLY);
        if (location.isOnDevice()) {
            return dmabuf ? DMABUF_THEN_ADDRESS : BY_ADDRESS;
        }
        if (dmabuf) {
            return DMABUF_THEN_HOST;
        }
        return attributes(location).equals(HmemAttributes.HOST) ? AS_HOST : ADDRESS_THEN_HOST;
    }

    /** Whether such memory is to the provider like any other of the host. */
    boolean isPlainHost(MemoryLocation location, boolean usersDmabuf) {
        return candidates(location, usersDmabuf).getFirst() == HOST;
    }

    /** How such memory is described by any method but {@link RegistrationMethod#HOST}. */
    HmemAttributes attributes(MemoryLocation location) {
        // EFA rejects FI_HMEM_HOST_ALLOC, and a NIC needs no driver's help with host memory.
        return !location.isOnDevice() && (efa || !traits.hasHmem()) ? HmemAttributes.HOST : HmemAttributes.of(location);
    }

    /** Whether a transfer must use jmpi's own buffers, which can be left to the provider if the peer is lost. */
    boolean stagesTransfers(MemoryLocation location) {
        return traits.stagesTransfers() && location.isCopyable();
    }

    /** Why such memory must be staged whatever the method, or null. */
    @Nullable
    StagingCause objectionToAll(MemoryLocation location) {
        if (!location.isOnDevice()) {
            return null;
        }
        // What nothing cures comes first, so that the user is not sent after a cure in vain.
        Vendor vendor = location.requireDevice().vendor();
        if (efa && location.kind() == MemoryType.UNIFIED) {
            return StagingCause.UNIFIED_MEMORY;
        }
        if (efa && vendor == Vendor.LEVEL_ZERO) {
            return StagingCause.LEVEL_ZERO;
        }
        if (shm && !location.isCopyable()) {
            return StagingCause.NO_COPIES;
        }
        // Memory that cannot be staged is left for the provider to take or refuse.
        if (traits.emulatesReads() && location.isCopyable()) {
            return StagingCause.NO_RDMA;
        }
        if (!traits.hasHmem()) {
            return traits.hadDriver() ? StagingCause.UNSUPPORTED_VENDOR : StagingCause.LATE_DRIVER;
        }
        return !traits.reachesCuda() && vendor == Vendor.CUDA ? StagingCause.NO_PEER_ACCESS : null;
    }

    /** Why one of the candidates is not even tried, or null. */
    public @Nullable String objection(RegistrationMethod method, MemoryLocation location, boolean usersDmabuf) {
        if (method == DMABUF && !traits.hasDmabuf()) {
            return "libfabric " + traits.version() + " has no FI_MR_DMABUF, which came with 1.20";
        }
        if (method == DMABUF && traits.provider().equals("cxi") && !traits.cxiHasDmabuf()) {
            return "before libfabric 2.5 it would read a dmabuf as an address, and this is " + traits.version();
        }
        if (method == HOST || location.kind() == MemoryType.HOST) {
            return null;
        }
        Vendor vendor = location.requireDevice().vendor();
        // As in libfabric, the variable governs exports, and not a dmabuf that the user has made on purpose.
        if (method == DMABUF && !usersDmabuf && traits.dmabufDisabled().contains(vendor)) {
            return vendor.dmabufVariable() + " turns that off";
        }
        if (method == ADDRESS && efa && vendor == Vendor.ROCM) {
            return "EFA's kernel driver takes ROCm memory only as a dmabuf";
        }
        return null;
    }

    /** Whether the provider moves device memory with the driver's copies, and not with a NIC. */
    boolean copiesByDriver() {
        return shm;
    }

    /**
     * Whether a registration may outlast its use although the memory may be freed unannounced. The kernel reuses the
     * key of CUDA memory that is freed while registered by address, and EFA crashes over meeting that key again.
     */
    boolean mayKeep(RegistrationMethod method, BufferRange range) {
        return range.isOwned() || !efa || method != ADDRESS;
    }

    /** Learns that the library will never take a vendor's memory by this method. */
    void ruleOut(RegistrationMethod method, MemoryLocation location) {
        if (method != HOST && location.kind() != MemoryType.HOST) {
            ruledOut.add(new VendorMethod(location.requireDevice().vendor(), method));
        }
    }

    boolean isRuledOut(RegistrationMethod method, MemoryLocation location) {
        return location.kind() != MemoryType.HOST
                && ruledOut.contains(new VendorMethod(location.requireDevice().vendor(), method));
    }

    /** The first method that would be tried. */
    RegistrationMethod firstChoice(MemoryLocation location) {
        if (objectionToAll(location) == null) {
            for (RegistrationMethod method : candidates(location, false)) {
                if (objection(method, location, false) == null && !isRuledOut(method, location)) {
                    return method;
                }
            }
        }
        return STAGED;
    }

    boolean usesIpc(MemoryLocation location) {
        return shm
                && (HmemAttributes.of(location).flags() & HmemAttributes.FI_HMEM_DEVICE_ONLY) != 0
                && WITH_IPC.contains(location.requireDevice().vendor())
                && firstChoice(location) != STAGED;
    }
}
