package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;

import java.util.Arrays;

/** A whole graph: the edges of one node after another, and for each node the index at which its edges end. */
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

    public int getIndexCount() {
        return index.length;
    }

    public int getIndex(int i) {
        return index[i];
    }

    public int getEdgeCount() {
        return edges.length;
    }

    public int getEdge(int i) {
        return edges[i];
    }

    int[] neighborsOf(int node) {
        return Arrays.copyOfRange(edges, node == 0 ? 0 : index[node - 1], index[node]);
    }
}
