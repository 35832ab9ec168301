package io.jmpi.ofi.mr;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.HmemAttributes;
import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.FiInfo;
import io.jmpi.sys.Nonce;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Registers memory with one endpoint's domain: one call to the provider for each request, with no policy or cache. */
public final class OfiDomain {
    /** Who may touch registered memory. */
    enum Access {
        LOCAL,
        REMOTE
    }

    /**
     * One attempt at a registration.
     *
     * @param device whose driver the provider may call, if any
     * @param dmabuf null unless the method is {@link RegistrationMethod#DMABUF}; it stays the caller's
     */
    record Request(
            RegistrationMethod method,
            long address,
            long length,
            HmemAttributes attributes,
            @Nullable Accelerator device,
            Access access,
            @Nullable Dmabuf dmabuf) {
        static Request ofHost(long address, long length) {
            return new Request(RegistrationMethod.HOST, address, length, HmemAttributes.HOST, null, Access.LOCAL, null);
        }
    }

    /** The provider would not register the memory. The message is a clause that says so, and gives the cure. */
    static final class Refusal extends Exception {
        private static final long serialVersionUID = 1L;

        /** A positive error number. */
        final int error;

        Refusal(int error, String message) {
            super(message, null, false, false);
            this.error = error;
        }

        /** Whether ending other registrations may help. */
        boolean isShortage() {
            return error == Abi.FI_ENOMEM || error == Abi.FI_ENOSPC || error == Abi.FI_EAGAIN;
        }

        /** Whether the library was built or started without what was asked of it, so that asking again is futile. */
        boolean isPermanent() {
            return error == Abi.FI_ENOSYS;
        }
    }

    /** A key that jmpi chooses may be in use already, so it tries this many before it gives up. */
    private static final int KEY_ATTEMPTS = 8;

    final DeviceContext context;

    /** Whether data calls need a descriptor even for host memory. */
    public final boolean needsDescriptors;

    private final Library library;
    private final Fids fids;
    private final long domain;
    private final long endpoint;
    private final boolean bindsToEndpoint;
    private final boolean takesVirtualAddresses;
    private final boolean choosesKeys;
    private final long keyMask;
    private final long localAccess;
    private final Set<Long> regions = new HashSet<>();

    private long nextLocalKey;
    private boolean shutDown;

    /** Every region allows sends and receives, and whatever the flags in {@code moreAccess} name. */
    public OfiDomain(
            Library library,
            Fids fids,
            DeviceContext context,
            FiInfo info,
            long moreAccess,
            long domain,
            long endpoint) {
        this.library = library;
        this.fids = fids;
        this.context = context;
        this.domain = domain;
        this.endpoint = endpoint;
        needsDescriptors = info.hasRegistrationMode(Abi.FI_MR_LOCAL);
        bindsToEndpoint = info.hasRegistrationMode(Abi.FI_MR_ENDPOINT);
        takesVirtualAddresses = info.hasRegistrationMode(Abi.FI_MR_VIRT_ADDR);
        choosesKeys = info.hasRegistrationMode(Abi.FI_MR_PROV_KEY);
        // Without the top bit no key is FI_KEY_NOTAVAIL.
        keyMask = Long.MAX_VALUE >>> (Byte.SIZE * (Long.BYTES - Math.clamp(info.keyBytes(), 1, Long.BYTES)));
        // One-sided calls need these two as well: providers emulate them with messages.
        localAccess = Abi.FI_SEND | Abi.FI_RECV | moreAccess;
    }

    Registration register(Request request) throws Refusal {
        context.beginUse(request.device());
        try {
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
            regions.add(fid);
            return new Registration(this, fid, request, takesVirtualAddresses ? request.address() : 0);
        } finally {
            context.endUse(request.device());
        }
    }

    private long registerWithDomain(Request request) throws Refusal {
        try (Arena arena = Arena.ofConfined()) {
            long attributes = describe(request, arena);
            long flags = request.attributes().flags() | (request.dmabuf() == null ? 0 : Abi.FI_MR_DMABUF);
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
        Dmabuf dmabuf = request.dmabuf();
        if (dmabuf != null) {
            Abi.DMABUF_FD.set(range, dmabuf.fd());
            Abi.DMABUF_OFFSET.set(range, dmabuf.offset());
            Abi.DMABUF_LEN.set(range, request.length());
            // Where the dmabuf's first byte would be, since data calls go on naming the memory by address.
            Abi.DMABUF_BASE_ADDR.set(range, request.address() - dmabuf.offset());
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
        return keyMask & (access == Access.REMOTE && !choosesKeys ? Nonce.next() : nextLocalKey++);
    }

    private Refusal refusal(Request request, int error) {
        String cure = switch (error) {
            case Abi.FI_ENOSYS ->
                "Install a libfabric that was built for such memory, and check that FI_HMEM is unset or lists it";
            case Abi.FI_ENOMEM, Abi.FI_EPERM, Abi.FI_EAGAIN ->
                request.method() == RegistrationMethod.HOST
                        ? LockedMemory.cure()
                        : "The device or the NIC has no room for more registered memory: register less";
            default ->
                (request.method() == RegistrationMethod.HOST ? "The memory must be mapped and writable. " : "")
                        + "Set FI_LOG_LEVEL=warn to see the provider's reason";
        };
        return new Refusal(error, library.explain("fi_mr_regattr of " + request.length() + " bytes", -error, cure));
    }

    void deregister(long fid) {
        if (!shutDown) {
            regions.remove(fid);
            fids.close(fid);
        }
    }

    /** Leaves all regions to {@link #closeAll}, which another thread may then call. */
    void shutDown() {
        shutDown = true;
    }

    public void closeAll() {
        for (long fid : List.copyOf(regions)) {
            regions.remove(fid);
            fids.close(fid);
        }
    }
}
