package io.jmpi.ofi.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.jmpi.sys.Native;
import java.lang.foreign.MemorySegment;

/**
 * A member of a C struct, read as unsigned if it is narrower than four bytes, and then never written. It is a record so
 * that the JIT folds a constant one into a plain load or store.
 *
 * @param type the struct, as C spells it
 */
public record Field(String type, String member, int offset, int size) {
    public long get(long struct) {
        return switch (size) {
            case Long.BYTES -> Native.MEMORY.get(JAVA_LONG, struct + offset);
            case Integer.BYTES -> Native.MEMORY.get(JAVA_INT, struct + offset);
            case Short.BYTES -> Short.toUnsignedLong(Native.MEMORY.get(JAVA_SHORT, struct + offset));
            default -> Byte.toUnsignedLong(Native.MEMORY.get(JAVA_BYTE, struct + offset));
        };
    }

    public void set(long struct, long value) {
        if (size == Long.BYTES) {
            Native.MEMORY.set(JAVA_LONG, struct + offset, value);
        } else {
            Native.MEMORY.set(JAVA_INT, struct + offset, (int) value);
        }
    }

    public String string(long struct) {
        return Native.string(get(struct));
    }

    /** Reads this slot of a table of operations. */
    public MemorySegment function(long table) {
        return MemorySegment.ofAddress(get(table));
    }
}
