package io.jmpi.ofi.abi;

import io.jmpi.sys.Native;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A libfabric shared object and the few functions that it exports; the rest hang off its objects. It is never unloaded,
 * since providers leave threads and exit handlers behind.
 */
public final class Library {
    private static final String SONAME = "libfabric.so.1";
    private static final int OLDEST_VERSION = version(1, 17);
    private static final int NEWEST_KNOWN_VERSION = version(2, 6);
    private static final String CURE = "Install libfabric " + versionText(OLDEST_VERSION)
            + " or later (Debian: apt install libfabric1), or set JMPI_LIBFABRIC to the path of its " + SONAME;

    private final String name;
    private final long handle;
    private final int version;
    private final Path path;

    private Library(String name, long handle) {
        this.name = name;
        this.handle = handle;
        MemorySegment versionFunction = function("fi_version");
        version = Native.callInt(versionFunction);
        path = fileOf(versionFunction);
        if (version < OLDEST_VERSION) {
            throw new OfiException(path + " is libfabric " + version() + ", which is too old. " + CURE);
        }
    }

    /** Loads the file at {@code path}, or else the one that the dynamic linker finds. */
    public static Library open(@Nullable String path) {
        // The linker would search for a name without a slash; a user who gives one means the working directory.
        String name = path == null ? SONAME : path.contains("/") ? path : "./" + path;
        return SignalAndEnvGuard.keepingSignalHandlers(() -> {
            SignalAndEnvGuard.setDefaultVariables();
            long handle = dlopen(name);
            try {
                return new Library(name, handle);
            } catch (OfiException unusable) {
                Libc.callInt("dlclose", handle);
                throw unusable;
            }
        });
    }

    /** Unlike {@code SymbolLookup.libraryLookup}, this keeps the linker's reason for a failure. */
    private static long dlopen(String name) {
        // Looked up first, because any look-up clears the pending error.
        MemorySegment dlerror = Libc.function("dlerror");
        try (Arena arena = Arena.ofConfined()) {
            long handle = Libc.call("dlopen", Libc.string(arena, name), Abi.RTLD_LAZY);
            if (handle == 0) {
                throw new OfiException(
                        "Cannot load " + name + " (" + Native.string(Native.call(dlerror)) + "). " + CURE);
            }
            return handle;
        }
    }

    private static Path fileOf(MemorySegment function) {
        try (Arena arena = Arena.ofConfined()) {
            long info = Libc.struct(arena);
            Libc.callInt("dladdr", function.address(), info);
            Path file = Path.of(Abi.DL_INFO_FILE_NAME.string(info));
            try {
                return file.toRealPath();
            } catch (IOException removedSinceLoading) {
                return file;
            }
        }
    }

    private static int version(int major, int minor) {
        return major << 16 | minor;
    }

    private static String versionText(int version) {
        return (version >>> 16) + "." + (version & 0xffff);
    }

    public String version() {
        return versionText(version);
    }

    /** The interface version to ask for: a newer one may change defaults in ways that we have not seen. */
    public int apiVersion() {
        return Math.min(version, NEWEST_KNOWN_VERSION);
    }

    public boolean isAtLeast(int major, int minor) {
        return version >= version(major, minor);
    }

    public Path path() {
        return path;
    }

    public MemorySegment function(String symbol) {
        try (Arena arena = Arena.ofConfined()) {
            long address = Libc.call("dlsym", handle, Libc.string(arena, symbol));
            if (address == 0) {
                throw new OfiException(name + " is not libfabric: it has no function " + symbol + ". " + CURE);
            }
            return MemorySegment.ofAddress(address);
        }
    }

    public String describe(long error) {
        return Native.string(Native.call(function("fi_strerror"), Math.abs(error)));
    }

    /** Throws if {@code result}, which {@code call} returned, is an error number. */
    public void check(String call, int result) {
        if (result < 0) {
            throw failure(call, result, "Set FI_LOG_LEVEL=warn to see the provider's reason");
        }
    }

    public OfiException failure(String call, int error, String cure) {
        return new OfiException(explain(call, error, cure));
    }

    public String explain(String call, int error, String cure) {
        return call + " failed in libfabric " + version() + ": " + describe(error) + " (" + error + "). " + cure;
    }
}
