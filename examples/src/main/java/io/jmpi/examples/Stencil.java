package io.jmpi.examples;

import io.jmpi.CartesianCommunicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Spreads heat over a plate by Jacobi's method. Each rank of a 2-D grid has a tile, and swaps its edges with its
 * neighbors' at every step. Rank 0 then collects the tiles, and compares them with the same steps done alone.
 */
public final class Stencil {
    private static final int TILE = 32;
    private static final int STEPS = 200;

    private Stencil() {}

    /** A rectangle of the plate, inside a halo of one cell. Beyond the plate's edge the halo stays cold. */
    private static final class Tile {
        final int rows;
        final int columns;
        final int pitch;
        final double[] cells;
        private final double[] next;

        Tile(int rows, int columns, int top, int left) {
            this.rows = rows;
            this.columns = columns;
            this.pitch = columns + 2;
            this.cells = new double[(rows + 2) * pitch];
            for (int row = 0; row < rows; row++) {
                for (int column = 0; column < columns; column++) {
                    cells[(row + 1) * pitch + column + 1] = ((top + row) * 7 + (left + column) * 13) % 100;
                }
            }
            this.next = cells.clone();
        }

        void step() {
            for (int row = 1; row <= rows; row++) {
                for (int at = row * pitch + 1; at <= row * pitch + columns; at++) {
                    next[at] = (cells[at - pitch] + cells[at + pitch] + cells[at - 1] + cells[at + 1]) / 4;
                }
            }
            System.arraycopy(next, 0, cells, 0, cells.length);
        }

        /** Views a box of cells, counting the halo as row and column 0. */
        MpiBuffer box(int top, int left, int height, int width) {
            return MpiBuffer.of(cells)
                    .as(Datatype.subarray(
                            new long[] {rows + 2, pitch},
                            new long[] {height, width},
                            new long[] {top, left},
                            Datatype.DOUBLE));
        }
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init();
                CartesianCommunicator grid = mpi.world().cartesian(new int[2], new boolean[2])) {
            int[] place = grid.coordinates();
            Tile tile = new Tile(TILE, TILE, place[0] * TILE, place[1] * TILE);
            List<PersistentRequest> exchange = haloExchange(grid, tile);
            for (int step = 0; step < STEPS; step++) {
                PersistentRequest.startAll(exchange);
                Request.awaitAll(exchange);
                tile.step();
            }
            check(grid, tile);
        }
    }

    private static List<PersistentRequest> haloExchange(CartesianCommunicator grid, Tile tile) {
        int up = grid.neighbor(0, -1);
        int down = grid.neighbor(0, 1);
        int left = grid.neighbor(1, -1);
        int right = grid.neighbor(1, 1);
        return List.of(
                grid.recvInit(tile.box(0, 1, 1, TILE), up, 0),
                grid.recvInit(tile.box(TILE + 1, 1, 1, TILE), down, 0),
                grid.recvInit(tile.box(1, 0, TILE, 1), left, 0),
                grid.recvInit(tile.box(1, TILE + 1, TILE, 1), right, 0),
                grid.sendInit(tile.box(1, 1, 1, TILE), up, 0),
                grid.sendInit(tile.box(TILE, 1, 1, TILE), down, 0),
                grid.sendInit(tile.box(1, 1, TILE, 1), left, 0),
                grid.sendInit(tile.box(1, TILE, TILE, 1), right, 0));
    }

    private static void check(CartesianCommunicator grid, Tile tile) {
        int[] dimensions = grid.dimensions();
        Tile plate = new Tile(dimensions[0] * TILE, dimensions[1] * TILE, 0, 0);
        List<MpiBuffer> places = IntStream.range(0, grid.size())
                .mapToObj(grid::coordinates)
                .map(place -> plate.box(1 + place[0] * TILE, 1 + place[1] * TILE, TILE, TILE))
                .toList();
        grid.gatherv(tile.box(1, 1, TILE, TILE), places, 0);
        if (grid.rank() == 0) {
            Tile alone = new Tile(plate.rows, plate.columns, 0, 0);
            for (int step = 0; step < STEPS; step++) {
                alone.step();
            }
            if (!Arrays.equals(plate.cells, alone.cells)) {
                throw new IllegalStateException(
                        "the plates differ at cell " + Arrays.mismatch(plate.cells, alone.cells));
            }
            System.out.println(
                    "A grid of " + dimensions[0] + " by " + dimensions[1] + " got the same plate as one rank");
        }
    }
}
