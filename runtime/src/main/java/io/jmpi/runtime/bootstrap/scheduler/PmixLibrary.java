package io.jmpi.runtime.bootstrap.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds libpmix and calls it. */
final class PmixLibrary {
    private static final String SYSTEM_LIBRARY = "libpmix.so.2";
    private static final String CURE = "; set JMPI_LIBPMIX to the libpmix that the launcher uses";

    /** Open MPI 4 builds its own PMIx into this component, and then has no libpmix. */
    private static final String OPEN_MPI_COMPONENT = "mca_pmix_pmix3x.so";

    private final NativeLibrary symbols;

    private PmixLibrary(NativeLibrary symbols) {
        this.symbols = symbols;
    }

    /** Loads {@code chosen}, or else the launcher's own library, or else the system's. */
    static PmixLibrary load(@Nullable String chosen) throws IOException {
        String name = chosen != null ? chosen : Objects.requireNonNullElse(launchersOwn(), SYSTEM_LIBRARY);
        try {
            // The component's own plugins name no library, and expect to find its symbols among the global ones.
            return new PmixLibrary(NativeLibrary.open(name, /* global */ isComponent(name), SystemException::new));
        } catch (IOException e) {
            throw new IOException("cannot load " + name + CURE, e);
        }
    }

    /** Calls a function that returns a status, and throws unless that is success. */
    void call(String function, long... arguments) throws IOException {
        try {
            int status = symbols.callInt(function, arguments);
            if (status != PmixAbi.PMIX_SUCCESS) {
                String text = NativeMemory.getString(symbols.callLong("PMIx_Error_string", status));
                throw new IOException(function + " of " + symbols.name() + " returned " + text + " (" + status + ")");
            }
        } catch (SystemException missingFunction) {
            throw new IOException(missingFunction.getMessage() + CURE);
        }
    }

    private static boolean isComponent(String path) {
        return path.contains(OPEN_MPI_COMPONENT);
    }

    /** An Open MPI often brings a libpmix that is on no search path. Its daemon, an ancestor, has that one mapped. */
    private static @Nullable String launchersOwn() {
        Optional<ProcessHandle> ancestor = ProcessHandle.current().parent();
        for (; ancestor.isPresent(); ancestor = ancestor.get().parent()) {
            try {
                byte[] maps =
                        Files.readAllBytes(Path.of("/proc/" + ancestor.get().pid() + "/maps"));
                for (String line : new String(maps, UTF_8).split("\n", -1)) {
                    if (line.contains("/libpmix.so") || isComponent(line)) {
                        String path = line.substring(line.indexOf('/'));
                        // It may have been upgraded since, or lie outside this container.
                        return Files.isReadable(Path.of(path)) ? path : null;
                    }
                }
            } catch (IOException anotherUsers) {
                return null;
            }
        }
        return null;
    }
}
