package io.jmpi.ofi.provider;

import static io.jmpi.sys.NativeLibrary.LIBC;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls {@code fi_getinfo}, and owns the entries of all its answers until it is closed. */
public final class FiInfoList implements AutoCloseable {
    final Library library;

    /** The first entry of each linked list that the library has allocated for us. */
    private final List<Long> heads = new ArrayList<>();

    public FiInfoList(Library library) {
        this.library = library;
    }

    /**
     * Returns the entries that meet the hints, in the library's order.
     *
     * @param provider the only provider to ask, or null for all
     * @param localAddress the address to bind, or null for an entry for each interface
     */
    List<FiInfo> query(Hints hints, @Nullable String provider, @Nullable String localAddress) {
        try (Arena arena = Arena.ofConfined()) {
            long node = localAddress == null ? 0 : Native.string(arena, localAddress);
            long flags = localAddress == null ? 0 : Abi.FI_SOURCE;
            long template = toFiInfo(hints, provider, arena);
            long head = arena.allocate(JAVA_LONG).address();
            // The first query initialises every provider, and some of those install signal handlers.
            int result = SignalAndEnvGuard.keepingSignalHandlers(() -> (int)
                    library.call("fi_getinfo", library.apiVersion(), node, /* service */ 0, flags, template, head));
            if (result != -Abi.FI_ENODATA) {
                library.check("fi_getinfo", result);
            }
            heads.add(NativeMemory.getLong(head));
            List<FiInfo> entries = new ArrayList<>();
            for (long entry = heads.getLast(); entry != 0; entry = Abi.INFO_NEXT.get(entry)) {
                entries.add(new FiInfo(entry));
            }
            return entries;
        }
    }

    private long toFiInfo(Hints hints, @Nullable String provider, Arena arena) {
        // Only the library knows the sizes of its structs, so it allocates them.
        long address = library.call("fi_dupinfo", 0);
        if (address == 0) {
            throw new OfiException(library.explain("fi_dupinfo", -Abi.FI_ENOMEM, "Give the process more memory"));
        }
        heads.add(address);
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
        return address;
    }

    @Override
    public void close() {
        for (long head : heads) {
            library.call("fi_freeinfo", head);
        }
    }
}
