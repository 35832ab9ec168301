package io.jmpi.runtime.coll;

import io.jmpi.runtime.reduce.Element;
import io.jmpi.runtime.reduce.Operator;

/**
 * What all ranks must agree on in a collective, packed into the note that each of its messages carries anyway.
 *
 * <pre>
 * | kind:4 | element:4 | root or operator:20 | count:36 |
 * </pre>
 */
@SuppressWarnings("EnumOrdinal") // all ranks run the same version
final class Signature {
    private static final int COUNT_BITS = 36;
    private static final int DETAIL_BITS = 20;
    private static final int ELEMENT_BITS = 4;

    private static final long BARRIER = 1;
    private static final long BROADCAST = 2;
    private static final long ALL_REDUCE = 3;
    private static final long WINDOW = 4;

    private Signature() {}

    static long barrier() {
        return pack(BARRIER, 0, 0, 0);
    }

    /** By bytes, since a broadcast does not look at its elements. */
    static long broadcast(long bytes, int root) {
        return pack(BROADCAST, 0, root, bytes);
    }

    static long allReduce(long count, Element element, Operator operator) {
        return pack(ALL_REDUCE, element.ordinal(), operator.ordinal(), count);
    }

    static long window(WindowCall call, long window) {
        return pack(WINDOW, 0, call.ordinal(), window);
    }

    static String describe(long signature) {
        long count = low(signature, COUNT_BITS);
        int detail = (int) low(signature >>> COUNT_BITS, DETAIL_BITS);
        int element = (int) low(signature >>> (COUNT_BITS + DETAIL_BITS), ELEMENT_BITS);
        long kind = signature >>> (COUNT_BITS + DETAIL_BITS + ELEMENT_BITS);
        if (kind == BARRIER) {
            return "barrier";
        }
        if (kind == BROADCAST) {
            return "broadcast of " + count + " bytes from root " + detail;
        }
        if (kind == ALL_REDUCE && element < Element.values().length && detail < Operator.values().length) {
            return "allReduce of " + count + " " + Element.values()[element] + " with " + Operator.values()[detail];
        }
        if (kind == WINDOW && detail < WindowCall.values().length) {
            return WindowCall.values()[detail].describe(count);
        }
        return "an unknown collective";
    }

    private static long pack(long kind, int element, int detail, long count) {
        long head = (kind << ELEMENT_BITS | element) << DETAIL_BITS | low(detail, DETAIL_BITS);
        return head << COUNT_BITS | low(count, COUNT_BITS);
    }

    private static long low(long value, int bits) {
        return value & ((1L << bits) - 1);
    }
}
