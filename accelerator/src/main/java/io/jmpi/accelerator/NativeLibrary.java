package io.jmpi.accelerator;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.sys.CallArgs;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A driver's shared library, which is never unloaded. All of its functions that are used here take words alone, so one
 * signature serves them all: a function ignores the words that it does not declare.
 */
@SuppressWarnings("restricted")
public final class NativeLibrary {
    private static final int WORDS = 8;

    private final String name;
    private final SymbolLookup symbols;
    private final Map<String, MemorySegment> functions = new ConcurrentHashMap<>();

    private NativeLibrary(String name, SymbolLookup symbols) {
        this.name = name;
        this.symbols = symbols;
    }

    /** Loads the first of these that the dynamic linker finds, or returns null. */
    public static @Nullable NativeLibrary find(List<String> names) {
        for (String name : names) {
            try {
                return new NativeLibrary(name, SymbolLookup.libraryLookup(name, Arena.global()));
            } catch (IllegalArgumentException absent) {
                // The next name may be there.
            }
        }
        return null;
    }

    public static NativeLibrary libc() {
        return new NativeLibrary("the C library", Linker.nativeLinker().defaultLookup());
    }

    /** Reads a C string that the library owns. */
    public static String string(long pointer) {
        return MemorySegment.ofAddress(pointer).reinterpret(Long.MAX_VALUE).getString(0);
    }

    public String name() {
        return name;
    }

    public boolean has(String function) {
        return functions.containsKey(function) || symbols.find(function).isPresent();
    }

    /** Whether a look-up in either library finds the very same function. */
    public boolean sharesFunction(String function, NativeLibrary other) {
        return has(function) && other.has(function) && bind(function).equals(other.bind(function));
    }

    /** Whether the function is in the file that this library is named after, and not in one that it depends on. */
    boolean defines(String function) {
        try (CallArgs info = new CallArgs()) {
            return has(function)
                    && libc().call("dladdr", bind(function).address(), info.address(0)) != 0
                    && string(/* dli_fname */ info.get(0)).equals(name);
        }
    }

    /** Calls a function that returns an {@code int}, as a driver's status is. */
    public int call(String function, long... arguments) {
        return (int) callForWord(function, arguments);
    }

    /** Finds a function. Once it has been found, calling it takes no lock. */
    public MemorySegment bind(String function) {
        MemorySegment target = functions.get(function);
        if (target == null) {
            target = symbols.find(function)
                    .orElseThrow(() -> new AcceleratorException(name + " has no " + function + ". Update the driver"));
            functions.put(function, target);
        }
        return target;
    }

    public long callForWord(String function, long... arguments) {
        MemorySegment target = bind(function);
        long[] w = Arrays.copyOf(arguments, WORDS);
        try {
            return (long) Downcall.HANDLE.invokeExact(target, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError(checked);
        }
    }

    /** Linking takes milliseconds, which a host without drivers is spared. */
    private static final class Downcall {
        static final MethodHandle HANDLE = Linker.nativeLinker()
                .downcallHandle(FunctionDescriptor.of(
                        JAVA_LONG, Collections.nCopies(WORDS, JAVA_LONG).toArray(new MemoryLayout[0])));

        private Downcall() {}
    }
}
