package io.jmpi.compat.comm;

import io.jmpi.CartesianCommunicator;
import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.compat.data.Blocks;
import io.jmpi.compat.data.Views;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The neighbour collectives of a topology.
 *
 * @param channel a communicator of the same ranks, which the program cannot receive from
 */
public record Neighborhood(Communicator channel, Edges edges) {
    /**
     * The ranks that one receives from and sends to, in the order of their blocks.
     *
     * @param opposed whether they come in pairs of directions, as in a grid. Both of a pair may be the same rank, whose
     *     blocks then cross over
     */
    public record Edges(List<Integer> sources, List<Integer> destinations, boolean opposed) {
        public static Edges between(int[] sources, int[] destinations) {
            return new Edges(
                    IntStream.of(sources).boxed().toList(),
                    IntStream.of(destinations).boxed().toList(),
                    false);
        }

        public static Edges around(CartesianCommunicator grid) {
            List<Integer> neighbors = IntStream.range(0, 2 * grid.dimensions().length)
                    .mapToObj(slot -> grid.neighbor(slot / 2, slot % 2 == 0 ? -1 : 1))
                    .toList();
            return new Edges(neighbors, neighbors, true);
        }
    }

    Neighborhood on(Communicator otherChannel) {
        return new Neighborhood(otherChannel, edges);
    }

    /** Messages never overtake each other, which keeps both repeated edges and consecutive calls apart. */
    public Pending exchange(Blocks in, Blocks out, Mode mode) {
        List<MpiBuffer> incoming = blocksFor(edges.sources, out);
        List<MpiBuffer> outgoing = blocksFor(edges.destinations, in).stream()
                .map(block -> Views.apartFromAll(block, incoming))
                .toList();
        List<Request> requests = new ArrayList<>();
        for (int slot = 0; slot < incoming.size(); slot++) {
            requests.add(channel.irecv(incoming.get(slot), edges.sources.get(slot), edges.opposed ? slot ^ 1 : 0));
        }
        for (int slot = 0; slot < outgoing.size(); slot++) {
            requests.add(channel.isend(outgoing.get(slot), edges.destinations.get(slot), edges.opposed ? slot : 0));
        }
        return mode.settle(Pending.of(requests));
    }

    private static List<MpiBuffer> blocksFor(List<Integer> ranks, Blocks blocks) {
        return IntStream.range(0, ranks.size())
                .mapToObj(slot -> ranks.get(slot) == Communicator.PROC_NULL ? Views.EMPTY : blocks.get(slot))
                .toList();
    }
}
