package io.jmpi.ofi;

import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.accelerator.Kind;
import io.jmpi.accelerator.Location;
import io.jmpi.accelerator.Span;
import io.jmpi.accelerator.Vendor;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which routes are worth trying for which memory on one domain, and why not the others. It calls no library. */
final class RoutePolicy {
    private static final List<Route> AS_HOST = List.of(Route.HOST);
    private static final List<Route> DMABUF_THEN_HOST = List.of(Route.DMABUF, Route.HOST);
    private static final List<Route> ADDRESS_THEN_HOST = List.of(Route.ADDRESS, Route.HOST);
    private static final List<Route> BY_ADDRESS = List.of(Route.ADDRESS);
    private static final List<Route> DMABUF_THEN_ADDRESS = List.of(Route.DMABUF, Route.ADDRESS);

    private static final Set<Vendor> WITH_IPC = EnumSet.of(Vendor.CUDA, Vendor.ROCM, Vendor.LEVEL_ZERO);

    /**
     * What is known of a domain before anything is registered.
     *
     * @param version libfabric's, for messages
     * @param hasHmem whether it was opened with {@code FI_HMEM}. Otherwise it would take any memory for the host's
     * @param reachesCuda false if the card is known to have no direct access to CUDA's memory
     * @param emulatesReads whether EFA works without the card's RDMA, which it needs to fill device memory
     * @param hasDmabuf whether the library knows {@code FI_MR_DMABUF}. An older one would read its argument as an iovec
     * @param cxiHasDmabuf whether the library's cxi provider knows that flag too
     * @param dmabufDisabled the vendors for which the user has turned dmabuf off
     * @param stagesTransfers whether a lost peer could leave the program's buffer in the provider's hands for ever
     */
    record Traits(
            String provider,
            String version,
            boolean hasHmem,
            boolean reachesCuda,
            boolean emulatesReads,
            boolean hasDmabuf,
            boolean cxiHasDmabuf,
            Set<Vendor> dmabufDisabled,
            boolean stagesTransfers) {}

    private record VendorRoute(Vendor vendor, Route route) {}

    private final Traits traits;
    private final boolean efa;
    private final boolean shm;
    private final Set<VendorRoute> ruledOut = new HashSet<>();

    RoutePolicy(Traits traits) {
        this.traits = traits;
        efa = traits.provider().equals(Endpoint.EFA);
        shm = traits.provider().equals(ShmRegion.PROVIDER);
    }

    String provider() {
        return traits.provider();
    }

    /** The routes that make sense for such memory, best first. Staging comes after them all. */
    List<Route> candidates(Location location, boolean usersDmabuf) {
        // The shm provider has no card to give a dmabuf to.
        boolean dmabuf = !shm && (usersDmabuf || location.kind() == Kind.DEVICE_ONLY);
        if (location.isOnDevice()) {
            return dmabuf ? DMABUF_THEN_ADDRESS : BY_ADDRESS;
        }
        if (dmabuf) {
            return DMABUF_THEN_HOST;
        }
        return attributes(location).equals(HmemAttributes.HOST) ? AS_HOST : ADDRESS_THEN_HOST;
    }

    /** Whether such memory is to the provider like any other of the host. */
    boolean isPlainHost(Location location, boolean usersDmabuf) {
        return candidates(location, usersDmabuf).getFirst() == Route.HOST;
    }

    /** How such memory is described on any route but {@link Route#HOST}. */
    HmemAttributes attributes(Location location) {
        // EFA rejects FI_HMEM_HOST_ALLOC, and a card needs no driver's help with host memory.
        return !location.isOnDevice() && (efa || !traits.hasHmem()) ? HmemAttributes.HOST : HmemAttributes.of(location);
    }

    /** Whether a transfer must use jmpi's own buffers, which can be left to the provider if the peer is lost. */
    boolean stagesTransfers(Location location) {
        return traits.stagesTransfers() && location.isCopyable();
    }

