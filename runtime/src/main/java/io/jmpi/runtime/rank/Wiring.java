package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.accelerator.Accelerators;
import io.jmpi.btl.Btl;
import io.jmpi.btl.sm.SelfBtl;
import io.jmpi.btl.sm.SharedHeap;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.PeerKey;
import io.jmpi.mtl.SignalListener;
import io.jmpi.mtl.ofi.OfiBtl;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.EndpointConfig;
import io.jmpi.ofi.Seat;
import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens a rank's transports and picks one for each peer. Addresses go round twice, so that libfabric, which is slow to
 * load, is opened only if shared memory leaves a peer out of reach or the user asked for it.
 */
final class Wiring {
    private final Membership membership;
    private final Settings settings;
    private final Tuning tuning;
    private final SharedHeap heap;
    private final Host host = Host.current();
    private final List<Btl> opened = new ArrayList<>();
    private final List<Cards.Local> cards = new ArrayList<>();
    private final BitSet smPeers = new BitSet();

    /** An engine whose peer ids are the job's ranks, and the name of the transport to each. */
    record Result(Engine engine, List<String> transports, RmaTransports rma, Placement placement) {}

    Wiring(Membership membership, Settings settings, SharedHeap heap) {
        this.membership = membership;
        this.settings = settings;
        this.tuning = new Tuning(settings, membership.size());
        this.heap = heap;
    }

    Result connect(SignalListener signals) {
        try {
            Btl self = open(new SelfBtl());
            SmBtl sm = allows("sm") ? open(new SmBtl(tuning.sharedMemory(), heap)) : null;
            Placement placement = meetLocally(sm);
            Fabrics fabrics = fabrics();
            OfiBtl ofi = openFabric(fabrics);

            Cards.Fabric own = ofi == null
                    ? new Cards.Fabric("no libfabric", Cards.NO_ADDRESS)
                    : new Cards.Fabric(ofi.name(), ofi.card());
            List<byte[]> fabricCards = membership.exchange(own.encode());

            Supplier<Endpoint> ipc = allows("ofi") && fabrics.config().deviceMemory() ? fabrics::openForIpc : null;
            Engine engine = new Engine(
                    tuning.engine(heap, ranksOnHost(cards.size()), placement.isSwamped(membership.rank()), ipc),
                    opened,
                    signals);
            List<String> transports = new ArrayList<>();
            BitSet fabricPeers = new BitSet();
            for (int rank = 0; rank < membership.size(); rank++) {
                Btl btl = rank == membership.rank() ? self : smPeers.get(rank) ? sm : ofi;
                if (btl == null) {
                    throw unreachable(rank);
                }
                Cards.Local local = cards.get(rank);
                byte[] address = btl instanceof OfiBtl
                        ? fabricAddress(rank, Cards.Fabric.decode(fabricCards.get(rank)), own)
                        : local.smAddress();
                engine.addPeer(new PeerKey(membership.jobId(), rank), btl, address, local.credit());
                transports.add(btl.name());
                fabricPeers.set(rank, btl instanceof OfiBtl);
            }
            return new Result(engine, transports, new RmaTransports(tuning, heap, fabrics, fabricPeers), placement);
        } catch (RuntimeException | Error e) {
            opened.forEach(Btl::close);
            throw e;
        }
    }

    private Placement meetLocally(@Nullable SmBtl sm) {
        Cards.Local own = new Cards.Local(
                host,
                Runtime.getRuntime().availableProcessors(),
                tuning.creditPerPeer(),
                tuning.commonSettings(),
                sm == null ? Cards.NO_ADDRESS : sm.card());
        for (byte[] encoded : membership.exchange(own.encode())) {
            Cards.Local card = Cards.Local.decode(encoded);
            if (!card.commonSettings().equals(own.commonSettings())) {
                throw new MpiException("rank " + membership.rank() + " has " + own.commonSettings() + ", but rank "
                        + cards.size() + " has " + card.commonSettings() + "; give all ranks the same");
            }
            boolean sameSimulatedHost = (cards.size() - membership.rank()) % tuning.simulatedHosts() == 0;
            if (sm != null && sameSimulatedHost && card.smAddress().length > 0 && sm.reaches(card.smAddress())) {
                smPeers.set(cards.size());
            }
            cards.add(card);
        }
        smPeers.clear(membership.rank());
        return new Placement(cards, tuning.simulatedHosts());
    }

    /** Returns null if no peer needs the fabric. One that was asked for by name must still open without error. */
    private @Nullable OfiBtl openFabric(Fabrics fabrics) {
        boolean needed = smPeers.cardinality() < membership.size() - 1;
        boolean named = settings.get(Setting.TRANSPORT).isPresent()
                || settings.get(Setting.PROVIDER).isPresent();
        if (!allows("ofi") || !(needed || named)) {
            return null;
        }
        OfiBtl ofi = OfiBtl.forFrames(fabrics.openForMessages(), tuning.connectLimit());
        if (needed) {
            return open(ofi);
        }
        ofi.close();
        return null;
    }

    private Fabrics fabrics() {
        boolean oneHost = cards.stream().allMatch(card -> card.host().sharesLoopbackWith(host));
        return new Fabrics(
                settings,
                new EndpointConfig(settings.get(Setting.PROVIDER).orElse(null), oneHost, membership.jobId())
                        .withDeviceMemory(Accelerators.ofProcess().hasDriver())
                        .withSeat(new Seat(ranksOnHost(membership.rank()), ranksOnHost(cards.size())))
                        .withCacheBounds(tuning.cacheBounds()));
    }

    private byte[] fabricAddress(int rank, Cards.Fabric theirs, Cards.Fabric own) {
        if (!theirs.transport().equals(own.transport())) {
            throw new MpiException("rank " + membership.rank() + " uses " + own.transport() + " but rank " + rank
                    + " uses " + theirs.transport() + "; give all ranks the same transport and provider");
        }
        return theirs.address();
    }

    private MpiException unreachable(int rank) {
        return new MpiException("transport sm does not reach rank " + rank + " from rank " + membership.rank()
                + ": it needs both to use it, on one host, as one user, in one process namespace."
                + " Add ofi to the transports, or leave the choice to jmpi");
    }

    /** How many of the ranks before {@code end} are on this host. */
    private int ranksOnHost(int end) {
        int count = 0;
        for (Cards.Local card : cards.subList(0, end)) {
            count += card.host().kernel().equals(host.kernel()) ? 1 : 0;
        }
        return count;
    }

    private boolean allows(String transport) {
        return settings.get(Setting.TRANSPORT).orElse(Set.of(transport)).contains(transport);
    }

    private <T extends Btl> T open(T btl) {
        opened.add(btl);
        return btl;
    }
}
