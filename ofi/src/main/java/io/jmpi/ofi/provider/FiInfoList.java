package io.jmpi.ofi.provider;

import static io.jmpi.sys.NativeLibrary.LIBC;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.sys.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code fi_getinfo} returns for some hints. Closing frees the entries that were not taken. */
final class FiInfoList implements AutoCloseable {
    private final List<FiInfo> infos = new ArrayList<>();

    private FiInfoList(Library library, long first) {
        for (long address = first; address != 0; ) {
            long next = Abi.INFO_NEXT.get(address);
            Abi.INFO_NEXT.set(address, 0); // so that each can be freed alone
            infos.add(new FiInfo(library, address));
            address = next;
        }
    }

    /**
     * Asks the library.
     *
     * @param provider the only provider to ask, or null for all
     * @param localAddress the address to bind, or null for an entry for each interface
     */
    static FiInfoList query(Library library, Hints hints, @Nullable String provider, @Nullable String localAddress) {
        // The first query initialises every provider, and some of those install signal handlers.
        return SignalAndEnvGuard.keepingSignalHandlers(() -> {
            try (Arena arena = Arena.ofConfined();
                    FiInfo template = toFiInfo(library, hints, provider, arena)) {
                MemorySegment first = arena.allocate(JAVA_LONG);
                int result = Native.callInt(
                        library.function("fi_getinfo"),
                        library.apiVersion(),
                        localAddress == null ? 0 : Native.string(arena, localAddress),
                        /* service */ 0,
                        localAddress == null ? 0 : Abi.FI_SOURCE,
                        template.address(),
                        first.address());
                if (result != -Abi.FI_ENODATA) {
                    library.check("fi_getinfo", result);
                }
                return new FiInfoList(library, first.get(JAVA_LONG, 0));
            }
        });
    }

    private static FiInfo toFiInfo(Library library, Hints hints, @Nullable String provider, Arena arena) {
        // Only the library knows the sizes of its structs, so it allocates them.
        long address = Native.callLong(library.function("fi_dupinfo"), 0);
        if (address == 0) {
            throw new OfiException(library.explain("fi_dupinfo", -Abi.FI_ENOMEM, "Give the process more memory"));
        }
        Abi.INFO_CAPS.set(address, hints.capabilities());
        Abi.INFO_MODE.set(address, Abi.FI_CONTEXT | Abi.FI_CONTEXT2);
        Abi.EP_ATTR_TYPE.set(Abi.INFO_EP_ATTR.get(address), Abi.FI_EP_RDM);
        Abi.TX_ATTR_OP_FLAGS.set(Abi.INFO_TX_ATTR.get(address), hints.transmitFlags());
        Abi.TX_ATTR_MSG_ORDER.set(Abi.INFO_TX_ATTR.get(address), hints.order());
        Abi.RX_ATTR_MSG_ORDER.set(Abi.INFO_RX_ATTR.get(address), hints.order());

        long domain = Abi.INFO_DOMAIN_ATTR.get(address);
        Abi.DOMAIN_ATTR_THREADING.set(domain, Abi.FI_THREAD_DOMAIN);
        Abi.DOMAIN_ATTR_CONTROL_PROGRESS.set(domain, Abi.FI_PROGRESS_MANUAL);
        Abi.DOMAIN_ATTR_DATA_PROGRESS.set(domain, Abi.FI_PROGRESS_MANUAL);
        Abi.DOMAIN_ATTR_RESOURCE_MGMT.set(domain, Abi.FI_RM_ENABLED);
        Abi.DOMAIN_ATTR_AV_TYPE.set(domain, Abi.FI_AV_TABLE);
        Abi.DOMAIN_ATTR_MR_MODE.set(domain, hints.registrationModes());

        if (provider != null) {
            long ownedByHints = LIBC.callLong("strdup", Native.string(arena, provider));
            Abi.FABRIC_ATTR_PROV_NAME.set(Abi.INFO_FABRIC_ATTR.get(address), ownedByHints);
        }
        return new FiInfo(library, address);
    }

    /** The entries, in the library's order. */
    List<FiInfo> all() {
        return List.copyOf(infos);
    }

    /** Makes the caller the owner of one entry. */
    FiInfo take(FiInfo info) {
        infos.remove(info);
        return info;
    }

    @Override
    public void close() {
        infos.forEach(FiInfo::close);
    }
}
