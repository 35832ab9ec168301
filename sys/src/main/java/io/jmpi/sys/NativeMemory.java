package io.jmpi.sys;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Access to native memory by address, for memory that the caller keeps mapped. Going through one constant segment lets
 * the compiler fold every check, and lets layers pass frames as a {@code long} without allocating a view of them.
 */
public final class NativeMemory {
    private static final MemorySegment EVERYTHING = view(0, Long.MAX_VALUE);
    private static final VarHandle INT = JAVA_INT.varHandle().withInvokeExactBehavior();
    private static final VarHandle LONG = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private NativeMemory() {}

    /** An unchecked view, which must not outlive the memory. */
    public static MemorySegment view(long address, long length) {
        return Native.segmentAt(address, length);
    }

    /** A view that ends with {@code arena}, which then runs {@code cleanup}. */
    public static MemorySegment view(
            long address, long length, Arena arena, @Nullable Consumer<MemorySegment> cleanup) {
        return Native.segmentAt(address, length, arena, cleanup);
    }

    /** Reads a C string. A null pointer reads as the empty string. */
    public static String getString(long address) {
        return address == 0 ? "" : EVERYTHING.getString(address);
    }

    public static byte getByte(long address) {
        return EVERYTHING.get(JAVA_BYTE, address);
    }

    public static void putByte(long address, byte value) {
        EVERYTHING.set(JAVA_BYTE, address, value);
    }

    public static short getShort(long address) {
        return EVERYTHING.get(JAVA_SHORT_UNALIGNED, address);
    }

    public static void putShort(long address, short value) {
        EVERYTHING.set(JAVA_SHORT_UNALIGNED, address, value);
    }

    @DontInline
    public static int getInt(long address) {
        return EVERYTHING.get(JAVA_INT_UNALIGNED, address);
    }

    @DontInline
    public static void putInt(long address, int value) {
        EVERYTHING.set(JAVA_INT_UNALIGNED, address, value);
    }

    @DontInline
    public static long getLong(long address) {
        return EVERYTHING.get(JAVA_LONG_UNALIGNED, address);
    }

    @DontInline
    public static void putLong(long address, long value) {
        EVERYTHING.set(JAVA_LONG_UNALIGNED, address, value);
    }

    public static int getIntAcquire(long address) {
        return (int) INT.getAcquire(EVERYTHING, address);
    }

    public static boolean compareAndSetInt(long address, int expected, int value) {
        return (boolean) INT.compareAndSet(EVERYTHING, address, expected, value);
    }

    public static int getAndAddInt(long address, int delta) {
        return (int) INT.getAndAdd(EVERYTHING, address, delta);
    }

    public static long getLongAcquire(long address) {
        return (long) LONG.getAcquire(EVERYTHING, address);
    }

    public static long getLongVolatile(long address) {
        return (long) LONG.getVolatile(EVERYTHING, address);
    }

    public static void putLongRelease(long address, long value) {
        LONG.setRelease(EVERYTHING, address, value);
    }

    public static boolean compareAndSetLong(long address, long expected, long value) {
        return (boolean) LONG.compareAndSet(EVERYTHING, address, expected, value);
    }

    public static long getAndAddLong(long address, long delta) {
        return (long) LONG.getAndAdd(EVERYTHING, address, delta);
    }

    @DontInline
    public static void copy(long from, long to, long length) {
        if (length == Long.BYTES) {
            EVERYTHING.set(JAVA_LONG_UNALIGNED, to, EVERYTHING.get(JAVA_LONG_UNALIGNED, from));
        } else if (isTwoWords(length)) {
            putLong(to, getLong(from));
            putLong(to + length - Long.BYTES, getLong(from + length - Long.BYTES));
        } else {
            MemorySegment.copy(EVERYTHING, from, EVERYTHING, to, length);
        }
    }

    /** Copies out of a segment, with that segment's own checks. */
    @DontInline
    public static void copy(MemorySegment from, long offset, long to, long length) {
        if (isTwoWords(length)) {
            putLong(to, from.get(JAVA_LONG_UNALIGNED, offset));
            putLong(to + length - Long.BYTES, from.get(JAVA_LONG_UNALIGNED, offset + length - Long.BYTES));
        } else {
            MemorySegment.copy(from, offset, EVERYTHING, to, length);
        }
    }

    /** Copies into a segment, with that segment's own checks. */
    @DontInline
    public static void copy(long from, MemorySegment to, long offset, long length) {
        if (isTwoWords(length)) {
            to.set(JAVA_LONG_UNALIGNED, offset, getLong(from));
            to.set(JAVA_LONG_UNALIGNED, offset + length - Long.BYTES, getLong(from + length - Long.BYTES));
        } else {
            MemorySegment.copy(EVERYTHING, from, to, offset, length);
        }
    }

    /** Whether two words, which may overlap, cover the bytes. Moving those is quicker than calling the JVM's copy. */
    private static boolean isTwoWords(long length) {
        return length >= Long.BYTES && length <= 2 * Long.BYTES;
    }
}
