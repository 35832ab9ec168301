package io.jmpi;

import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import java.lang.foreign.MemorySegment;

/** Refuses to view memory as a type that it cannot be meant as. */
final class TypeChecks {
    private TypeChecks() {}

    static void checkSegment(MemorySegment segment, Datatype datatype) {
        if (!segment.isNative()) {
            checkWidths(segment.heapBase().map(TypeChecks::elementBytes).orElse(1), "this array", datatype);
        } else if (segment.address() == 0 && segment.byteSize() > 0) {
            throw new IllegalArgumentException("the segment is at address 0; check the allocation that it came from");
        }
    }

    static void checkWidths(int width, String what, Datatype other) {
        if (width != other.primitive.partBytes && width != 1 && other.primitive != Primitive.BYTE) {
            throw new IllegalArgumentException("cannot view the " + width + "-byte elements of " + what + " as " + other
                    + ", whose size is " + other.primitive.partBytes + "; convert the values, or go through as(BYTE)");
        }
    }

    static long countIn(long bytes, Datatype datatype) {
        if (bytes % datatype.byteSize() != 0) {
            throw new IllegalArgumentException(bytes + " bytes are not a whole number of " + datatype
                    + "; give a multiple of " + datatype.byteSize());
        }
        return bytes / datatype.byteSize();
    }

    static TypeMap elementsOf(Datatype type, long count) {
        try {
            if (count >= 0) {
                return type.map.times(count);
            }
            throw new IndexOutOfBoundsException("a count of " + count + " is negative; give 0 or more");
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    count + " " + type + " would span more than 2^63 bytes; give a smaller count", e);
        }
    }

    private static int elementBytes(Object array) {
        return switch (array) {
            case long[] _, double[] _ -> Long.BYTES;
            case int[] _, float[] _ -> Integer.BYTES;
            case short[] _, char[] _ -> Short.BYTES;
            default -> 1;
        };
    }
}
