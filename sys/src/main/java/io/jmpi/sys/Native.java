package io.jmpi.sys;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Calls C functions and reaches C memory, with pointers as {@code long}.
 *
 * <p>Each signature costs milliseconds to link, so one serves all: eight words in, one word out. On 64-bit Linux every
 * integer or pointer argument takes one register or stack word, and a function ignores the words that it does not
 * declare. Variadic functions and floating-point arguments do not fit.
 */
@SuppressWarnings("restricted")
public final class Native {
    /** The whole address space. Reading through it needs no segment per pointer. */
    public static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final int WORDS = 8;

    /** Not critical: such calls are no faster, and would stall the collector while libfabric copies. */
    private static final MethodHandle DOWNCALL = link(WORDS);

    private Native() {}

    private static MethodHandle link(int words) {
        MemoryLayout[] arguments = new MemoryLayout[words];
        Arrays.fill(arguments, JAVA_LONG);
        return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, arguments));
    }

    /** Calls a function that returns a whole word. Allocates nothing. */
    public static long invoke(MemorySegment function, long a, long b, long c, long d, long e, long f, long g, long h) {
        try {
            return (long) DOWNCALL.invokeExact(function, a, b, c, d, e, f, g, h);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError(checked);
        }
    }

    /** For the one function that takes nine words. */
    public static long invoke(
            MemorySegment function, long a, long b, long c, long d, long e, long f, long g, long h, long ninth) {
        try {
            return (long) Wide.DOWNCALL.invokeExact(function, a, b, c, d, e, f, g, h, ninth);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError(checked);
        }
    }

    /** Calls a function that returns a pointer, a size or nothing, away from the data path. */
    public static long call(MemorySegment function, long... arguments) {
        long[] w = Arrays.copyOf(arguments, WORDS);
        return invoke(function, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
    }

    /** Calls a function that returns an {@code int}, which leaves the upper half of the word undefined. */
    public static int callInt(MemorySegment function, long... arguments) {
        return (int) call(function, arguments);
    }

    /** Reads a C string; a null pointer reads as the empty string. */
    public static String string(long pointer) {
        return pointer == 0 ? "" : MEMORY.getString(pointer);
    }

    /** Linked at the first use. */
    private static final class Wide {
        static final MethodHandle DOWNCALL = link(WORDS + 1);

        private Wide() {}
    }
}
