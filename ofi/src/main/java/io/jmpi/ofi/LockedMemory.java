package io.jmpi.ofi;

import java.lang.foreign.Arena;

/** The process's limit on locked memory, against which a card's registrations of host memory count. */
final class LockedMemory {
    static final long UNLIMITED = Long.MAX_VALUE;

    private LockedMemory() {}

    /** In bytes. */
    static long limit() {
        try (Arena arena = Arena.ofConfined()) {
            long limits = Libc.struct(arena);
            boolean known = Libc.callInt("getrlimit", Abi.RLIMIT_MEMLOCK, limits) == 0;
            long limit = Abi.RLIMIT_CURRENT.get(limits);
            return known && limit >= 0 ? limit : UNLIMITED;
        }
    }

    /** What to do when host memory cannot be registered for lack of room. */
    static String cure() {
        long limit = limit();
        if (limit == UNLIMITED) {
            return "The limit on locked memory (ulimit -l) is unlimited, so the host or the card is out of room:"
                    + " register less memory";
        }
        return "The limit on locked memory is " + (limit >> 10) + " KiB. Raise it with ulimit -l unlimited, memlock in"
                + " /etc/security/limits.conf, LimitMEMLOCK=infinity for a service, or docker run --ulimit memlock=-1";
    }
}
