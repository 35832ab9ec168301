package io.jmpi.compat.file;

import static io.jmpi.compat.base.ErrorClass.ERR_ACCESS;
import static io.jmpi.compat.base.ErrorClass.ERR_FILE_EXISTS;
import static io.jmpi.compat.base.ErrorClass.ERR_IO;
import static io.jmpi.compat.base.ErrorClass.ERR_NO_SPACE;
import static io.jmpi.compat.base.ErrorClass.ERR_NO_SUCH_FILE;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.data.TypeSignature;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One rank's channel to a file, which moves buffers through a view. Thread-safe.
 *
 * <p>An interrupt closes a {@code FileChannel} for all threads. It leaves an asynchronous channel alone, so this class
 * uses one of those, and has each access run on the calling thread.
 */
final class FileIo {
    /** Bounds the memory in which data is packed. A multiple of every number's size. */
    private static final long CHUNK_BYTES = 1 << 20;

    /** Its factory makes no threads, so this pool rejects every task, and its policy runs that on the caller. */
    private static final ExecutorService CALLER_RUNS = new ThreadPoolExecutor(
            0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>(), _ -> null, new CallerRunsPolicy());

    private final Path path;
    private final AsynchronousFileChannel channel;

    private interface IoCall<T> {
        T run() throws IOException;
    }

    private FileIo(Path path, AsynchronousFileChannel channel) {
        this.path = path;
        this.channel = channel;
    }

    static FileIo open(Path path, Set<StandardOpenOption> options) {
        return new FileIo(path, attempt("open", path, () -> AsynchronousFileChannel.open(path, options, CALLER_RUNS)));
    }

    static void delete(Path path) {
        attempt("delete", path, () -> {
            Files.delete(path);
            return path;
        });
    }

    long size() {
        return attempt("measure", path, channel::size);
    }

    void resize(long size) {
        if (size > size()) {
            writeFully(ByteBuffer.allocate(1), size - 1);
        } else {
            attempt("truncate", path, () -> channel.truncate(size));
        }
    }

    /** Writes zeros from the end up to that size, so that the space is really taken. */
    void reserve(long size) {
        ByteBuffer zeros = ByteBuffer.allocate((int) CHUNK_BYTES);
        for (long at = size(); at < size; at += CHUNK_BYTES) {
            writeFully(zeros.slice(0, (int) Math.min(CHUNK_BYTES, size - at)), at);
        }
    }

    void force() {
        attempt("sync", path, () -> {
            channel.force(false);
            return path;
        });
    }

    void close() {
        attempt("close", path, () -> {
            channel.close();
            return path;
        });
    }

    /**
     * Returns how many bytes there were before the end of the file.
     *
     * @param swapped the numbers of one element if the file has them in the other byte order, and otherwise null
     */
    long read(FileLayout view, long offset, MpiBuffer buffer, @Nullable TypeSignature swapped) {
        long done = 0;
        long step = chunkBytes(swapped);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment chunk = arena.allocate(Math.min(step, buffer.byteSize()));
            for (boolean more = true; more && done < buffer.byteSize(); ) {
                long wanted = Math.min(step, buffer.byteSize() - done);
                long[] got = {0};
                view.walk(offset * view.unit() + done, wanted, (at, packed, length) -> {
                    if (got[0] == packed) {
                        got[0] += readFully(chunk.asSlice(packed, length).asByteBuffer(), at);
                    }
                });
                MemorySegment filled = chunk.asSlice(0, got[0]);
                swap(filled, swapped);
                RuntimeAccess.unpack(filled, buffer, done);
                done += got[0];
                more = got[0] == wanted;
            }
        }
        return done;
    }

    void write(FileLayout view, long offset, MpiBuffer buffer, @Nullable TypeSignature swapped) {
        long step = chunkBytes(swapped);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment room = arena.allocate(Math.min(step, buffer.byteSize()));
            for (long done = 0; done < buffer.byteSize(); done += step) {
                MemorySegment chunk = room.asSlice(0, Math.min(step, buffer.byteSize() - done));
                RuntimeAccess.pack(buffer, done, chunk);
                swap(chunk, swapped);
                view.walk(
                        offset * view.unit() + done,
                        chunk.byteSize(),
                        (at, packed, length) ->
                                writeFully(chunk.asSlice(packed, length).asByteBuffer(), at));
            }
        }
    }

    private int readFully(ByteBuffer bytes, long position) {
        boolean ended = false;
        while (bytes.hasRemaining() && !ended) {
            ended = attempt("read", path, () -> resultOf(channel.read(bytes, position + bytes.position()))) < 0;
        }
        return bytes.position();
    }

    private void writeFully(ByteBuffer bytes, long position) {
        while (bytes.hasRemaining()) {
            attempt("write", path, () -> resultOf(channel.write(bytes, position + bytes.position())));
        }
    }

    private static int resultOf(Future<Integer> access) throws IOException {
        if (access.state() == Future.State.FAILED && access.exceptionNow() instanceof IOException failure) {
            throw failure;
        }
        return access.resultNow();
    }

    /** A chunk of mixed numbers holds whole elements, so that it splits none of the numbers. */
    private static long chunkBytes(@Nullable TypeSignature swapped) {
        return swapped == null || swapped.width() != TypeSignature.MIXED
                ? CHUNK_BYTES
                : Math.max(1, CHUNK_BYTES / swapped.bytes()) * swapped.bytes();
    }

    private static void swap(MemorySegment chunk, @Nullable TypeSignature swapped) {
        if (swapped != null) {
            swapped.forEachRun(chunk.byteSize(), (at, length, width) -> swap(chunk.asSlice(at, length), width));
        }
    }

    /** Reverses the bytes of each whole number of that width. */
    private static void swap(MemorySegment numbers, int width) {
        if (width > 1) {
            ValueLayout layout = switch (width) {
                case Short.BYTES -> ValueLayout.JAVA_SHORT_UNALIGNED;
                case Integer.BYTES -> ValueLayout.JAVA_INT_UNALIGNED;
                default -> ValueLayout.JAVA_LONG_UNALIGNED;
            };
            MemorySegment.copy(
                    numbers, layout, 0, numbers, layout.withOrder(ByteOrder.BIG_ENDIAN), 0, numbers.byteSize() / width);
        }
    }

    private static <T> T attempt(String verb, Path path, IoCall<T> step) {
        try {
            return step.run();
        } catch (IOException e) {
            String failure = "cannot " + verb + " " + path + ": ";
            throw switch (e) {
                case NoSuchFileException _ -> ERR_NO_SUCH_FILE.error(failure + "it, or its folder, does not exist", e);
                case FileAlreadyExistsException _ ->
                    ERR_FILE_EXISTS.error(failure + "it exists, and MODE_EXCL was given", e);
                case AccessDeniedException _ -> ERR_ACCESS.error(failure + "permission was denied", e);
                default -> (FullDisk.isCauseOf(e) ? ERR_NO_SPACE : ERR_IO).error(failure + e, e);
            };
        }
    }
}
