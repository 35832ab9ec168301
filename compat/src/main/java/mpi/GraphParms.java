package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;

import java.util.Arrays;

/**
 * A whole graph, as {@link GraphComm#getDims} returns it. The edges of all nodes form one list, and an index says where
 * each node's edges end.
 */
public final class GraphParms {
    private final int[] index;
    private final int[] edges;

    private GraphParms(int[] index, int[] edges) {
        this.index = index;
        this.edges = edges;
    }

    static GraphParms of(int[] index, int[] edges, int ranks) {
        if (index.length > ranks) {
            throw ERR_ARG.error(
                    "a graph of " + index.length + " nodes needs more than the " + ranks + " ranks that there are");
        }
        int count = 0;
        for (int end : index) {
            if (end < count || end > edges.length) {
                throw ERR_ARG.error(Arrays.toString(index) + " is no index of " + edges.length
                        + " edges; give the running total of the degrees");
            }
            count = end;
        }
        return new GraphParms(index.clone(), GraphComm.checkNodes(Arrays.copyOf(edges, count), index.length));
    }

    /**
     * Counts the nodes.
     *
     * @return their number
     */
    public int getIndexCount() {
        return index.length;
    }

    /**
     * Tells where a node's edges end in the list.
     *
     * @param i the node, from 0 to {@code getIndexCount() - 1}
     * @return the number of edges of that node and all earlier ones
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getIndex(int i) {
        return index[i];
    }

    /**
     * Counts the edges of all nodes.
     *
     * @return their number
     */
    public int getEdgeCount() {
        return edges.length;
    }

    /**
     * Returns one entry of the list of edges.
     *
     * @param i its position, from 0 to {@code getEdgeCount() - 1}
     * @return the node that the edge leads to
     * @throws IndexOutOfBoundsException if {@code i} is out of range
     */
    public int getEdge(int i) {
        return edges[i];
    }

    int[] neighborsOf(int node) {
        return Arrays.copyOfRange(edges, node == 0 ? 0 : index[node - 1], index[node]);
    }
}
