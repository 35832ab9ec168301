package io.jmpi.ofi.provider;

import static io.jmpi.sys.NativeLibrary.LIBC;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.sys.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code fi_getinfo} answers to our needs. Closing frees the offers that were not taken. */
final class FiInfoList implements AutoCloseable {
    private final List<FiInfo> offers = new ArrayList<>();

    private FiInfoList(Library library, long first) {
        for (long info = first; info != 0; ) {
            long next = Abi.INFO_NEXT.get(info);
            Abi.INFO_NEXT.set(info, 0); // so that each can be freed alone
            offers.add(new FiInfo(library, info));
            info = next;
        }
    }

    /**
     * Asks the library.
     *
     * @param provider the only provider to ask, or null for all
     * @param localAddress the address to bind, or null for an offer per interface
     */
    static FiInfoList query(Library library, Hints needs, @Nullable String provider, @Nullable String localAddress) {
        // The first query initialises every provider, and some of those install signal handlers.
        return SignalAndEnvGuard.keepingSignalHandlers(() -> {
            try (Arena arena = Arena.ofConfined();
                    FiInfo hints = hints(library, needs, provider, arena)) {
                MemorySegment first = arena.allocate(JAVA_LONG);
                int result = Native.callInt(
                        library.function("fi_getinfo"),
                        library.apiVersion(),
                        localAddress == null ? 0 : Native.string(arena, localAddress),
                        /* service */ 0,
                        localAddress == null ? 0 : Abi.FI_SOURCE,
                        hints.info(),
                        first.address());
                if (result != -Abi.FI_ENODATA) {
                    library.check("fi_getinfo", result);
                }
                return new FiInfoList(library, first.get(JAVA_LONG, 0));
            }
        });
    }

    private static FiInfo hints(Library library, Hints needs, @Nullable String provider, Arena arena) {
        // Only the library knows the sizes of its structs, so it allocates them.
        long info = Native.callLong(library.function("fi_dupinfo"), 0);
        if (info == 0) {
            throw library.failure("fi_dupinfo", -Abi.FI_ENOMEM, "Give the process more memory");
        }
        Abi.INFO_CAPS.set(info, needs.capabilities());
        Abi.INFO_MODE.set(info, Abi.FI_CONTEXT | Abi.FI_CONTEXT2);
        Abi.EP_ATTR_TYPE.set(Abi.INFO_EP_ATTR.get(info), Abi.FI_EP_RDM);
        Abi.TX_ATTR_OP_FLAGS.set(Abi.INFO_TX_ATTR.get(info), needs.transmitFlags());
        Abi.TX_ATTR_MSG_ORDER.set(Abi.INFO_TX_ATTR.get(info), needs.order());
        Abi.RX_ATTR_MSG_ORDER.set(Abi.INFO_RX_ATTR.get(info), needs.order());

        long domain = Abi.INFO_DOMAIN_ATTR.get(info);
        Abi.DOMAIN_ATTR_THREADING.set(domain, Abi.FI_THREAD_DOMAIN);
        Abi.DOMAIN_ATTR_CONTROL_PROGRESS.set(domain, Abi.FI_PROGRESS_MANUAL);
        Abi.DOMAIN_ATTR_DATA_PROGRESS.set(domain, Abi.FI_PROGRESS_MANUAL);
        Abi.DOMAIN_ATTR_RESOURCE_MGMT.set(domain, Abi.FI_RM_ENABLED);
        Abi.DOMAIN_ATTR_AV_TYPE.set(domain, Abi.FI_AV_TABLE);
        Abi.DOMAIN_ATTR_MR_MODE.set(domain, needs.registrationModes());

        if (provider != null) {
            long ownedByHints = LIBC.callLong("strdup", Native.string(arena, provider));
            Abi.FABRIC_ATTR_PROV_NAME.set(Abi.INFO_FABRIC_ATTR.get(info), ownedByHints);
        }
        return new FiInfo(library, info);
    }

    /** The offers, in the library's order. */
    List<FiInfo> all() {
        return List.copyOf(offers);
    }

    /** Makes the caller the owner of one offer. */
    FiInfo take(FiInfo offer) {
        offers.remove(offer);
        return offer;
    }

    @Override
    public void close() {
        offers.forEach(FiInfo::close);
    }
}
