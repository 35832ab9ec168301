package io.jmpi.runtime.wireup;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;

/** Where the job's ranks run, as all of them see it alike. A host or an island goes by the number of its first rank. */
public final class Locality {
    /**
     * Up to this many ranks for each core, it was measured to be quicker for them to yield to each other than to sleep.
     */
    private static final int MAX_RANKS_PER_CORE = 2;

    private final int[] hosts;
    private final BitSet crowded = new BitSet();
    private final BitSet swamped = new BitSet();
    private final int[] islands;

    Locality(List<Modex.Local> cards, int simulatedHosts) {
        hosts = new int[cards.size()];
        islands = new int[cards.size()];
        Map<String, Integer> hostsByName = new HashMap<>();
        Map<String, Integer> islandsByName = new HashMap<>();
        Map<String, Machine> machines = new HashMap<>();
        for (Modex.Local card : cards) {
            machines.putIfAbsent(card.host().kernel(), new Machine());
            Objects.requireNonNull(machines.get(card.host().kernel())).add(card);
        }
        for (int rank = 0; rank < cards.size(); rank++) {
            Modex.Local card = cards.get(rank);
            Machine machine = Objects.requireNonNull(machines.get(card.host().kernel()));
            crowded.set(rank, machine.ranks > machine.coresFor(card));
            swamped.set(rank, machine.ranks > MAX_RANKS_PER_CORE * machine.coresFor(card));
            String name = String.join(
                    " ", card.host().kernel(), card.host().processes(), Integer.toString(rank % simulatedHosts));
            hosts[rank] = firstOf(hostsByName, name, rank);
            islands[rank] = card.smAddress().length == 0 ? rank : firstOf(islandsByName, name, rank);
        }
    }

    /** A container with its own process namespace counts as a host. */
    public int hostOf(int rank) {
        return hosts[rank];
    }

    /** The ranks of a host that talk through {@code sm} are an island, and every other rank is one by itself. */
    public int islandOf(int rank) {
        return islands[rank];
    }

    /** Whether a rank's host has more ranks than cores for them. */
    boolean isCrowded(int rank) {
        return crowded.get(rank);
    }

    /**
     * Whether so many ranks compete for a rank's cores that the work of all of them counts, and not the longest path.
     */
    public boolean isSwamped(int rank) {
        return swamped.get(rank);
    }

    /** For each rank, how many ranks of its island come before it. */
    int[] placesInIslands() {
        int[] sizes = new int[islands.length];
        int[] places = new int[islands.length];
        for (int rank = 0; rank < islands.length; rank++) {
            places[rank] = sizes[islands[rank]]++;
        }
        return places;
    }

    /**
     * Splits the islands in which some ranks cannot share memory, while the job forms.
     *
     * @return the first two ranks that were separated, or an empty array
     */
    int[] splitIslands(BiPredicate<Integer, Integer> shareMemory) {
        Map<Integer, List<Integer>> partsByIsland = new HashMap<>();
        int[] separated = {};
        for (int rank = 0; rank < islands.length; rank++) {
            int member = rank;
            List<Integer> parts = partsByIsland.computeIfAbsent(islands[rank], _ -> new ArrayList<>());
            int part = parts.stream()
                    .filter(first -> shareMemory.test(first, member))
                    .findFirst()
                    .orElse(rank);
            if (part == rank) {
                parts.add(rank);
            }
            if (part != islands[rank] && separated.length == 0) {
                separated = new int[] {islands[rank], rank};
            }
            islands[rank] = part;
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

        void add(Modex.Local card) {
            cpus.or(card.cpus());
            ranks++;
        }

        /** A JVM that counts fewer cores than it may run on is under a quota. */
        int coresFor(Modex.Local card) {
            return card.cores() < card.cpus().cardinality() ? card.cores() : Math.max(card.cores(), cpus.cardinality());
        }
    }
}
