package io.jmpi.runtime.wireup;

import io.jmpi.MpiException;
import io.jmpi.btl.Btl;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.btl.tcp.TcpBtl;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the job's one transport for peers that shared memory does not reach. Each rank opens the best that it has
 * and says so. If they differ, all turn to {@code tcp}, and exchange addresses once more.
 */
final class NetworkSelector {
    private static final String NONE = "";
    private static final String HOST_BOUND = "ofi/shm";

    private final Membership membership;
    private final Settings settings;
    private final EndpointFactory fabrics;
    private final Supplier<TcpBtl> tcp;
    private @Nullable Btl open;
    private @Nullable String whyNoFabric;

    /** What all ranks have said in the latest round of the modex. */
    private List<Modex.Network> entries = List.of();

    NetworkSelector(Membership membership, Settings settings, EndpointFactory fabrics, Supplier<TcpBtl> tcp) {
        this.membership = membership;
        this.settings = settings;
        this.fabrics = fabrics;
        this.tcp = tcp;
    }

    /**
     * All ranks call this, whether or not they need a network. It also completes {@code neighbours}.
     *
     * @return the caller's to close, or null if this rank has no use for a network or may use none
     */
    @Nullable
    Btl agree(SmReachability neighbours) {
        try {
            // A rank from which a neighbour is hidden does not know yet whether it needs a network.
            boolean listens = neighbours.listenIfAnyIsHidden();
            if (!listens && !neighbours.remotePeers().isEmpty()) {
                open = openBest();
            } else if (settings.namesFabric()) {
                // If the user named libfabric, it must open without error even when no peer needs it.
                fabrics.openForMessages().forEach(Endpoint::close);
            }
            exchange(listens);
            BitSet listeners = listeners();
            if (!listeners.isEmpty()) {
                neighbours.passDescriptors(listeners);
                if (open == null && !neighbours.remotePeers().isEmpty()) {
                    open = openBest();
                }
                exchange(false);
            }
            explainFallback();
            if (names().size() > 1) {
                turnToTcp();
                exchange(false);
            }
            return open;
        } catch (RuntimeException | Error e) {
            closeOpen();
            throw e;
        }
    }

    byte[] addressOf(int rank) {
        return entries.get(rank).address();
    }

    private @Nullable Btl openBest() {
        Btl fabric = settings.allowsTransport("ofi") ? tryOpenFabric() : null;
        return fabric == null && settings.allowsTransport(TcpBtl.NAME) ? tcp.get() : fabric;
    }

    private @Nullable Btl tryOpenFabric() {
        try {
            OfiBtl fabric = OfiBtl.forFrames(fabrics.openForMessages(), fabrics.connectLimit(), membership.size());
            if (settings.namesFabric()
                    || fabrics.config().loopbackOnly()
                    || !fabric.name().equals(HOST_BOUND)) {
                return fabric;
            }
            fabric.close();
            whyNoFabric = "its best provider is shm, which reaches no other host";
        } catch (OfiException e) {
            if (settings.namesFabric()) {
                throw e;
            }
            whyNoFabric = e.getMessage();
        }
        return null;
    }

    private void exchange(boolean listens) {
        Modex.Network own = open == null
                ? new Modex.Network(NONE, listens, Modex.NO_ADDRESS)
                : new Modex.Network(open.name(), listens, open.address());
        entries = membership.modex(own.encode()).stream()
                .map(Modex.Network::decode)
                .toList();
    }

    private void turnToTcp() {
        if (!(open instanceof OfiBtl fabric)) {
            return;
        }
        if (settings.namesFabric()) {
            String other = names().stream()
                    .filter(name -> !name.equals(fabric.name()))
                    .findFirst()
                    .orElseThrow();
            throw new MpiException("rank " + membership.rank() + " uses " + fabric.name() + " but rank "
                    + firstWith(other) + " uses " + other + "; give all ranks the same transport and provider");
        }
        closeOpen();
        open = tcp.get();
    }

    /** Only one rank warns: the first that lacks libfabric, or if none does, rank 0. */
    private void explainFallback() {
        int firstOnTcp = firstWith(TcpBtl.NAME);
        if (whyNoFabric != null && firstOnTcp == membership.rank()) {
            warn("rank " + firstOnTcp + " cannot use libfabric: " + whyNoFabric);
        } else if (firstOnTcp < 0 && membership.rank() == 0 && !settings.namesFabric() && names().size() > 1) {
            warn("its ranks have different providers of libfabric: " + String.join(", ", names()));
        }
    }

    private void closeOpen() {
        if (open != null) {
            open.close();
            open = null;
        }
    }

    private static void warn(String reason) {
        System.getLogger("io.jmpi")
                .log(
                        System.Logger.Level.WARNING,
                        "This job uses plain tcp (set " + Setting.TRANSPORT.name()
                                + " to sm,tcp if that is meant), because " + reason);
    }

    private BitSet listeners() {
        BitSet listeners = new BitSet();
        for (int rank = 0; rank < entries.size(); rank++) {
            listeners.set(rank, entries.get(rank).listens());
        }
        return listeners;
    }

    private List<String> names() {
        return entries.stream()
                .map(Modex.Network::transport)
                .filter(name -> !name.equals(NONE))
                .distinct()
                .toList();
    }

    private int firstWith(String transport) {
        return entries.stream().map(Modex.Network::transport).toList().indexOf(transport);
    }
}
