package io.jmpi.ofi.mr;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.EndpointConfig.Purpose;
import io.jmpi.ofi.provider.FiInfo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The memory that is registered with one endpoint's domain. */
public final class OfiDomain implements Domain {
    /** A key of our choosing can be taken already. This many times in a row, it is no coincidence. */
    private static final int KEY_ATTEMPTS = 8;

    private final Library library;
    private final Fids fids;
    private final DeviceContext context;
    private final long domain;
    private final long endpoint;
    private final boolean needsDescriptors;
    private final boolean bindsToEndpoint;
    private final boolean takesVirtualAddresses;
    private final boolean choosesKeys;
    private final long keyMask;
    private final long localAccess;
    private final Map<Long, MemoryRegion> openByFid = new HashMap<>();

    private long nextLocalKey;

    public OfiDomain(
            Library library,
            Fids fids,
            DeviceContext context,
            FiInfo offer,
            Purpose purpose,
            long domain,
            long endpoint) {
        this.library = library;
        this.fids = fids;
        this.context = context;
        this.domain = domain;
        this.endpoint = endpoint;
        needsDescriptors = offer.hasRegistrationMode(Abi.FI_MR_LOCAL);
        bindsToEndpoint = offer.hasRegistrationMode(Abi.FI_MR_ENDPOINT);
        takesVirtualAddresses = offer.hasRegistrationMode(Abi.FI_MR_VIRT_ADDR);
        choosesKeys = offer.hasRegistrationMode(Abi.FI_MR_PROV_KEY);
        // Without the top bit no key is FI_KEY_NOTAVAIL.
        keyMask = Long.MAX_VALUE >>> (Byte.SIZE * (Long.BYTES - Math.clamp(offer.keyBytes(), 1, Long.BYTES)));
        // One-sided calls need the first two as well: providers emulate them with messages.
        localAccess = Abi.FI_SEND | Abi.FI_RECV | (purpose == Purpose.RMA ? Abi.FI_READ | Abi.FI_WRITE : 0);
    }

    @Override
    public boolean needsDescriptors() {
        return needsDescriptors;
    }

    @Override
    public MemoryRegion register(Request request) throws Refusal {
        Accelerator device = request.device();
        if (device == null) {
            return open(request);
        }
        context.beginUse(device);
        try {
            return open(request);
        } finally {
            context.endUse();
        }
    }

    private MemoryRegion open(Request request) throws Refusal {
        long fid = registerWithDomain(request);
        if (bindsToEndpoint) {
            try {
                fids.bind(fid, endpoint, 0);
                fids.enable(fid);
            } catch (OfiException e) {
                fids.close(fid);
                throw new Refusal(Abi.FI_EOPBADSTATE, String.valueOf(e.getMessage()));
            }
        }
        MemoryRegion region = new MemoryRegion(
                request,
                context,
                Abi.MR_MEM_DESC.get(fid),
                Abi.MR_KEY.get(fid),
                takesVirtualAddresses ? request.address() : 0,
                () -> {
                    openByFid.remove(fid);
                    fids.close(fid);
                });
        openByFid.put(fid, region);
        return region;
    }

    private long registerWithDomain(Request request) throws Refusal {
        try (Arena arena = Arena.ofConfined()) {
            long attributes = describe(request, arena);
            long flags = request.attributes().flags()
                    | (request.route() == RegistrationMethod.DMABUF ? Abi.FI_MR_DMABUF : 0);
            MemorySegment fid = arena.allocate(JAVA_LONG);
            MemorySegment register = Abi.OPS_MR_REGATTR.function(Abi.DOMAIN_MR.get(domain));
            int result;
            int attempts = 0;
            do {
                Abi.MR_ATTR_REQUESTED_KEY.set(attributes, newKey(request.access()));
                result = (int) context.invoke(register, domain, attributes, flags, fid.address(), 0, 0, 0, 0);
            } while (result == -Abi.FI_ENOKEY && ++attempts < KEY_ATTEMPTS);
            if (result != 0) {
                throw refusal(request, Math.abs(result));
            }
            return fid.get(JAVA_LONG, 0);
        }
    }

    private long describe(Request request, Arena arena) {
        long range = Abi.struct(arena);
        long attributes = Abi.struct(arena);
        if (request.route() == RegistrationMethod.DMABUF) {
            Abi.DMABUF_FD.set(range, request.dmabufFd());
            Abi.DMABUF_OFFSET.set(range, request.dmabufOffset());
            Abi.DMABUF_LEN.set(range, request.length());
            // Where the dmabuf's first byte would be, since data calls go on naming the memory by address.
            Abi.DMABUF_BASE_ADDR.set(range, request.address() - request.dmabufOffset());
            Abi.MR_ATTR_DMABUF.set(attributes, range);
        } else {
            Abi.IOVEC_BASE.set(range, request.address());
            Abi.IOVEC_LEN.set(range, request.length());
            Abi.MR_ATTR_IOV.set(attributes, range);
        }
        long remoteAccess = request.access() == Access.REMOTE ? Abi.FI_REMOTE_READ | Abi.FI_REMOTE_WRITE : 0;
        Abi.MR_ATTR_IOV_COUNT.set(attributes, 1);
        Abi.MR_ATTR_ACCESS.set(attributes, localAccess | remoteAccess);
        Abi.MR_ATTR_IFACE.set(attributes, request.attributes().iface());
        Abi.MR_ATTR_DEVICE.set(attributes, request.attributes().device());
        return attributes;
    }

    /** Keys must differ, but only those that open memory to peers must be hard to guess. */
    private long newKey(Access access) {
        return keyMask & (access == Access.REMOTE && !choosesKeys ? Secrets.SOURCE.nextLong() : nextLocalKey++);
    }

    private Refusal refusal(Request request, int error) {
        String cure = switch (error) {
            case Abi.FI_ENOSYS ->
                "Install a libfabric that was built for such memory, and check that FI_HMEM is" + " unset or lists it";
            case Abi.FI_ENOMEM, Abi.FI_EPERM, Abi.FI_EAGAIN ->
                request.route() == RegistrationMethod.HOST
                        ? LockedMemory.cure()
                        : "The device or the card has no room for more registered memory: register less";
            default ->
                (request.route() == RegistrationMethod.HOST ? "The memory must be mapped and writable. " : "")
                        + "Set FI_LOG_LEVEL=warn to see the provider's reason";
        };
        return new Refusal(error, library.explain("fi_mr_regattr of " + request.length() + " bytes", -error, cure));
    }

    public void closeAll() {
        List.copyOf(openByFid.values()).forEach(MemoryRegion::close);
    }

    /** Seeding takes milliseconds, which a job without windows is spared. */
    private static final class Secrets {
        static final SecureRandom SOURCE = new SecureRandom();

        private Secrets() {}
    }
}
