package io.jmpi.runtime.wireup;

import io.jmpi.MpiException;
import io.jmpi.btl.Btl;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.btl.tcp.TcpBtl;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.settings.Setting;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Settles on the job's one transport for peers that shared memory does not reach. Each rank opens the best that it has
 * and says so. If they differ, all turn to {@code tcp}, and addresses go round once more.
 */
final class NetworkSelector {
    private static final String NONE = "";
    private static final String HOST_BOUND = "ofi/shm";

    private final Membership membership;
    private final ConfigFactory configs;
    private final EndpointFactory fabrics;
    private final Supplier<TcpBtl> tcp;
    private @Nullable Btl open;
    private @Nullable String whyNoFabric;

    /**
     * What was settled on.
     *
     * @param btl the caller's to close, or null if this rank has no use for one or may use none
     */
    record Agreed(@Nullable Btl btl, List<Modex.Network> entries) {}

    NetworkSelector(Membership membership, ConfigFactory configs, EndpointFactory fabrics, Supplier<TcpBtl> tcp) {
        this.membership = membership;
        this.configs = configs;
        this.fabrics = fabrics;
        this.tcp = tcp;
    }

    /** All ranks call this, whether or not they need a network. It settles their {@code neighbours} too. */
    Agreed agree(SmReachability neighbours) {
        try {
            // A rank from which a neighbour is hidden does not know yet whether it needs a network.
            boolean listens = neighbours.listenIfAnyIsHidden();
            if (!listens && !neighbours.remotePeers().isEmpty()) {
                open = openBest();
            } else if (configs.namesFabric()) {
                // What was asked for by name must open without error all the same.
                fabrics.openForMessages().close();
            }
            List<Modex.Network> entries = exchange(listens);
            BitSet listeners = listenersIn(entries);
            if (!listeners.isEmpty()) {
                neighbours.passDescriptors(listeners);
                if (open == null && !neighbours.remotePeers().isEmpty()) {
                    open = openBest();
                }
                entries = exchange(false);
            }
            explainFallback(entries);
            if (namesIn(entries).size() > 1) {
                turnToTcp(entries);
                entries = exchange(false);
            }
            return new Agreed(open, entries);
        } catch (RuntimeException | Error e) {
            closeOpen();
            throw e;
        }
    }

    private @Nullable Btl openBest() {
        Btl fabric = configs.allows("ofi") ? tryOpenFabric() : null;
        return fabric == null && configs.allows(TcpBtl.NAME) ? tcp.get() : fabric;
    }

    private @Nullable Btl tryOpenFabric() {
        try {
            OfiBtl fabric = OfiBtl.forFrames(fabrics.openForMessages(), configs.connectLimit());
            if (configs.namesFabric()
                    || fabrics.config().loopbackOnly()
                    || !fabric.name().equals(HOST_BOUND)) {
                return fabric;
            }
            fabric.close();
            whyNoFabric = "its best provider is shm, which reaches no other host";
        } catch (OfiException e) {
            if (configs.namesFabric()) {
                throw e;
            }
            whyNoFabric = e.getMessage();
        }
        return null;
    }

    private List<Modex.Network> exchange(boolean listens) {
        Modex.Network own = open == null
                ? new Modex.Network(NONE, listens, Modex.NO_ADDRESS)
                : new Modex.Network(open.name(), listens, open.address());
        return membership.modex(own.encode()).stream()
                .map(Modex.Network::decode)
                .toList();
    }

    private void turnToTcp(List<Modex.Network> entries) {
        if (!(open instanceof OfiBtl fabric)) {
            return;
        }
        if (configs.namesFabric()) {
            String other = namesIn(entries).stream()
                    .filter(name -> !name.equals(fabric.name()))
                    .findFirst()
                    .orElseThrow();
            throw new MpiException(
                    "rank " + membership.rank() + " uses " + fabric.name() + " but rank " + firstWith(other, entries)
                            + " uses " + other + "; give all ranks the same transport and provider");
        }
        closeOpen();
        open = tcp.get();
    }

    /** One rank speaks for the job: the first that lacks libfabric, or if none does, rank 0. */
    private void explainFallback(List<Modex.Network> entries) {
        int firstOnTcp = firstWith(TcpBtl.NAME, entries);
        if (whyNoFabric != null && firstOnTcp == membership.rank()) {
            warn("rank " + firstOnTcp + " cannot use libfabric: " + whyNoFabric);
        } else if (firstOnTcp < 0
                && membership.rank() == 0
                && !configs.namesFabric()
                && namesIn(entries).size() > 1) {
            warn("its ranks have different providers of libfabric: " + String.join(", ", namesIn(entries)));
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

    private static BitSet listenersIn(List<Modex.Network> entries) {
        BitSet listeners = new BitSet();
        for (int rank = 0; rank < entries.size(); rank++) {
            listeners.set(rank, entries.get(rank).listens());
        }
        return listeners;
    }

    private static List<String> namesIn(List<Modex.Network> entries) {
        return entries.stream()
                .map(Modex.Network::transport)
                .filter(name -> !name.equals(NONE))
                .distinct()
                .toList();
    }

    private static int firstWith(String transport, List<Modex.Network> entries) {
        return entries.stream().map(Modex.Network::transport).toList().indexOf(transport);
    }
}
