package io.jmpi.it.random;

import java.util.stream.IntStream;

/**
 * A datatype. One element of it has {@code size} values, in runs of {@code run} values with {@code gap} unused cells
 * for each run. The shape says which constructor of datatypes describes it.
 */
record Layout(Shape shape, int size, int run, int gap) {
    static final Layout SINGLE = plain(1);

    enum Shape {
        /** The predefined type. */
        PLAIN,
        CONTIGUOUS,
        VECTOR,
        /** The gap comes before each run. */
        SUBARRAY,
        /** The runs lie in reverse order. */
        INDEXED,
        /** The first run lies last. */
        STRUCT
    }

    static Layout plain(int size) {
        return new Layout(Shape.PLAIN, size, size, 0);
    }

    int runs() {
        return size / run;
    }

    /** The distance between elements, in cells. */
    int extent() {
        return runs() * (run + gap);
    }

    /** The cell at which each run of the first element starts. */
    IntStream starts() {
        return IntStream.range(0, runs()).map(this::startOf);
    }

    /** The cells that hold some values in a row, if the first element starts at the cell {@code origin}. */
    int[] cells(int origin, int firstValue, int values) {
        int[] cells = new int[values];
        for (int i = 0; i < values; i++) {
            int value = firstValue + i;
            cells[i] = origin
                    + (run == size && gap == 0
                            ? value
                            : value / size * extent() + startOf(value % size / run) + value % run);
        }
        return cells;
    }

    /** How many elements of the datatype a call must name for {@code count} elements of this layout. */
    int scale(int count) {
        return shape == Shape.PLAIN ? count * size : count;
    }

    private int startOf(int index) {
        return switch (shape) {
            case PLAIN, CONTIGUOUS, VECTOR -> index * (run + gap);
            case SUBARRAY -> index * (run + gap) + gap;
            case INDEXED -> (runs() - 1 - index) * (run + gap);
            case STRUCT -> (index + runs() - 1) % runs() * (run + gap);
        };
    }
}
