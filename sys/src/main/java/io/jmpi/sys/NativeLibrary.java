package io.jmpi.sys;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A shared library, whose functions are called by name. They must fit the signature of {@link Native}. Thread-safe. */
public final class NativeLibrary {
    public static final NativeLibrary LIBC =
            new NativeLibrary("the C library", Native.libc(), Arena.global(), SystemException::new);

    private static final int RTLD_LAZY = 0x1;
    private static final int RTLD_GLOBAL = 0x100;

    private final String name;
    private final SymbolLookup symbols;
    private final Arena lifetime;
    private final Function<String, RuntimeException> missing;
    private final Map<String, MemorySegment> functions = new ConcurrentHashMap<>();

    private NativeLibrary(
            String name, SymbolLookup symbols, Arena lifetime, Function<String, RuntimeException> missing) {
        this.name = name;
        this.symbols = symbols;
        this.lifetime = lifetime;
        this.missing = missing;
    }

    /**
     * Loads for good the first of these libraries that the dynamic linker finds, or returns null. This links no call,
     * so it is cheap enough for a rank's start.
     *
     * @param missing makes the exception for a missing function, from a text such as "libz.so has no deflate"
     */
    public static @Nullable NativeLibrary find(List<String> names, Function<String, RuntimeException> missing) {
        assert NonBlocking.mayBlock("loading a library");
        for (String name : names) {
            try {
                return new NativeLibrary(name, Native.load(name, Arena.global()), Arena.global(), missing);
            } catch (IllegalArgumentException absent) {
                // The next name may be there.
            }
        }
        return null;
    }

    /**
     * Loads a library that must be there.
     *
     * @param global whether the libraries that are loaded later may use its symbols without naming it
     * @throws IOException with the dynamic linker's reason as its message
     */
    public static NativeLibrary open(String name, boolean global, Function<String, RuntimeException> missing)
            throws IOException {
        assert NonBlocking.mayBlock("loading a library");
        // The JDK's loader takes no flags and drops the reason for a failure, so dlopen goes first.
        MemorySegment dlerror = LIBC.function("dlerror"); // looked up now, because any look-up clears the error
        try (Arena arena = Arena.ofConfined()) {
            long handle = LIBC.callLong("dlopen", Native.string(arena, name), RTLD_LAZY | (global ? RTLD_GLOBAL : 0));
            if (handle == 0) {
                throw new IOException(NativeMemory.getString(Native.callLong(dlerror)));
            }
            @SuppressWarnings("MustBeClosedChecker") // unload closes it
            Arena lifetime = Arena.ofShared();
            SymbolLookup symbols = Native.load(name, lifetime);
            LIBC.callInt("dlclose", handle);
            return new NativeLibrary(name, symbols, lifetime, missing);
        }
    }

    public String name() {
        return name;
    }

    public boolean has(String function) {
        return functions.containsKey(function) || symbols.find(function).isPresent();
    }

    /** Finds a function. Once it has been found, calling it takes no lock. */
    public MemorySegment function(String function) {
        MemorySegment target = functions.get(function);
        if (target == null) {
            MemorySegment found = symbols.find(function).orElse(null);
            if (found == null) {
                throw missing.apply(name + " has no " + function);
            }
            // Without the library's arena, which each call would have to acquire.
            target = MemorySegment.ofAddress(found.address());
            functions.put(function, target);
        }
        return target;
    }

    /** The file that defines a function, which may be that of a library that this one depends on. */
    public String fileOf(String function) {
        try (CallArgs info = new CallArgs()) {
            LIBC.callInt("dladdr", function(function).address(), info.address(0));
            return NativeMemory.getString(/* dli_fname */ info.get(0));
        }
    }

    /** As {@link Native#callInt}. */
    public int callInt(String function, long... arguments) {
        return Native.callInt(function(function), arguments);
    }

    /** As {@link Native#callLong}. */
    public long callLong(String function, long... arguments) {
        return Native.callLong(function(function), arguments);
    }

    /** Undoes {@link #open}. No function of the library may be called afterwards. */
    public void unload() {
        lifetime.close();
    }
}
