package io.jmpi.ofi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The memory that is registered with one endpoint's domain. */
final class MemoryRegions {
    private static final Registration UNNEEDED = new Registration() {
        @Override
        public long descriptor() {
            return 0;
        }

        @Override
        public void close() {}
    };

    private final Library library;
    private final Fids fids;
    private final long domain;
    private final long endpoint;
    private final boolean needsDescriptors;
    private final boolean bindsToEndpoint;
    private final Set<Region> open = new HashSet<>();

    /** Keys that we choose must differ. They grant no remote access, so they need not be secret. */
    private long nextKey;

    MemoryRegions(Library library, Fids fids, Offer offer, long domain, long endpoint) {
        this.library = library;
        this.fids = fids;
        this.domain = domain;
        this.endpoint = endpoint;
        needsDescriptors = offer.hasRegistrationMode(Abi.FI_MR_LOCAL);
        bindsToEndpoint = offer.hasRegistrationMode(Abi.FI_MR_ENDPOINT);
    }

    Registration register(long address, long length) {
        if (!needsDescriptors || length == 0) {
            return UNNEEDED;
        }
        long fid = registerWithDomain(address, length);
        if (bindsToEndpoint) {
            try {
                fids.bind(fid, endpoint, 0);
                fids.enable(fid);
            } catch (OfiException e) {
                fids.close(fid);
                throw e;
            }
        }
        Region region = new Region(fid);
        open.add(region);
        return region;
    }

    private long registerWithDomain(long address, long length) {
        try (Arena arena = Arena.ofConfined()) {
            long range = Libc.struct(arena);
            Abi.IOVEC_BASE.set(range, address);
            Abi.IOVEC_LEN.set(range, length);
            long attributes = Libc.struct(arena);
            Abi.MR_ATTR_IOV.set(attributes, range);
            Abi.MR_ATTR_IOV_COUNT.set(attributes, 1);
            Abi.MR_ATTR_ACCESS.set(attributes, Abi.FI_SEND | Abi.FI_RECV);
            Abi.MR_ATTR_REQUESTED_KEY.set(attributes, nextKey++);
            MemorySegment fid = arena.allocate(JAVA_LONG);
            MemorySegment register = Abi.OPS_MR_REGATTR.function(Abi.DOMAIN_MR.get(domain));
            int result = Native.callInt(register, domain, attributes, /* flags */ 0, fid.address());
            if (result < 0) {
                throw library.failure(
                        "fi_mr_regattr of " + length + " bytes",
                        result,
                        "The memory must be writable and fit under the limit on locked memory (ulimit -l)");
            }
            return fid.get(JAVA_LONG, 0);
        }
    }

    void closeAll() {
        List.copyOf(open).forEach(Region::close);
    }

    private final class Region implements Registration {
        private final long fid;
        private final long descriptor;

        Region(long fid) {
            this.fid = fid;
            descriptor = Abi.MR_MEM_DESC.get(fid);
        }

        @Override
        public long descriptor() {
            return descriptor;
        }

        @Override
        public void close() {
            if (open.remove(this)) {
                fids.close(fid);
            }
        }
    }
}
