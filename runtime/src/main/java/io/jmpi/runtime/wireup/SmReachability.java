package io.jmpi.runtime.wireup;

import io.jmpi.btl.sm.SmBtl;
import io.jmpi.btl.sm.copy.DescriptorExchange;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.sys.Secret;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which peers a rank reaches through shared memory. Its neighbours are the other ranks of its host that use
 * {@code sm}. Usually all of them can open each other's files through {@code /proc}, and nothing more is needed.
 *
 * <p>A neighbour whose files a rank cannot open is hidden from it, as one in another user namespace is. If that is so
 * anywhere in the job, all ranks take part in {@link #passDescriptors}. A pair then uses {@code sm} only if it works in
 * both directions.
 */
final class SmReachability implements AutoCloseable {
    private final Membership membership;
    private final List<Modex.Local> entries;
    private final Locality locality;
    private final @Nullable SmBtl sm;
    private final List<Integer> neighbours = new ArrayList<>();
    private final BitSet smPeers = new BitSet();
    private boolean hasHidden;
    private @Nullable DescriptorExchange exchange;

    SmReachability(
            Membership membership,
            List<Modex.Local> entries,
            Locality locality,
            int simulatedHosts,
            @Nullable SmBtl sm) {
        this.membership = membership;
        this.entries = entries;
        this.locality = locality;
        this.sm = sm;
        int own = membership.rank();
        for (int rank = 0; sm != null && rank < entries.size(); rank++) {
            if (rank == own || (rank - own) % simulatedHosts != 0 || addressOf(rank).length == 0) {
                continue;
            }
            if (locality.smDomainOf(rank) == locality.smDomainOf(own)) {
                neighbours.add(rank);
                smPeers.set(rank, sm.reaches(addressOf(rank)));
                hasHidden |= !smPeers.get(rank);
            } else if (!entries.get(rank).host().isKnown()
                    || !entries.get(own).host().isKnown()) {
                smPeers.set(rank, sm.reaches(addressOf(rank)));
            }
        }
    }

    boolean exist() {
        return !neighbours.isEmpty();
    }

    /** Starts to listen for neighbours if any is hidden from this rank, and returns whether one is. */
    boolean listenIfAnyIsHidden() {
        if (hasHidden) {
            exchange().listen();
        }
        return hasHidden;
    }

    /** The ranks, other than this one, that shared memory does not reach. */
    BitSet remotePeers() {
        BitSet remote = new BitSet();
        remote.set(0, entries.size());
        remote.andNot(smPeers);
        remote.clear(membership.rank());
        return remote;
    }

    /** Has the {@code listeners} exchange descriptors with all their neighbours. Every rank of the job calls this. */
    void passDescriptors(BitSet listeners) {
        int own = membership.rank();
        for (int rank : neighbours) {
            if (listeners.get(own) || listeners.get(rank)) {
                exchange().add(addressOf(rank), listeners.get(rank) && (!listeners.get(own) || rank < own));
            }
        }
        int[] places = locality.placesInDomains();
        Reaches reaches = new Reaches(exchangeInRounds(places), places);
        for (int rank : neighbours) {
            smPeers.set(rank, reaches.shareMemory(own, rank));
            if (reaches.havePassed(own, rank)) {
                exchange().keep(addressOf(rank));
            }
        }
        int[] separated = locality.splitDomains(reaches::shareMemory);
        if (separated.length > 0 && own == 0) {
            warnOfSeparation(separated[0], separated[1]);
        }
    }

    @Override
    public void close() {
        if (exchange != null) {
            exchange.close();
        }
    }

    /** The modex ends each round, and also reports a rank that has failed, so nothing else has to wait. */
    private List<Modex.Reach> exchangeInRounds(int[] places) {
        while (true) {
            boolean advanced = exchange != null && exchange.advance();
            Modex.Reach own = new Modex.Reach(advanced, new BitSet(), new BitSet());
            for (int rank : neighbours) {
                own.visible().set(places[rank], smPeers.get(rank));
                own.passed().set(places[rank], exchange != null && exchange.isComplete(addressOf(rank)));
            }
            List<Modex.Reach> all = membership.modex(own.encode()).stream()
                    .map(Modex.Reach::decode)
                    .toList();
            if (all.stream().noneMatch(Modex.Reach::advanced)) {
                return all;
            }
        }
    }

    private DescriptorExchange exchange() {
        if (exchange == null) {
            exchange = Objects.requireNonNull(sm).newDescriptorExchange(new Secret(membership.key()));
        }
        return exchange;
    }

    private byte[] addressOf(int rank) {
        return entries.get(rank).smAddress();
    }

    private static void warnOfSeparation(int first, int second) {
        System.getLogger("io.jmpi")
                .log(
                        System.Logger.Level.WARNING,
                        "Ranks " + first + " and " + second + " are on one host but cannot share memory, so their"
                                + " messages take the network. They need to run as one user, and to have either their"
                                + " user namespace or their network namespace in common.");
    }

    /** What every rank has said of its neighbours. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Reaches(List<Modex.Reach> byRank, int[] places) {
        boolean havePassed(int a, int b) {
            return byRank.get(a).passed().get(places[b])
                    && byRank.get(b).passed().get(places[a]);
        }

        boolean shareMemory(int a, int b) {
            return havePassed(a, b)
                    || (byRank.get(a).visible().get(places[b])
                            && byRank.get(b).visible().get(places[a]));
        }
    }
}
