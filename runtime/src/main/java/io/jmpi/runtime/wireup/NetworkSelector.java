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
    private final ConfigFactory tuning;
    private final EndpointFactory fabrics;
    private final Supplier<TcpBtl> tcp;
    private @Nullable Btl open;
    private @Nullable String fabricTrouble;

    /**
     * What was settled on.
     *
     * @param btl the caller's to close, or null if this rank has no use for one or may use none
     */
    record Agreed(@Nullable Btl btl, List<Modex.Network> cards) {}

    NetworkSelector(Membership membership, ConfigFactory tuning, EndpointFactory fabrics, Supplier<TcpBtl> tcp) {
        this.membership = membership;
        this.tuning = tuning;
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
            } else if (tuning.namesFabric()) {
                // What was asked for by name must open without error all the same.
                fabrics.openForMessages().close();
            }
            List<Modex.Network> cards = exchange(listens);
            BitSet listeners = listenersIn(cards);
            if (!listeners.isEmpty()) {
                neighbours.passDescriptors(listeners);
                if (open == null && !neighbours.remotePeers().isEmpty()) {
                    open = openBest();
                }
                cards = exchange(false);
            }
            explainFallback(cards);
            if (namesIn(cards).size() > 1) {
                turnToTcp(cards);
                cards = exchange(false);
            }
            return new Agreed(open, cards);
        } catch (RuntimeException | Error e) {
            closeOpen();
            throw e;
        }
    }

    private @Nullable Btl openBest() {
        Btl fabric = tuning.allows("ofi") ? tryOpenFabric() : null;
        return fabric == null && tuning.allows(TcpBtl.NAME) ? tcp.get() : fabric;
    }

    private @Nullable Btl tryOpenFabric() {
        try {
            OfiBtl fabric = OfiBtl.forFrames(fabrics.openForMessages(), tuning.connectLimit());
            if (tuning.namesFabric()
                    || fabrics.config().loopbackOnly()
                    || !fabric.name().equals(HOST_BOUND)) {
                return fabric;
            }
            fabric.close();
            fabricTrouble = "its best provider is shm, which reaches no other host";
        } catch (OfiException e) {
            if (tuning.namesFabric()) {
                throw e;
            }
            fabricTrouble = e.getMessage();
        }
        return null;
    }

    private List<Modex.Network> exchange(boolean listens) {
        Modex.Network own = open == null
                ? new Modex.Network(NONE, listens, Modex.NO_ADDRESS)
                : new Modex.Network(open.name(), listens, open.address());
        return membership.exchange(own.encode()).stream()
                .map(Modex.Network::decode)
                .toList();
    }

    private void turnToTcp(List<Modex.Network> cards) {
        if (!(open instanceof OfiBtl fabric)) {
            return;
        }
        if (tuning.namesFabric()) {
            String other = namesIn(cards).stream()
                    .filter(name -> !name.equals(fabric.name()))
                    .findFirst()
                    .orElseThrow();
            throw new MpiException("rank " + membership.rank() + " uses " + fabric.name() + " but rank "
                    + firstWith(other, cards) + " uses " + other + "; give all ranks the same transport and provider");
        }
        closeOpen();
        open = tcp.get();
    }

    /** One rank speaks for the job: the first that lacks libfabric, or if none does, rank 0. */
    private void explainFallback(List<Modex.Network> cards) {
        int firstOnTcp = firstWith(TcpBtl.NAME, cards);
        if (fabricTrouble != null && firstOnTcp == membership.rank()) {
            warn("rank " + firstOnTcp + " cannot use libfabric: " + fabricTrouble);
        } else if (firstOnTcp < 0
                && membership.rank() == 0
                && !tuning.namesFabric()
                && namesIn(cards).size() > 1) {
            warn("its ranks have different providers of libfabric: " + String.join(", ", namesIn(cards)));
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

    private static BitSet listenersIn(List<Modex.Network> cards) {
        BitSet listeners = new BitSet();
        for (int rank = 0; rank < cards.size(); rank++) {
            listeners.set(rank, cards.get(rank).listens());
        }
        return listeners;
    }

    private static List<String> namesIn(List<Modex.Network> cards) {
        return cards.stream()
                .map(Modex.Network::transport)
                .filter(name -> !name.equals(NONE))
                .distinct()
                .toList();
    }

    private static int firstWith(String transport, List<Modex.Network> cards) {
        return cards.stream().map(Modex.Network::transport).toList().indexOf(transport);
    }
}
