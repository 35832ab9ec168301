package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.comm.Edges;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The edges that lead to and from one rank of a distributed graph, as {@link GraphComm#getDistGraphNeighbors} returns
 * them.
 */
public final class DistGraphNeighbors {
    /** An edge travels as its source, its destination and its weight. */
    private static final int SOURCE = 0;

    private static final int DESTINATION = 1;
    private static final int WEIGHT = 2;
    private static final int EDGE_INTS = 3;

    private final int[] sources;
    private final int[] sourceWeights;
    private final int[] destinations;
    private final int[] destinationWeights;
    private final boolean weighted;

    DistGraphNeighbors(
            int ranks,
            int[] sources,
            int @Nullable [] sourceWeights,
            int[] destinations,
            int @Nullable [] destinationWeights) {
        this.sources = GraphComm.checkNodes(sources.clone(), ranks);
        this.destinations = GraphComm.checkNodes(destinations.clone(), ranks);
        this.sourceWeights = weightsOf(sources.length, sourceWeights);
        this.destinationWeights = weightsOf(destinations.length, destinationWeights);
        this.weighted = sourceWeights != null;
    }

    /** Picks this rank's edges out of those that all ranks name. Collective. */
    static DistGraphNeighbors gather(
            Communicator ranks, int[] sources, int[] degrees, int[] destinations, int @Nullable [] weights) {
        IntStream.Builder named = IntStream.builder();
        for (int i = 0, edge = 0; i < sources.length; i++) {
            for (int end = edge + MpiError.checkCount(degrees[i]); edge < end; edge++) {
                GraphComm.checkNodes(new int[] {sources[i], destinations[edge]}, ranks.size());
                named.add(sources[i]).add(destinations[edge]).add(weights == null ? 0 : weights[edge]);
            }
        }
        int[] all = concatenate(ranks, named.build().toArray());
        int rank = ranks.rank();
        return new DistGraphNeighbors(
                ranks.size(),
                select(all, SOURCE, DESTINATION, rank),
                weights == null ? null : select(all, WEIGHT, DESTINATION, rank),
                select(all, DESTINATION, SOURCE, rank),
                weights == null ? null : select(all, WEIGHT, SOURCE, rank));
    }

    /**
     * Counts the edges that lead to this rank.
     *
     * @return their number
     */
    public int getInDegree() {
        return sources.length;
    }

    /**
     * Counts the edges that lead from this rank.
     *
     * @return their number
     */
    public int getOutDegree() {
        return destinations.length;
    }

    /**
     * Tells whether the edges have weights.
     *
     * @return true if the graph was made with weights
     */
    public boolean isWeighted() {
        return weighted;
    }

    /**
     * Tells where an incoming edge starts.
     *
     * @param i the edge, from 0 to {@code getInDegree() - 1}
     * @return the rank at its start
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getSource(int i) {
        return sources[i];
    }

    /**
     * Returns the weight of an incoming edge.
     *
     * @param i the edge, from 0 to {@code getInDegree() - 1}
     * @return its weight, or 0 in a graph without weights
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getSourceWeight(int i) {
        return sourceWeights[i];
    }

    /**
     * Tells where an outgoing edge ends.
     *
     * @param i the edge, from 0 to {@code getOutDegree() - 1}
     * @return the rank at its end
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getDestination(int i) {
        return destinations[i];
    }

    /**
     * Returns the weight of an outgoing edge.
     *
     * @param i the edge, from 0 to {@code getOutDegree() - 1}
     * @return its weight, or 0 in a graph without weights
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getDestinationWeight(int i) {
        return destinationWeights[i];
    }

    Edges edges() {
        return Edges.between(sources, destinations);
    }

    /** Every rank's numbers, in the order of the ranks. */
    private static int[] concatenate(Communicator ranks, int[] own) {
        long[] counts = new long[ranks.size()];
        ranks.allGather(MpiBuffer.of(new long[] {own.length}), MpiBuffer.of(counts));
        long[] offsets = new long[counts.length];
        for (int rank = 1; rank < counts.length; rank++) {
            offsets[rank] = offsets[rank - 1] + counts[rank - 1];
        }
        int[] all = new int[Math.toIntExact(LongStream.of(counts).sum())];
        ranks.allGatherv(MpiBuffer.of(own), MpiBuffer.of(all).slices(offsets, counts));
        return all;
    }

    /** One field of each edge whose {@code end} is that rank. */
    private static int[] select(int[] edges, int field, int end, int rank) {
        return IntStream.iterate(0, at -> at < edges.length, at -> at + EDGE_INTS)
                .filter(at -> edges[at + end] == rank)
                .map(at -> edges[at + field])
                .toArray();
    }

    private static int[] weightsOf(int count, int @Nullable [] weights) {
        if (weights != null && weights.length < count) {
            throw ERR_ARG.error("there are " + weights.length + " weights for " + count + " edges; give one for each");
        }
        return weights == null ? new int[count] : Arrays.copyOf(weights, count);
    }
}
