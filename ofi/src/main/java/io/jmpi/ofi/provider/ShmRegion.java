package io.jmpi.ofi.provider;

import static io.jmpi.sys.NativeLibrary.LIBC;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.abi.Library;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Creates the file behind an endpoint of the shm provider. The endpoint is named {@code
 * fi_ns://jmpi-JOB-ofi-PID-RANDOM}, and the path in that name is the file's in /dev/shm.
 *
 * <p>The provider leaves the file sparse, so in a small {@code /dev/shm} the first touch of a page raises SIGBUS, maybe
 * long after the endpoint opened. We reserve all of it at once instead, and fail there.
 */
public final class ShmRegion {
    private static final Path DIRECTORY = Path.of("/dev/shm");
    private static final String SCHEME = "fi_ns://";
    private static final String THIS_PROCESS = "-ofi-" + Linux.processId() + "-";

    /** A region with the default queues, rounded up. The provider writes to part of it before we can reserve it. */
    private static final long USUAL_BYTES = 16 << 20;

    /** Anyone can lock the directory, so after this long a rank goes on without the lock. */
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);

    private static final Duration LOCK_RETRY = Duration.ofMillis(1);

    private ShmRegion() {}

    /** Names an endpoint and enables it, which creates the file. */
    public static void enable(Library library, Fids fids, long endpoint, long jobId) {
        // No name is used twice, because the provider remembers for good where each file of this process was mapped.
        HexFormat hex = HexFormat.of();
        String name = "jmpi-" + hex.toHexDigits(jobId) + THIS_PROCESS
                + hex.toHexDigits(ThreadLocalRandom.current().nextLong());
        Path file = DIRECTORY.resolve(name);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocateFrom(SCHEME + name);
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
                reserve(file);
            } finally {
                LIBC.callInt("flock", lock, Abi.LOCK_UN);
                LIBC.callInt("closedir", directory);
            }
        } catch (IOException | SystemException e) {
            throw new OfiException(
                    "The shm provider cannot create its region in " + DIRECTORY + " (" + e + "). " + shortageAdvice(),
                    e);
        }
    }

    /**
     * The name under which to insert a peer.
     *
     * <p>When libfabric 2.6 recognises a name as one of this process, it skips half of the connection's set-up, and the
     * first large reply crashes on a null pointer. An extra slash opens the same file without being recognised. An
     * endpoint must recognise itself, though, or 1.17 waits for a lock that it holds.
     */
    public static byte[] nameToInsert(byte[] name, byte[] ownName) {
        String text = new String(name, ISO_8859_1);
        boolean sibling = text.contains(THIS_PROCESS) && !Arrays.equals(name, ownName);
        return sibling ? text.replace(SCHEME, SCHEME + "/").getBytes(ISO_8859_1) : name;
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

    private static void reserve(Path file) throws IOException {
        long size = Files.size(file);
        int fd = Linux.open(file.toString());
        int error;
        do {
            error = LIBC.callInt("posix_fallocate", fd, 0, size);
        } while (error == Abi.EINTR);
        Linux.close(fd);
        if (error != 0) {
            throw new IOException(
                    "cannot reserve " + size + " bytes: " + NativeMemory.getString(LIBC.callLong("strerror", error)));
        }
    }
}
