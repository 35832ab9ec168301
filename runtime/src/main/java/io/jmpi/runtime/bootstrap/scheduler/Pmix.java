package io.jmpi.runtime.bootstrap.scheduler;

import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.INFO_BYTES;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.INFO_KEY;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.INFO_VALUE;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_BOOL;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_COLLECT_DATA;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_GLOBAL;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_JOB_SIZE;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_LOCAL_SIZE;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_RANK_WILDCARD;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_STRING;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_SUCCESS;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PMIX_UINT32;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PROC_BYTES;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.PROC_RANK;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.VALUE_BYTES;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.VALUE_DATA;
import static io.jmpi.runtime.bootstrap.scheduler.PmixAbi.VALUE_TYPE;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.sys.Native;
import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A client of PMIx, which Open MPI's {@code mpirun} and Slurm's {@code pmix} plugin serve. */
final class Pmix implements Scheduler {
    private static final String KEY = "jmpi.ticket";
    private static final String SYSTEM_LIBRARY = "libpmix.so.2";
    private static final String CURE = "; set JMPI_LIBPMIX to the libpmix that the launcher uses";

    /** Open MPI 4 builds its own PMIx into this component, and then has no libpmix. */
    private static final String OPEN_MPI_COMPONENT = "mca_pmix_pmix3x.so";

    /** The few arguments are never freed, in case the library keeps a pointer to one. */
    private final Arena arena = Arena.global();

    private final NativeLibrary library;
    private final MemorySegment self = struct(PROC_BYTES);
    private final int size;

    /** Connects to the server that the environment names. With no library chosen, it prefers the launcher's own. */
    Pmix(@Nullable String chosen) throws IOException {
        String name = chosen != null ? chosen : Objects.requireNonNullElse(launchersOwn(), SYSTEM_LIBRARY);
        try {
            // The component's own plugins name no library, and expect to find its symbols among the global ones.
            library = NativeLibrary.open(name, /* global */ isComponent(name), SystemException::new);
        } catch (IOException e) {
            throw new IOException("cannot load " + name + CURE, e);
        }
        call("PMIx_Init", self.address(), 0, 0);
        size = count(PMIX_JOB_SIZE);
    }

    @Override
    public int rank() {
        return self.get(JAVA_INT, PROC_RANK);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean isOneHost() {
        try {
            return count(PMIX_LOCAL_SIZE) == size;
        } catch (IOException notProvided) {
            return false;
        }
    }

    @Override
    public String broadcast(@Nullable String text) throws IOException {
        if (text != null) {
            MemorySegment value = struct(VALUE_BYTES);
            value.set(JAVA_SHORT, VALUE_TYPE, PMIX_STRING);
            value.set(ADDRESS, VALUE_DATA, arena.allocateFrom(text));
            call("PMIx_Put", PMIX_GLOBAL, Native.string(arena, KEY), value.address());
        }
        call("PMIx_Commit");
        // Without this, every host would ask rank 0's host for the value.
        MemorySegment collect = struct(INFO_BYTES);
        collect.setString(INFO_KEY, PMIX_COLLECT_DATA);
        collect.set(JAVA_SHORT, INFO_VALUE + VALUE_TYPE, PMIX_BOOL);
        collect.set(JAVA_BOOLEAN, INFO_VALUE + VALUE_DATA, true);
        call("PMIx_Fence", 0, 0, collect.address(), 1);
        return text != null ? text : NativeMemory.getString(NativeMemory.getLong(get(0, KEY, PMIX_STRING)));
    }

    @Override
    public void abort(int exitCode, String reason) throws IOException {
        call("PMIx_Abort", exitCode, Native.string(arena, reason), 0, 0);
    }

    @Override
    public void finish() throws IOException {
        call("PMIx_Finalize", 0, 0);
    }

    private int count(String key) throws IOException {
        return NativeMemory.getInt(get(PMIX_RANK_WILDCARD, key, PMIX_UINT32));
    }

    /**
     * Returns the address of a value's data. The value is never freed: a process gets three at most, and older
     * libraries free them only by a macro.
     */
    private long get(int rank, String key, short type) throws IOException {
        MemorySegment owner = struct(PROC_BYTES).copyFrom(self);
        owner.set(JAVA_INT, PROC_RANK, rank);
        MemorySegment result = arena.allocate(ADDRESS);
        call("PMIx_Get", owner.address(), Native.string(arena, key), 0, 0, result.address());
        long value = result.get(ADDRESS, 0).address();
        if (value == 0 || NativeMemory.getShort(value + VALUE_TYPE) != type) {
            throw new IOException("PMIx_Get returned no value of type " + type + " for " + key);
        }
        return value + VALUE_DATA;
    }

    private MemorySegment struct(long bytes) {
        return arena.allocate(bytes, Long.BYTES);
    }

    /** Calls a function that returns a status, and throws unless that is success. */
    private void call(String function, long... arguments) throws IOException {
        try {
            int status = library.callInt(function, arguments);
            if (status != PMIX_SUCCESS) {
                String text = NativeMemory.getString(library.callLong("PMIx_Error_string", status));
                throw new IOException(function + " of " + library.name() + " returned " + text + " (" + status + ")");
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
