package io.jmpi.runtime.rank;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where the job's ranks run, as all of them see it alike. A host or an island goes by the number of its first rank. */
public final class Placement {
    private final int[] hosts;
    private final int[] islands;

    Placement(List<Cards.Local> cards, int simulatedHosts) {
        hosts = new int[cards.size()];
        islands = new int[cards.size()];
        Map<String, Integer> hostsByName = new HashMap<>();
        Map<String, Integer> islandsByName = new HashMap<>();
        for (int rank = 0; rank < cards.size(); rank++) {
            Cards.Local card = cards.get(rank);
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

    private static int firstOf(Map<String, Integer> firsts, String name, int rank) {
        Integer first = firsts.putIfAbsent(name, rank);
        return first == null ? rank : first;
    }
}
