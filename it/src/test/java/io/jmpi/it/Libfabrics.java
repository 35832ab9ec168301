package io.jmpi.it;

import io.jmpi.it.contract.Network;
import io.jmpi.ofi.Libfabric;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The versions of libfabric that {@code bin/test} installs. One that it should have installed must be there. */
public final class Libfabrics {
    /**
     * One installed library.
     *
     * @param version the major and minor version, such as {@code 1.17}
     * @param library the file to name in {@code JMPI_LIBFABRIC}
     */
    public record Installed(String version, Path library) {
        /** Loads the library into this JVM. */
        public Libfabric load() {
            return Libfabric.load(library.toString());
        }

        @Override
        public String toString() {
            return "libfabric " + version;
        }
    }

    private Libfabrics() {}

    /**
     * Debian's library and conda-forge's newest, either of which this JVM can then load. The full run has the version
     * that AWS ships between them.
     */
    public static List<Installed> all() {
        Prerequisite.CONDA.assume();
        Installed newest = installed("2.6", cache().resolve("libfabric-2.6/lib/libfabric.so.1"));
        // Both link to libefa.so.1, and a process gets one copy. Only the newer copy serves both.
        newest.load();
        if (Prerequisite.DEBIAN.isMissing()) {
            return Network.FULL ? List.of(ofAws(), newest) : List.of(newest);
        }
        String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
        Installed oldest = installed("1.17", Path.of("/usr/lib", machine + "-linux-gnu", "libfabric.so.1"));
        return Network.FULL ? List.of(oldest, ofAws(), newest) : List.of(oldest, newest);
    }

    /** conda-forge's build of the version that AWS ships. */
    public static Installed ofAws() {
        Prerequisite.CONDA.assume();
        return installed("2.4", cache().resolve("libfabric-2.4/lib/libfabric.so.1"));
    }

    /** The folder in which {@code bin/test} keeps what Debian does not install. */
    public static Path cache() {
        String cache = System.getenv("XDG_CACHE_HOME");
        return cache == null || cache.isEmpty()
                ? Path.of(System.getenv("HOME"), ".cache/jmpi")
                : Path.of(cache, "jmpi");
    }

    private static Installed installed(String version, Path library) {
        if (!Files.isRegularFile(library)) {
            throw new AssertionError("libfabric " + version + " is not at " + library + ". bin/test installs it");
        }
        return new Installed(version, library);
    }
}
