package io.jmpi.ofi.abi;

import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A libfabric shared object and the few functions that it exports; the rest are found in the tables of its objects. It
 * is never unloaded, since providers leave threads and exit handlers behind.
 */
public final class Library {
    private static final String SONAME = "libfabric.so.1";
    private static final int OLDEST_VERSION = version(1, 17);
    private static final int NEWEST_KNOWN_VERSION = version(2, 6);
    private static final String CURE = "Install libfabric " + versionText(OLDEST_VERSION)
            + " or later (Debian: apt install libfabric1), or set JMPI_LIBFABRIC to the path of its " + SONAME;

    private final NativeLibrary symbols;
    private final int version;
    private final Path path;

    private Library(NativeLibrary symbols) {
        this.symbols = symbols;
        version = symbols.callInt("fi_version");
        path = realPath(Path.of(symbols.fileOf("fi_version")));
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
            NativeLibrary symbols = load(name);
            try {
                return new Library(symbols);
            } catch (OfiException unusable) {
                symbols.unload();
                throw unusable;
            }
        });
    }

    private static NativeLibrary load(String name) {
        try {
            return NativeLibrary.open(
                    name, /* global */ false, lack -> new OfiException(lack + ", so it is not libfabric. " + CURE));
        } catch (IOException e) {
            throw new OfiException("Cannot load " + name + " (" + e.getMessage() + "). " + CURE);
        }
    }

    private static Path realPath(Path file) {
        try {
            return file.toRealPath();
        } catch (IOException removedSinceLoading) {
            return file;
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

    /** Calls one of the functions that the library exports. */
    public long call(String function, long... arguments) {
        return symbols.callLong(function, arguments);
    }

    public String describe(long error) {
        return NativeMemory.getString(call("fi_strerror", Math.abs(error)));
    }

    /** Throws if {@code result}, which {@code call} returned, is an error number. */
    public void check(String call, int result) {
        if (result < 0) {
            throw new OfiException(explain(call, result, "Set FI_LOG_LEVEL=warn to see the provider's reason"));
        }
    }

    public String explain(String call, int error, String cure) {
        return call + " failed in libfabric " + version() + ": " + describe(error) + " (" + error + "). " + cure;
    }
}
