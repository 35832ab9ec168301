package io.jmpi.launcher;

import io.jmpi.launcher.JobPlan.AppSpec;
import io.jmpi.launcher.JobPlan.RankLocation;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Allocation;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.hosts.HostFile;
import io.jmpi.launcher.hosts.HostPool;
import io.jmpi.launcher.hosts.Mapper;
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
 * of the host file, or else shares the first program's hosts.
 */
final class JobMapper {
    private final LaunchOptions options;
    private final Mapper mapper;

    /** What is left of the host file, or null if there is none. */
    private @Nullable HostPool file;

    /** A program's number of ranks, and the lists that it draws its hosts from. */
    private record Demand(long ranks, List<String> lists) {}

    JobMapper(LaunchOptions options) {
        this.options = options;
        this.mapper = options.mapper();
        this.file = options.hostFile == null ? null : HostFile.read(options.hostFile);
    }

    List<RankLocation> of(List<AppSpec> specs) {
        List<Demand> demands = specs.stream()
                .map(spec -> demandOf(spec.options(), specs.size() > 1))
                .toList();
        Mapper.checkSize(demands.stream().mapToLong(Demand::ranks).sum());
        Map<List<String>, Iterator<Host>> hosts = place(demands);
        List<RankLocation> locations = new ArrayList<>();
        for (int app = 0; app < demands.size(); app++) {
            Demand demand = demands.get(app);
            for (long rank = 0; rank < demand.ranks; rank++) {
                locations.add(new RankLocation(
                        Objects.requireNonNull(hosts.get(demand.lists)).next(), app));
            }
        }
        Mapper.checkLoads(locations.stream().map(RankLocation::host).toList());
        return locations;
    }

    private Demand demandOf(ProgramOptions own, boolean isOneOfSeveral) {
        if (own.ranks == null && own.hosts.isEmpty() && isOneOfSeveral) {
            throw new LaunchException("a lone colon separates programs, and then each needs its own -n");
        }
        List<String> lists = own.hosts.isEmpty() && file == null ? options.first.hosts : own.hosts;
        long ranks = own.ranks == null ? defaultSize(poolOf(lists)) : own.ranks;
        Mapper.checkSize(ranks);
        return new Demand(ranks, lists);
    }

    /** The programs that name their hosts choose first. */
    private Map<List<String>, Iterator<Host>> place(List<Demand> demands) {
        Map<List<String>, Long> totals = new LinkedHashMap<>();
        demands.stream()
                .sorted(Comparator.comparing(demand -> demand.lists.isEmpty()))
                .forEach(demand -> totals.merge(demand.lists, demand.ranks, Long::sum));
        Map<List<String>, Iterator<Host>> hosts = new HashMap<>();
        totals.forEach((lists, ranks) -> {
            List<Host> placed = mapper.place(Objects.requireNonNullElseGet(poolOf(lists), HostPool::local), ranks);
            file = file == null ? null : file.without(placed);
            hosts.put(lists, placed.iterator());
        });
        return hosts;
    }

    private long defaultSize(@Nullable HostPool hosts) {
        if (hosts != null) {
            return mapper.naturalSize(hosts);
        }
        Integer perHost = mapper.perHost();
        return perHost == null ? Math.min(options.defaultRanks, Mapper.MAX_RANKS_PER_HOST) : perHost;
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
