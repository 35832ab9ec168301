package io.jmpi.runtime.coll.plan;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Some ranks of a communicator, numbered from 0. A <em>host</em> here is a shared-memory domain. Immutable. */
public final class Subgroup {
    public final int size;

    /** The caller's number. */
    public final int rank;

    /** Whether its hosts are heavily oversubscribed, with far more ranks than cores. */
    final boolean oversubscribed;

    private final int[] members;
    private final int[] hostOf;

    /** Each host's ranks, in order. Hosts are in the order of their first ranks. */
    private final int[][] hosts;

    private final int[] byHost;

    /** A whole communicator, whose ranks share memory if their labels are equal. */
    public Subgroup(int rank, int[] hostLabels, boolean oversubscribed) {
        this(rank, IntStream.range(0, hostLabels.length).toArray(), hostLabels, oversubscribed);
    }

    private Subgroup(int rank, int[] members, int[] hostLabels, boolean oversubscribed) {
        this.oversubscribed = oversubscribed;
        this.size = members.length;
        this.rank = rank;
        this.members = members;
        this.hostOf = new int[size];
        Map<Integer, Integer> numbers = new HashMap<>();
        int[] population = new int[size];
        for (int each = 0; each < size; each++) {
            numbers.putIfAbsent(hostLabels[each], numbers.size());
            hostOf[each] = numbers.getOrDefault(hostLabels[each], 0);
            population[hostOf[each]]++;
        }
        this.hosts = new int[numbers.size()][];
        Arrays.setAll(hosts, host -> new int[population[host]]);
        for (int each = size - 1; each >= 0; each--) {
            hosts[hostOf[each]][--population[hostOf[each]]] = each;
        }
        this.byHost = Stream.of(hosts).flatMapToInt(IntStream::of).toArray();
    }

    /** Those of its ranks, renumbered in that order. The caller must be among them. */
    public Subgroup subset(int[] ranks) {
        return new Subgroup(
                indexOf(ranks, rank),
                IntStream.of(ranks).map(each -> members[each]).toArray(),
                IntStream.of(ranks).map(each -> hostOf[each]).toArray(),
                oversubscribed);
    }

    /** A rank's number in the communicator. */
    int member(int groupRank) {
        return members[groupRank];
    }

    int hostCount() {
        return hosts.length;
    }

    /** Whether there are several hosts, and one of them has several ranks. */
    boolean isLayered() {
        return hosts.length > 1 && hosts.length < size;
    }

    int hostOf(int groupRank) {
        return hostOf[groupRank];
    }

    int[] ranksOn(int host) {
        return hosts[host];
    }

    /** All ranks, host after host. A ring in this order enters each host once. */
    int[] byHost() {
        return byHost;
    }

    static int indexOf(int[] ranks, int wanted) {
        int index = 0;
        while (ranks[index] != wanted) {
            index++;
        }
        return index;
    }
}
