package io.jmpi.ofi.abi;

import io.jmpi.sys.DynamicLinker;
import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A libfabric shared object and the few functions that it exports; the rest are found in the tables of its objects. It
 * is never unloaded, since providers leave threads and exit handlers behind.
 */
public final class Library {
    private static final String SONAME = "libfabric.so.1";
    private static final String AWS_FOLDERS = "/opt/amazon/efa/lib64:/opt/amazon/efa/lib";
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

    /** Loads the file at {@code path}, or else AWS's library, or else the one that the dynamic linker finds. */
    public static Library open(@Nullable String path) {
        return SignalAndEnvGuard.keepingSignalHandlers(() -> {
            SignalAndEnvGuard.setDefaultVariables();
            // The linker would search for a name without a slash; a user who gives one means the working directory.
            return path == null ? openDefault() : openFile(path.contains("/") ? path : "./" + path);
        });
    }

    /** The file of AWS's library, or null if that is not installed. */
    public static @Nullable Path fileOfAws() {
        return firstIn(AWS_FOLDERS);
    }

    /** AWS's is built for its NICs and GPUs. Only one that the process holds, or the user's path has, comes first. */
    private static Library openDefault() {
        Path aws = fileOfAws();
        if (aws == null
                || DynamicLinker.isLoaded(SONAME)
                || firstIn(Objects.requireNonNullElse(System.getenv("LD_LIBRARY_PATH"), "")) != null) {
            return openFile(SONAME);
        }
        try {
            return openFile(aws.toString());
        } catch (OfiException broken) {
            try {
                return openFile(SONAME);
            } catch (OfiException absent) {
                broken.addSuppressed(absent);
                throw broken;
            }
        }
    }

    /** Searches folders that have colons between. */
    private static @Nullable Path firstIn(String folders) {
        return Stream.of(folders.split(":", -1))
                .filter(folder -> !folder.isEmpty())
                .map(folder -> Path.of(folder, SONAME))
                .filter(Files::exists)
                .findFirst()
                .orElse(null);
    }

    private static Library openFile(String name) {
        NativeLibrary symbols = load(name);
        try {
            return new Library(symbols);
        } catch (OfiException unusable) {
            symbols.unload();
            throw unusable;
        }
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

    /** Whether the library, or one that it depends on, exports this function. */
    public boolean has(String function) {
        return symbols.has(function);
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
