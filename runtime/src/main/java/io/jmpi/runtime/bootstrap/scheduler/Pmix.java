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

import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A client of PMIx, which Open MPI's {@code mpirun} and Slurm's {@code pmix} plugin serve. */
public final class Pmix implements Scheduler {
    private static final String KEY = "jmpi.ticket";

    /** The few arguments are never freed, in case the library keeps a pointer to one. */
    private final Arena arena = Arena.global();

    private final PmixLibrary library;
    private final MemorySegment self = struct(PROC_BYTES);
    private final int size;

    private Pmix(PmixLibrary library) throws IOException {
        this.library = library;
        library.call("PMIx_Init", self.address(), 0, 0);
        this.size = count(PMIX_JOB_SIZE);
    }

    /** Connects to the server that the environment names, through {@code library} or else the launcher's own. */
    public static Pmix connect(@Nullable String library) throws IOException {
        return new Pmix(PmixLibrary.load(library));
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
            library.call("PMIx_Put", PMIX_GLOBAL, Native.string(arena, KEY), value.address());
        }
        library.call("PMIx_Commit");
        // Without this, every host would ask rank 0's host for the value.
        MemorySegment collect = struct(INFO_BYTES);
        collect.setString(INFO_KEY, PMIX_COLLECT_DATA);
        collect.set(JAVA_SHORT, INFO_VALUE + VALUE_TYPE, PMIX_BOOL);
        collect.set(JAVA_BOOLEAN, INFO_VALUE + VALUE_DATA, true);
        library.call("PMIx_Fence", 0, 0, collect.address(), 1);
        return text != null ? text : NativeMemory.getString(NativeMemory.getLong(get(0, KEY, PMIX_STRING)));
    }

    @Override
    public void abort(int exitCode, String reason) throws IOException {
        library.call("PMIx_Abort", exitCode, Native.string(arena, reason), 0, 0);
    }

    @Override
    public void finish() throws IOException {
        library.call("PMIx_Finalize", 0, 0);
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
        library.call("PMIx_Get", owner.address(), Native.string(arena, key), 0, 0, result.address());
        long value = result.get(ADDRESS, 0).address();
        if (value == 0 || NativeMemory.getShort(value + VALUE_TYPE) != type) {
            throw new IOException("PMIx_Get returned no value of type " + type + " for " + key);
        }
        return value + VALUE_DATA;
    }

    private MemorySegment struct(long bytes) {
        return arena.allocate(bytes, Long.BYTES);
    }
}
