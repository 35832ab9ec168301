package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_TRUNCATE;

import io.jmpi.CartesianCommunicator;
import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The neighbour collectives of a topology. As with any collectives, one thread at a time may call them. */
public final class Neighborhood {
    /** A communicator of the same ranks, which the program cannot receive from. */
    final Communicator channel;

    final Edges edges;
    private long calls;
    private long digest;

    Neighborhood(Communicator channel, Edges edges) {
        this.channel = channel;
        this.edges = edges;
    }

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

    /** Starts to find out whether all ranks have made the same calls. A rank that only sends cannot tell otherwise. */
    Pending compareCalls() {
        return CallCheck.start(channel, calls + " neighbour collectives on a communicator", digest);
    }

    /** Messages never overtake each other, which keeps both repeated edges and consecutive calls apart. */
    public Pending exchange(String call, BlockedBuffer in, BlockedBuffer out, Mode mode) {
        if (mode == Mode.BLOCKING) {
            MpiError.checkNotInterrupted(call);
        }
        List<MpiBuffer> incoming = blocksFor(edges.sources, out);
        List<MpiBuffer> outgoing = blocksFor(edges.destinations, in).stream()
                .map(block -> BufferViewCache.apartFromAll(block, incoming))
                .toList();
        List<Request> requests = new ArrayList<>();
        calls++;
        digest = CallCheck.digest(digest, call);
        try {
            for (int slot = 0; slot < incoming.size(); slot++) {
                requests.add(channel.irecv(incoming.get(slot), edges.sources.get(slot), edges.opposed ? slot ^ 1 : 0));
            }
            for (int slot = 0; slot < outgoing.size(); slot++) {
                requests.add(channel.isend(outgoing.get(slot), edges.destinations.get(slot), edges.opposed ? slot : 0));
            }
            return mode.awaitIfBlocking(
                    new Pending(requests, () -> checkLengths(requests, incoming), () -> abandon(requests)));
        } catch (RuntimeException e) {
            abandon(requests);
            throw e;
        }
    }

    /**
     * Ends a call that has failed, so that nothing touches its buffers again. If part of it is withdrawn, the blocks of
     * later calls would match the wrong receives, and so those calls fail at all ranks.
     */
    private void abandon(List<Request> requests) {
        boolean complete = requests.size() == edges.sources.size() + edges.destinations.size()
                && requests.stream().allMatch(RuntimeAccess::isDone);
        try {
            if (!complete && !requests.isEmpty() && !channel.isRevoked()) {
                channel.revoke();
            }
        } catch (IllegalStateException freedMeanwhile) {
            // No later call can follow on a communicator that has been freed.
        } finally {
            requests.forEach(RuntimeAccess::cancelAndWait);
        }
    }

    private void checkLengths(List<Request> requests, List<MpiBuffer> incoming) {
        for (int slot = 0; slot < incoming.size(); slot++) {
            long sent = requests.get(slot).await().byteSize();
            if (sent != incoming.get(slot).byteSize()) {
                throw ERR_TRUNCATE.error(
                        "neighbour " + edges.sources.get(slot) + " sent " + sent + " bytes, but this rank expected "
                                + incoming.get(slot).byteSize() + "; give both ends of an edge the same length");
            }
        }
    }

    private static List<MpiBuffer> blocksFor(List<Integer> ranks, BlockedBuffer blocks) {
        return IntStream.range(0, ranks.size())
                .mapToObj(slot -> ranks.get(slot) == Communicator.PROC_NULL ? BufferViewCache.EMPTY : blocks.get(slot))
                .toList();
    }
}
