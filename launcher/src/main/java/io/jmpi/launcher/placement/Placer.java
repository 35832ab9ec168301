package io.jmpi.launcher.placement;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.hosts.HostPool;
import io.jmpi.launcher.hosts.Mapper;
import io.jmpi.launcher.hosts.RankFile;
import io.jmpi.launcher.placement.CoreAllocator.Allocation;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Places ranks in Open MPI's three steps. It maps them to hosts and to objects within those, binds them to processors,
 * and then numbers them. A later call of {@link #place} takes the cores that earlier ones have left.
 */
public final class Placer {
    private final Policy policy;
    private final Topologies topologies;
    private final Mapper mapper;
    private final Map<Host, CoreAllocator> allocators = new LinkedHashMap<>();

    /** All names of this host share its cores. */
    private final Map<Host, Host> canonicalHosts = new HashMap<>();

    private final boolean allocatesCores;
    private final Consumer<String> warnings;
    private boolean hasWarned;

    private record Mapped(Host host, Allocation allocation) {}

    /**
     * @param perHost the value of {@code -N}
     * @param binds whether the bindings are wanted. Without them, a topology is read only if the ranks' hosts need it
     */
    public Placer(
            Policy policy, @Nullable Integer perHost, Topologies topologies, boolean binds, Consumer<String> warnings) {
        this.policy = policy;
        this.topologies = topologies;
        this.warnings = warnings;
        this.allocatesCores = (binds && policy.binds()) || ranksByObject(policy);
        this.mapper = policy.mapper(perHost, this::countObjects);
    }

    /** The number of ranks on these hosts if nobody has asked for one. */
    public long naturalSize(HostPool pool) {
        return mapper.naturalSize(pool);
    }

    /** The same without any hosts. It is {@code usual} unless the options say how many ranks fit on this host. */
    public long localSize(int usual) {
        if (mapper.perHost() != null) {
            return naturalSize(HostPool.local());
        }
        boolean limitsCores = policy.coresPerRank != null || policy.coreList != null;
        return limitsCores
                ? Math.clamp(allocatorsOf(List.of(Host.LOCALHOST)).getFirst().capacity(), 1, usual)
                : Math.min(usual, Mapper.MAX_RANKS_PER_HOST);
    }

    /** Returns each rank's place. */
    public List<Place> place(HostPool pool, long ranks) {
        List<Host> hosts = mapper.place(pool, ranks);
        List<CoreAllocator> owners = allocatesCores ? allocatorsOf(hosts) : List.of();
        List<Mapped> mapped = new ArrayList<>();
        for (int i = 0; i < hosts.size(); i++) {
            mapped.add(new Mapped(
                    hosts.get(i), allocatesCores ? owners.get(i).allocate() : new Allocation(0, 0, new BitSet())));
        }
        warnOfOverload();
        return rank(mapped).stream()
                .map(rank -> new Place(rank.host, rank.allocation.binding()))
                .toList();
    }

    /** Returns the places that a rank file names. */
    public List<Place> place(List<RankFile.Entry> entries) {
        List<Host> hosts = entries.stream().map(RankFile.Entry::host).toList();
        if (!allocatesCores) {
            return hosts.stream().map(Place::unbound).toList();
        }
        List<CpuTopology> owners = topologies.of(hosts);
        List<Place> places = new ArrayList<>();
        for (RankFile.Entry entry : entries) {
            CoreList cores = new CoreList(owners.get(places.size()), policy.unit(), entry.origin());
            places.add(new Place(entry.host(), cores.processorsOf(entry.cores())));
        }
        return places;
    }

    /** Only {@code span} lets objects decide which host a rank is on. Other orders matter only to bound ranks. */
    private static boolean ranksByObject(Policy policy) {
        return policy.ranking == Policy.Ranking.SPAN && policy.mapLevel != Level.NODE;
    }

    private int[] countObjects(List<Host> hosts) {
        return allocatorsOf(hosts).stream().mapToInt(CoreAllocator::objectCount).toArray();
    }

    private List<CoreAllocator> allocatorsOf(List<Host> hosts) {
        List<CpuTopology> found = topologies.of(hosts);
        List<CoreAllocator> owners = new ArrayList<>();
        for (Host host : hosts) {
            CpuTopology topology = found.get(owners.size());
            owners.add(allocators.computeIfAbsent(
                    canonicalHosts.computeIfAbsent(host, _ -> host.isLocal() ? Host.LOCALHOST : host),
                    _ -> new CoreAllocator(policy, host, topology)));
        }
        return owners;
    }

    private void warnOfOverload() {
        allocators.forEach((host, allocator) -> {
            if (!hasWarned && policy.overload == Policy.Overload.WARN && allocator.isOverloaded()) {
                hasWarned = true;
                warnings.accept("some ranks on " + host + " are bound to the same " + policy.bindLevel
                        + "; run fewer there, or give --bind-to " + policy.bindLevel + ":overload-allowed");
            }
        });
    }

    private List<Mapped> rank(List<Mapped> mapped) {
        Collection<List<Mapped>> byHost = mapped.stream()
                .collect(groupingBy(Mapped::host, LinkedHashMap::new, toList()))
                .values();
        return switch (policy.ranking) {
            case SLOT -> oneAfterAnother(byHost);
            case NODE -> inTurn(byHost);
            case FILL -> oneAfterAnother(byObject(byHost, Allocation::object));
            case SPAN -> inTurn(byObject(byHost, Allocation::object));
            case OBJECT ->
                oneAfterAnother(byHost.stream()
                        .map(ofHost -> inTurn(byObject(List.of(ofHost), Allocation::rankObject)))
                        .toList());
        };
    }

    private static List<List<Mapped>> byObject(Collection<List<Mapped>> byHost, Function<Allocation, Integer> index) {
        List<List<Mapped>> groups = new ArrayList<>();
        for (List<Mapped> ofHost : byHost) {
            groups.addAll(ofHost.stream()
                    .collect(groupingBy(rank -> index.apply(rank.allocation), TreeMap::new, toList()))
                    .values());
        }
        return groups;
    }

    private static List<Mapped> oneAfterAnother(Collection<List<Mapped>> groups) {
        return groups.stream().flatMap(List::stream).toList();
    }

    /** The first of each group, then the second of each, and so on. */
    private static List<Mapped> inTurn(Collection<List<Mapped>> groups) {
        record Turn(int round, Mapped rank) {}
        List<Turn> turns = new ArrayList<>();
        for (List<Mapped> group : groups) {
            for (int round = 0; round < group.size(); round++) {
                turns.add(new Turn(round, group.get(round)));
            }
        }
        return turns.stream()
                .sorted(Comparator.comparingInt(Turn::round))
                .map(Turn::rank)
                .toList();
    }
}
