package io.jmpi.it.random;

import java.util.SplittableRandom;

/**
 * Describes a buffer: {@code count} elements of a layout, between guard cells that no call may change. A cell is the
 * room for one value.
 *
 * @param id tells buffers apart
 * @param seed determines what the cells hold before a call
 * @param lead the number of guard cells in front, which also varies the alignment
 */
record BufferSpec(int id, int seed, Kind kind, Element element, Layout layout, int count, int lead) {
    private static final int TRAILING_GUARDS = 16;

    enum Kind {
        ARRAY,
        HEAP_BUFFER,
        DIRECT_BUFFER,
        CONFINED,
        SHARED,
        /** A segment of the global scope, as from {@code malloc}. */
        GLOBAL,
        MAPPED_FILE,
        ALLOCATED,
        REGISTERED,
        /** A simulated device's memory, or {@link #ALLOCATED} in a process without devices. */
        DEVICE
    }

    int values() {
        return count * layout.size();
    }

    int cellCount() {
        return lead + count * layout.extent() + TRAILING_GUARDS;
    }

    /** The indexes of the cells that hold the values, in the order in which those travel. */
    int[] cells() {
        return layout.cells(lead, 0, values());
    }

    /** What all cells hold as a pass starts. Two buffers with one seed are equal from their first element on. */
    long[] initial(int pass) {
        SplittableRandom random = new SplittableRandom(((long) seed << Byte.SIZE) + pass);
        long[] cells = new long[cellCount()];
        for (int i = lead; i < cells.length; i++) {
            cells[i] = element.random(random.nextLong());
        }
        for (int i = 0; i < lead; i++) {
            cells[i] = element.random(random.nextLong());
        }
        return cells;
    }

    BufferSpec in(Kind other) {
        return new BufferSpec(id, seed, other, element, layout, count, lead);
    }

    /** Another buffer with the same contents, in an array. */
    BufferSpec replacement() {
        return new BufferSpec(id + (1 << 20), seed, Kind.ARRAY, element, layout, count, lead);
    }

    BufferSpec withValuesOf(BufferSpec other) {
        return new BufferSpec(id, other.seed, kind, element, layout, count, lead);
    }
}
