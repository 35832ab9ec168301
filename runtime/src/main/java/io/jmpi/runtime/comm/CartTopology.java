package io.jmpi.runtime.comm;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The arithmetic of a Cartesian topology, whose last dimension varies fastest. Immutable. */
public final class CartTopology {
    private final int[] dimensions;
    private final boolean[] periodic;

    public CartTopology(int[] dimensions, boolean[] periodic) {
        this.dimensions = dimensions;
        this.periodic = periodic.clone();
        checkLength(periodic.length, "flags");
    }

    /**
     * Of the ways to fill in the zeros, takes the one whose largest factor is least, then its second largest, and so
     * on.
     */
    public static int[] balance(int size, int[] dimensions) {
        int[] filled = dimensions.clone();
        int rest = size;
        for (int length : filled) {
            rest = length < 0 || (length > 0 && rest % length != 0) ? 0 : rest / Math.max(1, length);
        }
        int free = (int) IntStream.of(filled).filter(length -> length == 0).count();
        ArrayDeque<Integer> factors = new ArrayDeque<>();
        if (rest < 1 || !factorise(rest, free, rest, factors)) {
            throw new IllegalArgumentException("a grid of " + Arrays.toString(dimensions) + " cannot hold exactly "
                    + size + " ranks; give dimensions whose product is that, or 0 for some");
        }
        Arrays.setAll(filled, d -> filled[d] == 0 ? factors.pop() : filled[d]);
        return filled;
    }

    public int[] dimensions() {
        return dimensions.clone();
    }

    public boolean isPeriodic(int dimension) {
        return periodic[checked(dimension)];
    }

    @Override
    public String toString() {
        return "a grid of " + Arrays.toString(dimensions) + ", periodic " + Arrays.toString(periodic);
    }

    public int[] coordinatesOf(int rank) {
        int[] coordinates = new int[dimensions.length];
        for (int d = dimensions.length - 1, rest = rank; d >= 0; rest /= dimensions[d], d--) {
            coordinates[d] = rest % dimensions[d];
        }
        return coordinates;
    }

    public int rankAt(int[] coordinates) {
        checkLength(coordinates.length, "coordinates");
        int rank = 0;
        for (int d = 0; d < dimensions.length; d++) {
            int coordinate = Math.floorMod(coordinates[d], dimensions[d]);
            if (coordinate != coordinates[d] && !periodic[d]) {
                return RankMap.PROC_NULL;
            }
            rank = rank * dimensions[d] + coordinate;
        }
        return rank;
    }

    public int neighborOf(int rank, int dimension, int distance) {
        int[] coordinates = coordinatesOf(rank);
        long moved = (long) coordinates[checked(dimension)] + distance;
        coordinates[dimension] = periodic[dimension]
                ? Math.floorMod(moved, dimensions[dimension])
                : Math.clamp(moved, -1, dimensions[dimension]);
        return rankAt(coordinates);
    }

    public CartTopology keeping(boolean[] kept) {
        checkLength(kept.length, "flags");
        int[] indexes = IntStream.range(0, kept.length).filter(d -> kept[d]).toArray();
        boolean[] wraps = new boolean[indexes.length];
        for (int i = 0; i < indexes.length; i++) {
            wraps[i] = periodic[indexes[i]];
        }
        return new CartTopology(IntStream.of(indexes).map(d -> dimensions[d]).toArray(), wraps);
    }

    /** The first rank of the subgrid that holds this one. */
    public int cornerOf(int rank, boolean[] kept) {
        int[] coordinates = coordinatesOf(rank);
        Arrays.setAll(coordinates, d -> kept[d] ? 0 : coordinates[d]);
        return rankAt(coordinates);
    }

    /**
     * Splits {@code product} into {@code count} factors of at most {@code limit}, and pushes them with the largest on
     * top. Returns false if that is impossible.
     */
    private static boolean factorise(int product, int count, int limit, ArrayDeque<Integer> factors) {
        for (int factor = 1; count > 0 && factor <= Math.min(limit, product); factor++) {
            if (product % factor == 0
                    && Math.pow(factor, count) >= product
                    && factorise(product / factor, count - 1, factor, factors)) {
                factors.push(factor);
                return true;
            }
        }
        return count == 0 && product == 1;
    }

    private int checked(int dimension) {
        if (dimension < 0 || dimension >= dimensions.length) {
            throw new IllegalArgumentException("a grid of " + Arrays.toString(dimensions) + " has no dimension "
                    + dimension + "; count them from 0");
        }
        return dimension;
    }

    private void checkLength(int length, String what) {
        if (length != dimensions.length) {
            throw new IllegalArgumentException("there are " + length + " " + what + " for a grid of "
                    + Arrays.toString(dimensions) + "; give one for each dimension");
        }
    }
}
