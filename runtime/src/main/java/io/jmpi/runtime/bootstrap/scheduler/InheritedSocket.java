package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.sys.Syscall;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;

/**
 * A socket that is known only by its number, which the JDK cannot adopt. It uses {@code recv} and
 * {@code send}, not {@code read} and {@code write}: if a wrapper has closed the socket, its number may by now be one of
 * the program's files, and these calls refuse a file.
 */
record InheritedSocket(int descriptor) implements ByteChannel {
    private static final int EINTR = 4;
    private static final int MSG_NOSIGNAL = 0x4000;

    @Override
    public int read(ByteBuffer target) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(target.remaining());
            int count = transfer(Syscall.RECVFROM, buffer, 0);
            target.put(buffer.asSlice(0, count).asByteBuffer());
            return count == 0 && target.hasRemaining() ? -1 : count;
        }
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(source.remaining()).copyFrom(MemorySegment.ofBuffer(source));
            int count = transfer(Syscall.SENDTO, buffer, MSG_NOSIGNAL);
            source.position(source.position() + count);
            return count;
        }
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    /** The descriptor stays open until the process exits. */
    @Override
    public void close() {}

    private int transfer(Syscall call, MemorySegment buffer, int flags) throws IOException {
        long count;
        do {
            count = call.attempt(descriptor, buffer.address(), buffer.byteSize(), flags, 0, 0);
        } while (count == -EINTR);
        if (count < 0) {
            throw new IOException("descriptor " + descriptor + " is not an open socket (errno " + -count + ")");
        }
        return (int) count;
    }
}
