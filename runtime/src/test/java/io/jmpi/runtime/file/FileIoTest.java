package io.jmpi.runtime.file;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.CompletionHandler;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class FileIoTest {
    @Test
    void accessesMayEndLaterOnAnotherThreadEvenIfTheCallerIsInterrupted() {
        LateChannel channel = new LateChannel();
        FileIo io = new FileIo(Path.of("data"), channel, UncheckedIOException::new);
        byte[] merged = new byte[3];
        byte[] whole = new byte[4];

        Thread.currentThread().interrupt();
        try {
            io.write(FileTiling.WHOLE, 0, 4, 4, (_, chunk) -> chunk.fill((byte) 1));
            new FileStripe(0, new int[] {1, 2}).write(io, MemorySegment.ofArray(new byte[] {2, 3}));
            new FileStripe(0, new int[] {1, 3}).read(io, MemorySegment.ofArray(merged));
            assertThat(io.read(
                            FileTiling.WHOLE,
                            0,
                            4,
                            4,
                            (_, chunk) -> MemorySegment.copy(chunk, JAVA_BYTE, 0, whole, 0, 4)))
                    .isEqualTo(4);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }

        assertThat(merged).containsExactly(2, 3, 1);
        assertThat(whole).containsExactly(1, 2, 3, 1);
    }

    /** A file of four bytes. As on Windows, another thread ends each access, after the call has returned. */
    private static final class LateChannel extends AsynchronousFileChannel {
        private final byte[] content = new byte[4];

        @Override
        public Future<Integer> read(ByteBuffer to, long position) {
            int length = to.remaining();
            return later(length, () -> to.put(content, (int) position, length));
        }

        @Override
        public Future<Integer> write(ByteBuffer from, long position) {
            int length = from.remaining();
            return later(length, () -> from.get(content, (int) position, length));
        }

        private static Future<Integer> later(int length, Supplier<ByteBuffer> copy) {
            return CompletableFuture.supplyAsync(copy, CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS))
                    .thenApply(_ -> length);
        }

        @Override
        public <A> void read(
                ByteBuffer to, long position, A attachment, CompletionHandler<Integer, ? super A> handler) {
            throw new UnsupportedOperationException();
        }

        @Override
        public <A> void write(
                ByteBuffer from, long position, A attachment, CompletionHandler<Integer, ? super A> handler) {
            throw new UnsupportedOperationException();
        }

        @Override
        public long size() {
            return content.length;
        }

        @Override
        public AsynchronousFileChannel truncate(long size) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void force(boolean metaData) {
            throw new UnsupportedOperationException();
        }

        @Override
        public <A> void lock(
                long position,
                long size,
                boolean shared,
                A attachment,
                CompletionHandler<FileLock, ? super A> handler) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Future<FileLock> lock(long position, long size, boolean shared) {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileLock tryLock(long position, long size, boolean shared) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
