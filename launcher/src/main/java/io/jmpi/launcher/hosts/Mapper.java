package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides how many ranks there are, and on which host each runs.
 *
 * @param perHost how many ranks each host takes, in place of its slots
 * @param byNode whether ranks are dealt out to the hosts in turn, rather than filling one after the other
 * @param oversubscribe whether a host may have more ranks than slots
 */
public record Mapper(@Nullable Integer perHost, boolean byNode, boolean oversubscribe) {
    static final int MAX_RANKS = 65_536;

    /** Each rank is a JVM, so a count beyond this is a mistake that would bring the host down. */
    public static final int MAX_RANKS_PER_HOST = 1024;

    public Mapper {
        if (perHost != null && (perHost < 1 || perHost > MAX_RANKS_PER_HOST)) {
            throw new LaunchException("-N takes 1 to " + MAX_RANKS_PER_HOST + " ranks per host, not " + perHost);
        }
    }

    /** The number of ranks if nobody has asked for one. */
    public long naturalSize(HostPool pool) {
        return pool.entries().stream().mapToLong(this::share).sum();
    }

    /** Returns each rank's host. */
    public List<Host> place(HostPool pool, long ranks) {
        checkSize(ranks);
        List<HostEntry> entries = pool.entries();
        checkRoom(pool, ranks);
        int[] counts = new int[entries.size()];
        int left = byNode ? (int) ranks : fill(entries, counts, (int) ranks);
        left = deal(counts, left, entries.stream().mapToInt(this::share).toArray());
        left = deal(counts, left, entries.stream().mapToInt(HostEntry::maxSlots).toArray());
        if (left > 0) {
            throw new LaunchException(ranks + " ranks exceed the max_slots of " + pool.describe() + " by " + left
                    + "; raise those, add hosts or lower -n");
        }
        for (int i = 0; i < counts.length; i++) {
            checkLoad(pool, entries.get(i), counts[i]);
        }
        return byNode ? inTurn(entries, counts, (int) ranks) : inBlocks(entries, counts);
    }

    public static void checkSize(long ranks) {
        if (ranks < 1 || ranks > MAX_RANKS) {
            throw new LaunchException("a job has 1 to " + MAX_RANKS + " ranks, not " + ranks);
        }
    }

    /** For a job that was placed in parts. */
    public static void checkLoads(List<Host> hostsByRank) {
        Map<String, Integer> loads = new HashMap<>();
        for (Host host : hostsByRank) {
            if (loads.merge(host.key(), 1, Integer::sum) > MAX_RANKS_PER_HOST) {
                throw new LaunchException(host + " would get over " + MAX_RANKS_PER_HOST
                        + " ranks, the most that a host runs; add hosts");
            }
        }
    }

    private int share(HostEntry entry) {
        return perHost == null ? entry.slots() : perHost;
    }

    private void checkRoom(HostPool pool, long ranks) {
        long room = naturalSize(pool);
        if (ranks <= room || oversubscribe) {
            return;
        }
        if (perHost != null) {
            throw new LaunchException(ranks + " ranks need more than the " + room + " that -N " + perHost + " puts on "
                    + pool.describe() + "; raise -N, add hosts or lower -n");
        }
        if (pool.countsSlots()) {
            throw new LaunchException(ranks + " ranks need more than the " + room + " slots of " + pool.describe()
                    + "; add slots, lower -n or give --oversubscribe");
        }
    }

    private void checkLoad(HostPool pool, HostEntry entry, int ranks) {
        String load = entry.origin() + ": " + entry.host() + " would get " + ranks + " ranks, ";
        if (ranks > MAX_RANKS_PER_HOST) {
            throw new LaunchException(load + "and a host runs at most " + MAX_RANKS_PER_HOST + "; add hosts");
        }
        if (ranks > entry.maxSlots()) {
            throw new LaunchException(load + "above its max_slots of " + entry.maxSlots() + "; lower -N");
        }
        if (ranks > entry.slots() && pool.countsSlots() && !oversubscribe) {
            throw new LaunchException(
                    load + "above its " + entry.slots() + " slots; add slots, lower -N or give --oversubscribe");
        }
    }

    /** Gives each host its share before the next gets any, and returns how many ranks are left. */
    private int fill(List<HostEntry> entries, int[] counts, int ranks) {
        int left = ranks;
        for (int i = 0; i < counts.length; i++) {
            counts[i] = Math.min(left, share(entries.get(i)));
            left -= counts[i];
        }
        return left;
    }

    /** Gives the hosts that are below their limits one rank at a time, and returns how many ranks are left. */
    private static int deal(int[] counts, int ranks, int[] limits) {
        int left = ranks;
        int before;
        do {
            before = left;
            for (int i = 0; i < counts.length && left > 0; i++) {
                if (counts[i] < limits[i]) {
                    counts[i]++;
                    left--;
                }
            }
        } while (left < before);
        return left;
    }

    private static List<Host> inBlocks(List<HostEntry> entries, int[] counts) {
        List<Host> hosts = new ArrayList<>();
        for (int i = 0; i < counts.length; i++) {
            hosts.addAll(Collections.nCopies(counts[i], entries.get(i).host()));
        }
        return hosts;
    }

    private static List<Host> inTurn(List<HostEntry> entries, int[] counts, int ranks) {
        List<Host> hosts = new ArrayList<>();
        for (int round = 0; hosts.size() < ranks; round++) {
            for (int i = 0; i < counts.length; i++) {
                if (round < counts[i]) {
                    hosts.add(entries.get(i).host());
                }
            }
        }
        return hosts;
    }
}
