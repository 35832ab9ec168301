package io.jmpi.it.random;

import java.lang.foreign.MemorySegment;

/** How a reduction or an update of a window combines two values. */
enum Operator {
    SUM,
    PROD,
    MIN,
    MAX,
    BAND,
    BOR,
    BXOR,
    /** For windows only. */
    REPLACE,
    /** For windows only. */
    NO_OP,
    /** A function of the program's that adds. */
    USER_SUM,
    /** A function of the program's whose result depends on the order of the ranks. */
    USER_ORDERED;

    /** What a function of the program's throws when that fault is injected. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    boolean isUsers() {
        return this == USER_SUM || this == USER_ORDERED;
    }

    boolean accepts(Element element) {
        return switch (this) {
            case SUM, USER_SUM, REPLACE, NO_OP -> true;
            // Bytes are signed in io.jmpi, and unsigned in the package mpi.
            case MIN, MAX -> element != Element.BYTE;
            case PROD, BAND, BOR, BXOR, USER_ORDERED -> element.isInteger();
        };
    }

    long apply(Element element, long left, long right) {
        return element.wrap(
                switch (this) {
                    case SUM, USER_SUM -> left + right;
                    case PROD -> left * right;
                    case MIN -> Math.min(left, right);
                    case MAX -> Math.max(left, right);
                    case BAND -> left & right;
                    case BOR -> left | right;
                    case BXOR -> left ^ right;
                    case REPLACE -> right;
                    case NO_OP -> left;
                    case USER_ORDERED -> compose(left, right);
                });
    }

    /** The body of a function of the program's, for {@code count} elements of the datatype of {@code like}. */
    void combine(BufferSpec like, MemorySegment left, MemorySegment right, long count, boolean throwing) {
        if (throwing) {
            throw new Failure();
        }
        Layout layout = like.layout();
        Element element = like.element();
        long values = layout.shape() == Layout.Shape.PLAIN ? count : count * layout.size();
        long[] lefts = element.read(left);
        long[] rights = element.read(right);
        for (int cell : layout.cells(0, 0, (int) values)) {
            rights[cell] = apply(element, lefts[cell], rights[cell]);
        }
        element.write(rights, right);
    }

    /** Reads the low byte of each value as the map {@code x -> a * x + b} modulo 16, and composes the two maps. */
    private static long compose(long left, long right) {
        long leftFactor = left >> 4 | 1;
        long rightFactor = right >> 4 | 1;
        return (leftFactor * rightFactor & 15) << 4 | (left * rightFactor + right & 15);
    }
}
