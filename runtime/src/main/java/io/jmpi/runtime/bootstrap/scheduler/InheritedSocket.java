package io.jmpi.runtime.bootstrap.scheduler;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.sys.Syscall;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Streams over a socket that is known only by its number, which the JDK cannot adopt. They use {@code recv} and
 * {@code send}, not {@code read} and {@code write}: if a wrapper has closed the socket, its number may by now be one of
 * the program's files, and these calls refuse a file.
 */
final class InheritedSocket {
    private static final int EINTR = 4;
    private static final int MSG_NOSIGNAL = 0x4000;

    private final int descriptor;

    InheritedSocket(int descriptor) {
        this.descriptor = descriptor;
    }

    InputStream input() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                try (Arena arena = Arena.ofConfined()) {
                    MemorySegment buffer = arena.allocate(length);
                    int count = transfer(Syscall.RECVFROM, buffer, 0);
                    MemorySegment.copy(buffer, JAVA_BYTE, 0, bytes, offset, count);
                    return count == 0 && length > 0 ? -1 : count;
                }
            }
        };
    }

    OutputStream output() {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                try (Arena arena = Arena.ofConfined()) {
                    MemorySegment rest = arena.allocate(length);
                    MemorySegment.copy(bytes, offset, rest, JAVA_BYTE, 0, length);
                    while (rest.byteSize() > 0) {
                        rest = rest.asSlice(transfer(Syscall.SENDTO, rest, MSG_NOSIGNAL));
                    }
                }
            }
        };
    }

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
