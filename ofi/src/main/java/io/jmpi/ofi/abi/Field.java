package io.jmpi.ofi.abi;

import io.jmpi.sys.NativeMemory;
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
            case Long.BYTES -> NativeMemory.getLong(struct + offset);
            case Integer.BYTES -> NativeMemory.getInt(struct + offset);
            case Short.BYTES -> Short.toUnsignedLong(NativeMemory.getShort(struct + offset));
            default -> Byte.toUnsignedLong(NativeMemory.getByte(struct + offset));
        };
    }

    public void set(long struct, long value) {
        if (size == Long.BYTES) {
            NativeMemory.putLong(struct + offset, value);
        } else {
            NativeMemory.putInt(struct + offset, (int) value);
        }
    }

    public String string(long struct) {
        return NativeMemory.getString(get(struct));
    }

    /** Reads this slot of a table of operations. */
    public MemorySegment function(long table) {
        return MemorySegment.ofAddress(get(table));
    }
}
