package io.jmpi.ofi.provider;

import static io.jmpi.sys.NativeLibrary.LIBC;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Creates the file behind an endpoint of the shm provider.
 *
 * <p>The provider leaves the file sparse, so in a small {@code /dev/shm} the first touch of a page raises SIGBUS, maybe
 * long after the endpoint opened. We reserve all of it at once instead, and fail there.
 */
public final class ShmRegion {
    private static final Path DIRECTORY = Path.of("/dev/shm");

    /** A region with the default queues, rounded up. The provider writes to part of it before we can reserve it. */
    private static final long USUAL_BYTES = 16 << 20;

    /** Anyone can lock the directory, so a lock that is held this long is no rank's, or a stopped rank's. */
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);

    private static final Duration LOCK_RETRY = Duration.ofMillis(1);

    private ShmRegion() {}

    /** Names an endpoint and enables it, which creates the file. */
    public static void enable(Library library, Fids fids, long endpoint, long jobId) {
        String name = ShmNames.newFileName(jobId);
        Path file = DIRECTORY.resolve(name);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocateFrom(ShmNames.endpointName(name));
            MemorySegment setName = Abi.OPS_CM_SETNAME.function(Abi.EP_CM.get(endpoint));
            library.check("fi_setname", Native.callInt(setName, endpoint, address.address(), address.byteSize()));

            long directory = LIBC.callLong("opendir", Native.string(arena, DIRECTORY.toString()));
            if (directory == 0) {
                throw new IOException("cannot open the directory");
            }
            int lock = LIBC.callInt("dirfd", directory);
            try {
                awaitTurn(lock);
                checkRoom(file);
                fids.enable(endpoint);
                reserve(file, arena);
            } finally {
                LIBC.callInt("flock", lock, Abi.LOCK_UN);
                LIBC.callInt("closedir", directory);
            }
        } catch (IOException e) {
            throw new OfiException(
                    "The shm provider cannot create its region in " + DIRECTORY + " (" + e + "). " + shortageAdvice(),
                    e);
        }
    }

    static String shortageAdvice() {
        return DIRECTORY + " has " + (freeBytes() >> 20) + " MiB free, and a region takes up to " + (USUAL_BYTES >> 20)
                + " MiB. Make it writable and larger (docker run --shm-size), or use the sm transport";
    }

    /** Ranks take turns, or one could take the room that another has just counted on. */
    private static void awaitTurn(int lock) {
        long start = System.nanoTime();
        while (LIBC.callInt("flock", lock, Abi.LOCK_EX | Abi.LOCK_NB) != 0
                && System.nanoTime() - start < LOCK_PATIENCE.toNanos()) {
            LockSupport.parkNanos(LOCK_RETRY.toNanos());
        }
    }

    private static void checkRoom(Path file) throws IOException {
        // If libfabric 2.6 cannot create the file, it goes on with a null pointer.
        Files.delete(Files.createFile(file));
        if (freeBytes() < USUAL_BYTES) {
            throw new IOException("too little free space");
        }
    }

    private static long freeBytes() {
        return DIRECTORY.toFile().getUsableSpace();
    }

    private static void reserve(Path file, Arena arena) throws IOException {
        long size = Files.size(file);
        long stream = LIBC.callLong("fopen", Native.string(arena, file.toString()), Native.string(arena, "r+e"));
        if (stream == 0) {
            throw new IOException("cannot open " + file);
        }
        int error;
        do {
            error = LIBC.callInt("posix_fallocate", LIBC.callInt("fileno", stream), 0, size);
        } while (error == Abi.EINTR);
        LIBC.callInt("fclose", stream);
        if (error != 0) {
            throw new IOException(
                    "cannot reserve " + size + " bytes: " + NativeMemory.getString(LIBC.callLong("strerror", error)));
        }
    }
}
