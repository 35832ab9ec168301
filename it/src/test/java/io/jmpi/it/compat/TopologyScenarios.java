package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import mpi.CartComm;
import mpi.DistGraphNeighbors;
import mpi.GraphComm;
import mpi.MPI;
import mpi.MPIException;

final class TopologyScenarios {
    private TopologyScenarios() {}

    static void blocksCrossOverWhereBothNeighboursAreOneRank() throws MPIException {
        CartComm made = WORLD.createCart(new int[] {2, 1}, new boolean[] {true, false}, true);
        assertThat(made.isNull()).isEqualTo(WORLD.getRank() == 2);
        if (!made.isNull()) {
            CartComm grid = made.iDup();
            int own = 10 * grid.getRank();
            int[] in = {-1, -1, -1, -1};
            grid.iNeighborAllToAll(new int[] {own, own + 1, own + 2, own + 3}, 1, MPI.INT, in, 1, MPI.INT)
                    .waitFor();
            assertThat(in).containsExactly(11 - own, 10 - own, -1, -1);
        }
    }

    static void aSubgridKeepsItsDimensions() throws MPIException {
        int rank = WORLD.getRank();
        CartComm grid = WORLD.createCart(new int[] {1, 3}, new boolean[] {false, true}, false);
        CartComm row = grid.sub(new boolean[] {false, true});
        assertThat(grid.getCoords(2)).containsExactly(0, 2);
        assertThat(row.shift(0, 1).getRankSource()).isEqualTo((rank + 2) % 3);
        assertThat(grid.sub(new boolean[] {true, false}).getSize()).isOne();
        assertThat(grid.sub(new boolean[] {false, false}).getTopo().getDimCount())
                .isZero();
        assertThat(grid.iDup().sub(new boolean[] {false, true, true}).getRank()).isEqualTo(rank);
        assertFails(MPI.ERR_ARG, "outside", () -> grid.getRank(new int[] {1, 0}));
        assertFails(MPI.ERR_DIMS, "[2, 0]", () -> CartComm.createDims(3, new int[] {2, 0}));
        assertFails(MPI.ERR_TOPOLOGY, "createCart", () -> WORLD.neighborAllGather(null, 0, MPI.INT, null, 0, MPI.INT));
    }

    static void aGraphGathersInTheOrderOfItsEdges() throws MPIException {
        GraphComm star = WORLD.createGraph(new int[] {2, 3, 4}, new int[] {2, 1, 0, 0}, false);
        int[] in = new int[star.getRank() == 0 ? 2 : 1];
        star.neighborAllGather(new int[] {star.getRank()}, 1, MPI.INT, in, 1, MPI.INT);
        assertThat(in)
                .isEqualTo(star.getRank() == 0 ? new int[] {2, 1} : new int[] {0})
                .isEqualTo(star.getNeighbors(star.getRank()));
        assertThat(star.dup().getTopology()).isEqualTo(MPI.GRAPH);
    }

    static void oneRankMayNameAllEdgesOfADistributedGraph() throws MPIException {
        int rank = WORLD.getRank();
        int[] sources = rank == 1 ? new int[] {0, 1, 2} : new int[0];
        GraphComm ring = WORLD.createDistGraph(
                sources, new int[] {1, 1, 1}, new int[] {1, 2, 0}, new int[] {5, 6, 7}, MPI.INFO_NULL, false);
        DistGraphNeighbors own = ring.getDistGraphNeighbors();
        int[] in = new int[2];
        ring.neighborAllToAllv(
                new int[] {rank}, new int[] {1}, new int[] {0}, MPI.INT, in, new int[] {1}, new int[] {1}, MPI.INT);
        assertThat(new int[] {own.getSource(0), in[1], own.getDestinationWeight(0)})
                .containsExactly((rank + 2) % 3, (rank + 2) % 3, 5 + rank);
    }
}
