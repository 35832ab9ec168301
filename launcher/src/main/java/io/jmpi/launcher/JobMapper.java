package io.jmpi.launcher;

import io.jmpi.launcher.JobPlan.AppSpec;
import io.jmpi.launcher.JobPlan.RankLocation;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Allocation;
import io.jmpi.launcher.hosts.HostFile;
import io.jmpi.launcher.hosts.HostPool;
import io.jmpi.launcher.hosts.Mapper;
import io.jmpi.launcher.hosts.RankFile;
import io.jmpi.launcher.placement.Place;
import io.jmpi.launcher.placement.Placer;
import io.jmpi.launcher.placement.Policy;
import io.jmpi.launcher.placement.Topologies;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Places the programs of a job. Those with the same host list share it. One without a list takes what the others leave
 * of the host file, or else shares the first program's hosts. A rank file places the ranks of all programs.
 */
final class JobMapper {
    private final LaunchOptions options;
    private final Placer placer;
    private final @Nullable RankFile rankFile;

    /** What is left of the host file, or null if there is none. */
    private @Nullable HostPool file;

    /** A program's number of ranks, and the lists that it draws its hosts from. */
    private record Demand(long ranks, List<String> lists) {}

    JobMapper(LaunchOptions options, Topologies topologies) {
        PlacementOptions placement = options.placement;
        McaParameters mca = options.pasted.mca();
        Policy policy = placement.policy(mca);
        boolean binds = !options.dryRun || placement.displayMap || placement.reportBindings;
        Path hostFile = placement.hostFile(mca);
        Path ranks = policy.rankFile();
        if (ranks != null && placement.perHost() != null) {
            throw new LaunchException("a rank file gives each rank its host; leave out -N");
        }
        this.options = options;
        this.placer = new Placer(policy, placement.perHost(), topologies, binds, Commands::warn);
        this.file = hostFile == null ? null : HostFile.read(hostFile);
        this.rankFile = ranks == null ? null : new RankFile(ranks, poolOf(options.first.hosts));
    }

    List<RankLocation> of(List<AppSpec> specs) {
        List<Demand> demands = specs.stream()
                .map(spec -> demandOf(spec.options(), specs.size() > 1))
                .toList();
        Mapper.checkSize(demands.stream().mapToLong(Demand::ranks).sum());
        Map<List<String>, Iterator<Place>> places = place(demands);
        List<RankLocation> locations = new ArrayList<>();
        for (int app = 0; app < demands.size(); app++) {
            Demand demand = demands.get(app);
            for (long rank = 0; rank < demand.ranks; rank++) {
                locations.add(new RankLocation(
                        Objects.requireNonNull(places.get(demand.lists)).next(), app));
            }
        }
        Mapper.checkLoads(locations.stream().map(RankLocation::host).toList());
        return locations;
    }

    private Demand demandOf(ProgramOptions own, boolean isOneOfSeveral) {
        if (own.ranks == null && (own.hosts.isEmpty() || rankFile != null) && isOneOfSeveral) {
            throw new LaunchException("a lone colon separates programs, and then each needs its own -n");
        }
        List<String> lists =
                own.hosts.isEmpty() && (file == null || rankFile != null) ? options.first.hosts : own.hosts;
        if (rankFile != null && !lists.equals(options.first.hosts)) {
            throw new LaunchException(
                    "a rank file gives each rank its host; give --host only before the first program");
        }
        long ranks = own.ranks == null ? defaultSize(lists) : own.ranks;
        Mapper.checkSize(ranks);
        return new Demand(ranks, lists);
    }

    /** The programs that name their hosts choose first. */
    private Map<List<String>, Iterator<Place>> place(List<Demand> demands) {
        Map<List<String>, Long> totals = new LinkedHashMap<>();
        demands.stream()
                .sorted(Comparator.comparing(demand -> demand.lists.isEmpty()))
                .forEach(demand -> totals.merge(demand.lists, demand.ranks, Long::sum));
        Map<List<String>, Iterator<Place>> places = new HashMap<>();
        totals.forEach((lists, ranks) -> {
            List<Place> placed = rankFile == null
                    ? placer.place(Objects.requireNonNullElseGet(poolOf(lists), HostPool::local), ranks)
                    : placer.place(rankFile.first(ranks.intValue()));
            file = file == null
                    ? null
                    : file.without(placed.stream().map(Place::host).toList());
            places.put(lists, placed.iterator());
        });
        return places;
    }

    private long defaultSize(List<String> lists) {
        if (rankFile != null) {
            return rankFile.size();
        }
        HostPool hosts = poolOf(lists);
        return hosts == null ? placer.localSize(options.defaultRanks) : placer.naturalSize(hosts);
    }

    /** Null if nothing names any hosts. */
    private @Nullable HostPool poolOf(List<String> lists) {
        if (!lists.isEmpty()) {
            HostPool listed = HostPool.ofLists(lists);
            return file == null ? listed : file.narrowTo(listed);
        }
        return file == null ? Allocation.read(System.getenv()) : file;
    }
}
