package io.jmpi.runtime.wireup;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;

/**
 * Where the job's ranks run, as all of them see it alike. A host or a shared-memory domain goes by the number of its
 * first rank.
 */
public final class Locality {
    /** Up to this many ranks for each core, yielding to each other was measured to be quicker than sleeping. */
    private static final int MAX_RANKS_PER_CORE = 2;

    private final int[] hosts;
    private final int[] domains;
    private final double[] ranksPerCore;
    private final BitSet withDriver = new BitSet();

    Locality(List<Modex.Local> entries, int simulatedHosts) {
        hosts = new int[entries.size()];
        domains = new int[entries.size()];
        ranksPerCore = new double[entries.size()];
        Map<String, Integer> hostsByName = new HashMap<>();
        Map<String, Integer> domainsByName = new HashMap<>();
        Map<String, Machine> machines = new HashMap<>();
        for (Modex.Local entry : entries) {
            machines.putIfAbsent(entry.host().kernel(), new Machine());
            Objects.requireNonNull(machines.get(entry.host().kernel())).add(entry);
        }
        for (int rank = 0; rank < entries.size(); rank++) {
            Modex.Local entry = entries.get(rank);
            Machine machine = Objects.requireNonNull(machines.get(entry.host().kernel()));
            ranksPerCore[rank] = (double) machine.ranks / machine.coresFor(entry);
            String name = String.join(
                    " ", entry.host().kernel(), entry.host().processes(), Integer.toString(rank % simulatedHosts));
            withDriver.set(rank, entry.hasDriver());
            hosts[rank] = firstOf(hostsByName, name, rank);
            domains[rank] = entry.smAddress().length == 0 ? rank : firstOf(domainsByName, name, rank);
        }
    }

    /** A container with its own process namespace counts as a host. */
    public int hostOf(int rank) {
        return hosts[rank];
    }

    /** The ranks of a host that use {@code sm} form a shared-memory domain. Any other rank is alone in its domain. */
    public int smDomainOf(int rank) {
        return domains[rank];
    }

    /** Whether a rank had an accelerator's driver when it joined the job, and so may well pass device memory. */
    public boolean hasDriver(int rank) {
        return withDriver.get(rank);
    }

    /** Whether a rank's host has more ranks than cores for them. */
    boolean isOversubscribed(int rank) {
        return ranksPerCore[rank] > 1;
    }

    /** Whether so many ranks share a rank's cores that their total work, not the longest path, decides the time. */
    public boolean isHeavilyOversubscribed(int rank) {
        return ranksPerCore[rank] > MAX_RANKS_PER_CORE;
    }

    /** For each rank, how many ranks of its domain come before it. */
    int[] placesInDomains() {
        int[] sizes = new int[domains.length];
        int[] places = new int[domains.length];
        for (int rank = 0; rank < domains.length; rank++) {
            places[rank] = sizes[domains[rank]]++;
        }
        return places;
    }

    /**
     * Splits the domains in which some ranks cannot share memory, while the job forms.
     *
     * @return the first two ranks that were separated, or an empty array
     */
    int[] splitDomains(BiPredicate<Integer, Integer> shareMemory) {
        Map<Integer, List<Integer>> partsByDomain = new HashMap<>();
        int[] separated = {};
        for (int rank = 0; rank < domains.length; rank++) {
            int member = rank;
            List<Integer> parts = partsByDomain.computeIfAbsent(domains[rank], _ -> new ArrayList<>());
            int part = parts.stream()
                    .filter(first -> shareMemory.test(first, member))
                    .findFirst()
                    .orElse(rank);
            if (part == rank) {
                parts.add(rank);
            }
            if (part != domains[rank] && separated.length == 0) {
                separated = new int[] {domains[rank], rank};
            }
            domains[rank] = part;
        }
        return separated;
    }

    private static int firstOf(Map<String, Integer> firsts, String name, int rank) {
        Integer first = firsts.putIfAbsent(name, rank);
        return first == null ? rank : first;
    }

    /** The ranks under one kernel. Each may be pinned to a core of its own, so their cores count together. */
    private static final class Machine {
        private final BitSet cpus = new BitSet();
        private int ranks;

        void add(Modex.Local entry) {
            cpus.or(entry.cpus());
            ranks++;
        }

        /** A JVM that counts fewer cores than it may run on is under a quota. */
        int coresFor(Modex.Local entry) {
            return entry.cores() < entry.cpus().cardinality()
                    ? entry.cores()
                    : Math.max(entry.cores(), cpus.cardinality());
        }
    }
}