    /** Why such memory must be staged whatever the route, or null. */
    @Nullable
    String objectionToAll(Location location) {
        if (!location.isOnDevice()) {
            return null;
        }
        if (!traits.hasHmem()) {
            return "it offers no FI_HMEM, as when libfabric " + traits.version()
                    + " was built without support for accelerators"
                    + (efa
                            ? ", FI_HMEM_DISABLE_P2P is set, or the card's RDMA is absent"
                                    + " or off (FI_EFA_USE_DEVICE_RDMA)"
                            : "");
        }
        if (!traits.reachesCuda() && location.requireDevice().vendor() == Vendor.CUDA) {
            return "the card has no direct access to the GPU";
        }
        // Memory that cannot be staged is left for the provider to take or refuse.
        if (traits.emulatesReads() && location.isCopyable()) {
            return "the card's RDMA is absent or off (FI_EFA_USE_DEVICE_RDMA)";
        }
        if (efa && location.kind() == Kind.UNIFIED) {
            return "it would treat unified memory as device-only";
        }
        if (efa && location.requireDevice().vendor() == Vendor.LEVEL_ZERO) {
            return "it does not serve Level Zero";
        }
        if (shm && !location.isCopyable()) {
            return "it would have to copy it, and the driver cannot";
        }
        return null;
    }

    /** Why one of the candidates is not even tried, or null. */
    @Nullable
    String objection(Route route, Location location, boolean usersDmabuf) {
        if (route == Route.DMABUF && !traits.hasDmabuf()) {
            return "libfabric " + traits.version() + " has no FI_MR_DMABUF, which came with 1.20";
        }
        if (route == Route.DMABUF && traits.provider().equals("cxi") && !traits.cxiHasDmabuf()) {
            return "before libfabric 2.5 it would read a dmabuf as an address, and this is " + traits.version();
        }
        if (route == Route.HOST || location.kind() == Kind.HOST) {
            return null;
        }
        Vendor vendor = location.requireDevice().vendor();
        // As in libfabric, the variable governs exports, and not a dmabuf that the user has made on purpose.
        if (route == Route.DMABUF && !usersDmabuf && traits.dmabufDisabled().contains(vendor)) {
            return vendor.dmabufVariable() + " turns that off";
        }
        if (route == Route.ADDRESS && efa && vendor == Vendor.ROCM) {
            return "EFA's kernel driver takes ROCm memory only as a dmabuf";
        }
        return null;
    }

    /** Whether the provider moves device memory with the driver's copies, and not with a card. */
    boolean copiesByDriver() {
        return shm;
    }

    /**
     * Whether a registration may outlast its use although the memory may be freed unannounced. The kernel reuses the
     * key of CUDA memory that is freed while registered by address, and EFA crashes over meeting that key again.
     */
    boolean mayKeep(Route route, Span span) {
        return span.isOwned() || !efa || route != Route.ADDRESS;
    }

    /** Learns that the library will never take a vendor's memory by this route. */
    void ruleOut(Route route, Location location) {
        if (route != Route.HOST && location.kind() != Kind.HOST) {
            ruledOut.add(new VendorRoute(location.requireDevice().vendor(), route));
        }
    }

    boolean isRuledOut(Route route, Location location) {
        return location.kind() != Kind.HOST
                && ruledOut.contains(new VendorRoute(location.requireDevice().vendor(), route));
    }

    /** The first route that would be tried. */
    Route firstChoice(Location location) {
        if (objectionToAll(location) == null) {
            for (Route route : candidates(location, false)) {
                if (objection(route, location, false) == null && !isRuledOut(route, location)) {
                    return route;
                }
            }
        }
        return Route.STAGED;
    }

    boolean usesIpc(Location location) {
        return shm
                && (HmemAttributes.of(location).flags() & HmemAttributes.FI_HMEM_DEVICE_ONLY) != 0
                && WITH_IPC.contains(location.requireDevice().vendor())
                && firstChoice(location) != Route.STAGED;
    }
}
