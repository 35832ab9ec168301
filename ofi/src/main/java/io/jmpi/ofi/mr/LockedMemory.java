package io.jmpi.ofi.mr;

import static io.jmpi.sys.NativeLibrary.LIBC;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.OfiException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The process's limit on locked memory, against which a NIC's registrations of host memory count. */
public final class LockedMemory {
    static final long UNLIMITED = Long.MAX_VALUE;

    private LockedMemory() {}

    /** In bytes. */
    static long limit() {
        try (Arena arena = Arena.ofConfined()) {
            long limits = Abi.struct(arena);
            boolean known = LIBC.callInt("getrlimit", Abi.RLIMIT_MEMLOCK, limits) == 0;
            long limit = Abi.RLIMIT_CURRENT.get(limits);
            return known && limit >= 0 ? limit : UNLIMITED;
        }
    }

    /**
     * Refuses a limit that is too low for a provider's packets. EFA registers those as it first needs them, and aborts
     * the process if it cannot. A privileged process is not held to its limit, which only an attempt shows.
     */
    public static void require(long bytes, String provider, OfiDomain domain) {
        long limit = limit();
        if (limit >= bytes) {
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment tooMuch = arena.allocate(limit + 1);
            domain.register(OfiDomain.Request.ofHost(tooMuch.address(), tooMuch.byteSize()))
                    .close();
        } catch (OfiDomain.Refusal e) {
            throw new OfiException(
                    "Provider " + provider + " must lock at least " + (bytes >> 10) + " KiB of memory for each rank. "
                            + cure(),
                    e);
        }
    }

    /** What to do when host memory cannot be registered for lack of room. */
    static String cure() {
        long limit = limit();
        if (limit == UNLIMITED) {
            return "The limit on locked memory (ulimit -l) is unlimited, so the host or the NIC is out of room:"
                    + " register less memory";
        }
        return "The limit on locked memory is " + (limit >> 10) + " KiB. Raise it with ulimit -l unlimited, memlock in"
                + " /etc/security/limits.conf, LimitMEMLOCK=infinity for a service, or docker run --ulimit memlock=-1";
    }
}
