package io.jmpi.runtime.file;

import io.jmpi.sys.NativeMemory;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.TimeUnit;

/**
 * One rank's channel to a file, which moves bytes through a view. Thread-safe.
 *
 * <p>An interrupt closes a {@code FileChannel} for all threads. It leaves an asynchronous channel alone, so this class
 * uses one of those. On Linux and macOS each access runs on the calling thread. On Windows a thread of the JDK finishes
 * it, and the caller waits for that.
 */
public final class FileIo {
    /** Bounds the memory in which data is packed. A multiple of every number's size. */
    public static final long CHUNK_BYTES = 1 << 20;

    /** Its factory makes no threads, so this pool rejects every task, and its policy runs that on the caller. */
    private static final ExecutorService CALLER_RUNS = new ThreadPoolExecutor(
            0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>(), _ -> null, new CallerRunsPolicy());

    private final Path path;
    private final AsynchronousFileChannel channel;
    private final ExceptionFactory exceptions;

    /** Makes the exception that an API throws when the operating system refuses a call. */
    @FunctionalInterface
    public interface ExceptionFactory {
        RuntimeException create(String message, IOException cause);
    }

    /** Copies between a chunk of native memory and the packed bytes of a buffer, from {@code position} on. */
    @FunctionalInterface
    public interface ChunkCopy {
        void copy(long position, MemorySegment chunk);
    }

    private interface IoCall<T> {
        T run() throws IOException;
    }

    FileIo(Path path, AsynchronousFileChannel channel, ExceptionFactory exceptions) {
        this.path = path;
        this.channel = channel;
        this.exceptions = exceptions;
    }

    public static FileIo open(Path path, Set<StandardOpenOption> options, ExceptionFactory exceptions) {
        IoCall<AsynchronousFileChannel> opening = () -> AsynchronousFileChannel.open(path, options, CALLER_RUNS);
        return new FileIo(path, attempt("open", path, exceptions, opening), exceptions);
    }

    public static void delete(Path path, ExceptionFactory exceptions) {
        attempt("delete", path, exceptions, () -> {
            Files.delete(path);
            return path;
        });
    }

    public long size() {
        return attempt("measure", channel::size);
    }

    public void resize(long size) {
        if (size > size()) {
            writeFully(ByteBuffer.allocate(1), size - 1);
        } else {
            attempt("truncate", () -> channel.truncate(size));
        }
    }

    /** Writes zeros from the end up to that size, so that the space is really taken. */
    public void reserve(long size) {
        ByteBuffer zeros = ByteBuffer.allocate((int) CHUNK_BYTES);
        for (long at = size(); at < size; at += CHUNK_BYTES) {
            writeFully(zeros.slice(0, (int) Math.min(CHUNK_BYTES, size - at)), at);
        }
    }

    public void force() {
        attempt("sync", () -> {
            channel.force(false);
            return path;
        });
    }

    /** Makes the name of a new file outlast a crash of the host. Only a POSIX system lets a folder be opened. */
    public void forceName() {
        Path folder = path.toAbsolutePath().getParent();
        if (folder == null
                || !folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            return;
        }
        attempt("sync the folder of", () -> {
            try (var entries = AsynchronousFileChannel.open(folder, Set.of(StandardOpenOption.READ), CALLER_RUNS)) {
                entries.force(true);
            } catch (AccessDeniedException | NoSuchFileException outOfReach) {
                // A folder that may not be listed, or that has been renamed, cannot be synced.
            }
            return path;
        });
    }

    public void close() {
        attempt("close", () -> {
            channel.close();
            return path;
        });
    }

    /**
     * Reads {@code length} bytes of a view, after {@code skip} of them, in chunks of {@code step} bytes. Returns how
     * many there were before the end of the file.
     */
    public long read(FileTiling view, long skip, long length, long step, ChunkCopy unpack) {
        long done = 0;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment chunk = allocate(arena, Math.min(step, length));
            for (boolean more = true; more && done < length; ) {
                long wanted = Math.min(step, length - done);
                long[] got = {0};
                view.walk(skip + done, wanted, (at, packed, run) -> {
                    if (got[0] == packed) {
                        got[0] += readFully(chunk.asSlice(packed, run).asByteBuffer(), at);
                    }
                });
                unpack.copy(done, chunk.asSlice(0, got[0]));
                done += got[0];
                more = got[0] == wanted;
            }
        }
        return done;
    }

    /** The reverse of {@link #read}. */
    public void write(FileTiling view, long skip, long length, long step, ChunkCopy pack) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment room = allocate(arena, Math.min(step, length));
            for (long done = 0; done < length; done += step) {
                MemorySegment chunk = room.asSlice(0, Math.min(step, length - done));
                pack.copy(done, chunk);
                view.walk(
                        skip + done,
                        chunk.byteSize(),
                        (at, packed, run) ->
                                writeFully(chunk.asSlice(packed, run).asByteBuffer(), at));
            }
        }
    }

    /**
     * Allocates memory that the channel accepts. An asynchronous channel may refuse a segment of a confined arena,
     * since another thread may use it. No access outlasts its call here, so a view without the arena's checks is safe.
     */
    static MemorySegment allocate(Arena arena, long bytes) {
        return NativeMemory.view(arena.allocate(bytes).address(), bytes);
    }

    /** Fills the buffer from a part of the file that is known to exist. */
    void readExactly(ByteBuffer bytes, long position) {
        if (readFully(bytes, position) < bytes.limit()) {
            String reason = "it is shorter than it was when the call began";
            throw exceptions.create("cannot read " + path + ": " + reason, new EOFException(reason));
        }
    }

    private int readFully(ByteBuffer bytes, long position) {
        boolean ended = false;
        while (bytes.hasRemaining() && !ended) {
            ended = attempt("read", () -> resultOf(channel.read(bytes, position + bytes.position()))) < 0;
        }
        return bytes.position();
    }

    void writeFully(ByteBuffer bytes, long position) {
        while (bytes.hasRemaining()) {
            attempt("write", () -> resultOf(channel.write(bytes, position + bytes.position())));
        }
    }

    /** Waits even if the thread is interrupted, since the access uses its memory until it has ended. */
    private static int resultOf(Future<Integer> access) throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return access.get();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private <T> T attempt(String verb, IoCall<T> step) {
        return attempt(verb, path, exceptions, step);
    }

    private static <T> T attempt(String verb, Path path, ExceptionFactory exceptions, IoCall<T> step) {
        try {
            return step.run();
        } catch (IOException e) {
            String reason = switch (e) {
                case NoSuchFileException _ -> "it, or its folder, does not exist";
                case FileAlreadyExistsException _ -> "it exists";
                case AccessDeniedException _ -> "permission was denied";
                default -> e.toString();
            };
            throw exceptions.create("cannot " + verb + " " + path + ": " + reason, e);
        }
    }
}
