package io.jmpi.runtime.rank;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where the job's ranks run, as all of them see it alike. A host or an island goes by the number of its first rank. */
public final class Placement {
    /**
     * Up to this many ranks for each core, it was measured to be quicker for them to yield to each other than to sleep.
     */
    private static final int MAX_RANKS_PER_CORE = 2;

    private final int[] hosts;
    private final BitSet swamped = new BitSet();
    private final int[] islands;

    Placement(List<Cards.Local> cards, int simulatedHosts) {
        hosts = new int[cards.size()];
        islands = new int[cards.size()];
        Map<String, Integer> hostsByName = new HashMap<>();
        Map<String, Integer> islandsByName = new HashMap<>();
        Map<String, Integer> ranksByKernel = new HashMap<>();
        for (Cards.Local card : cards) {
            ranksByKernel.put(
                    card.host().kernel(), ranksByKernel.getOrDefault(card.host().kernel(), 0) + 1);
        }
        for (int rank = 0; rank < cards.size(); rank++) {
            Cards.Local card = cards.get(rank);
            // A process that sees one core has probably been given one of its own.
            swamped.set(
                    rank,
                    card.cores() > 1
                            && ranksByKernel.getOrDefault(card.host().kernel(), 0) > MAX_RANKS_PER_CORE * card.cores());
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

    /** The ranks of a host that use {@code sm} are an island, and every other rank is one by itself. */
    public int islandOf(int rank) {
        return islands[rank];
    }

    /**
     * Whether so many ranks compete for a rank's cores that the work of all of them counts, and not the longest path.
     */
    public boolean isSwamped(int rank) {
        return swamped.get(rank);
    }

    private static int firstOf(Map<String, Integer> firsts, String name, int rank) {
        Integer first = firsts.putIfAbsent(name, rank);
        return first == null ? rank : first;
    }
}
