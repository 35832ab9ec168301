package io.jmpi.ofi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/**
 * A member of a C struct, four or eight bytes wide. It is a record so that the JIT folds a constant one into a plain
 * load or store.
 *
 * @param type the struct, as C spells it
 */
record Field(String type, String member, int offset, int size) {
    long get(long struct) {
        return size == Long.BYTES
                ? Native.MEMORY.get(JAVA_LONG, struct + offset)
                : Native.MEMORY.get(JAVA_INT, struct + offset);
    }

    void set(long struct, long value) {
        if (size == Long.BYTES) {
            Native.MEMORY.set(JAVA_LONG, struct + offset, value);
        } else {
            Native.MEMORY.set(JAVA_INT, struct + offset, (int) value);
        }
    }

    String string(long struct) {
        return Native.string(get(struct));
    }

    /** Reads this slot of a table of operations. */
    MemorySegment function(long table) {
        return MemorySegment.ofAddress(get(table));
    }
}
