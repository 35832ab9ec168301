package io.jmpi.runtime.bootstrap.scheduler;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Streams over a socket that is known only by its number, which the JDK cannot adopt. They use {@code recv} and
 * {@code send}, not {@code read} and {@code write}: if a wrapper has closed the socket, its number may by now be one of
 * the program's files, and these calls refuse a file.
 */
final class InheritedSocket {
    private static final int EINTR = 4;
    private static final int MSG_NOSIGNAL = 0x4000;

    private static final MethodHandle RECV = link("recv");
    private static final MethodHandle SEND = link("send");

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
                    int count = transfer(RECV, buffer, 0);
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
                        rest = rest.asSlice(transfer(SEND, rest, MSG_NOSIGNAL));
                    }
                }
            }
        };
    }

    private int transfer(MethodHandle call, MemorySegment buffer, int flags) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            while (true) {
                long count = invoke(call, state, buffer, flags);
                if (count >= 0) {
                    return (int) count;
                }
                // On Linux the captured state is errno alone.
                int errno = state.get(JAVA_INT, 0);
                if (errno != EINTR) {
                    throw new IOException("descriptor " + descriptor + " is not an open socket (errno " + errno + ")");
                }
            }
        }
    }

    private long invoke(MethodHandle call, MemorySegment state, MemorySegment buffer, int flags) {
        try {
            return (long) call.invokeExact(state, descriptor, buffer, buffer.byteSize(), flags);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a downcall throws nothing checked", e);
        }
    }

    @SuppressWarnings("restricted")
    private static MethodHandle link(String name) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name),
                FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT),
                Linker.Option.captureCallState("errno"));
    }
}
