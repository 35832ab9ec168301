package io.jmpi.runtime.coll.sm;

import static java.util.Objects.requireNonNull;

import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.coll.plan.Rule;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Accumulator;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.wireup.Locality;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which communicators and calls go through a shared segment, and bounds the segments of a rank. */
public final class SmComponent implements CollComponent {
    /** Each segment costs a mapping and up to 1.1 MiB for each rank. Further communicators use schedules. */
    static final int MAX_SEGMENTS = 64;

    private static final long KIB = 1 << 10;

    /** In a short collective, no rank reads more than this. */
    private static final long MAX_SHORT_READ_BYTES = 64 * KIB;

    // From these lengths on, the schedules for a reduction bracket as the long protocol does.
    private static final long MAX_TREE_ALL_REDUCE_BYTES = 8 * KIB;
    private static final long MAX_TREE_REDUCE_BYTES = 32 * KIB;

    /** Up to this length the root of a broadcast over messages does not wait for its receivers. */
    private static final long MAX_EAGER_BROADCAST_BYTES = 32 * KIB;

    final PlanConfig config;

    /** The collectives for which the user has named algorithms. */
    private final Set<Collective> overridden = EnumSet.noneOf(Collective.class);

    private final List<SmModule> mapped = new ArrayList<>();
    private boolean closed;

    public SmComponent(PlanConfig config) {
        this.config = config;
        for (Rule rule : config.overrides()) {
            overridden.add(rule.collective());
        }
    }

    @Override
    public @Nullable Selector query(CollModule comm) {
        if (config.checked()) {
            return null;
        }
        List<int[]> hosts = ranksByHost(comm.members, comm.rank.locality());
        for (int[] ranks : hosts) {
            if (ranks.length > CollSegment.MAX_RANKS) {
                return null;
            }
        }
        if (hosts.size() == comm.members.size()) {
            return null;
        }
        return hosts.size() == 1 ? new SmModule(this, comm, null) : new TwoLevelSelector(this, comm, hosts);
    }

    @Override
    public void close() {
        List<SmModule> open;
        synchronized (this) {
            closed = true;
            open = List.copyOf(mapped);
        }
        for (SmModule module : open) {
            module.closeAfterStop();
        }
    }

    /** Whether the short protocol takes a call. An empty call has no type, so its answer must not depend on one. */
    boolean isShort(Collective kind, long blockBytes, @Nullable Reduction reduction, Primitive type, int size) {
        if (kind.isScan()
                || overridden.contains(kind)
                || ShortProtocol.inputBytes(kind, blockBytes, size) > CollSegment.PAYLOAD_BYTES
                || (!kind.onlyRootSends && blockBytes * size > MAX_SHORT_READ_BYTES)) {
            return false;
        }
        if (reduction == null || blockBytes == 0) {
            return true;
        }
        return reduction.operator != null
                && type.form == Primitive.Form.SCALAR
                && !type.first.isHalf()
                && blockBytes
                        <= (Accumulator.supports(reduction, type.first)
                                ? MAX_TREE_ALL_REDUCE_BYTES
                                : TreeReduction.MAX_SCALAR_BYTES);
    }

    /**
     * Whether the long protocol takes a call that is not short. Between two ranks, a broadcast or an allGather is just
     * a message, which can take a single copy.
     */
    boolean isLong(Collective kind, long blockBytes, @Nullable Reduction reduction, Primitive type, int size) {
        if (overridden.contains(kind)) {
            return false;
        }
        if (reduction == null) {
            return size > 2
                    && (kind == Collective.ALL_GATHER
                            || (kind == Collective.BROADCAST && blockBytes > MAX_EAGER_BROADCAST_BYTES));
        }
        return !config.reproducible()
                && !kind.isScan()
                && type.form == Primitive.Form.SCALAR
                && Accumulator.supports(reduction, type.first)
                && blockBytes > (kind == Collective.REDUCE ? MAX_TREE_REDUCE_BYTES : MAX_TREE_ALL_REDUCE_BYTES);
    }

    /** Counts a communicator's segment until {@link #remove}, or returns false if the rank may not have another. */
    synchronized boolean tryAdd(SmModule module) {
        return !closed && mapped.size() < MAX_SEGMENTS && mapped.add(module);
    }

    synchronized void remove(SmModule module) {
        mapped.remove(module);
    }

    /** The ranks of each shared-memory domain, in the order of their first ranks. */
    private static List<int[]> ranksByHost(RankMap members, Locality locality) {
        Map<Integer, List<Integer>> byDomain = new LinkedHashMap<>();
        for (int rank = 0; rank < members.size(); rank++) {
            int domain = locality.smDomainOf(members.peer(rank));
            byDomain.putIfAbsent(domain, new ArrayList<>());
            requireNonNull(byDomain.get(domain)).add(rank);
        }
        List<int[]> hosts = new ArrayList<>();
        for (List<Integer> domain : byDomain.values()) {
            int[] ranks = new int[domain.size()];
            for (int place = 0; place < ranks.length; place++) {
                ranks[place] = domain.get(place);
            }
            hosts.add(ranks);
        }
        return hosts;
    }
}
