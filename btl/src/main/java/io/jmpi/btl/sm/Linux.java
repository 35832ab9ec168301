package io.jmpi.btl.sm;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.btl.TransportException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The system calls behind shared memory. They share two handles, since each handle costs start-up time. */
final class Linux {
    private static final boolean X86 = isX86();

    private static final long AT_FDCWD = -100;
    private static final long O_RDWR_CLOEXEC = 0x2 | 0x80000;
    private static final long MFD_CLOEXEC = 0x1;
    private static final long PROT_READ_WRITE = 0x1 | 0x2;
    private static final long MAP_SHARED = 0x1;
    private static final long FALLOC_PUNCH_HOLE_KEEP_SIZE = 0x2 | 0x1;
    private static final long SEEK_END = 2;
    private static final long FUTEX_WAIT = 0;
    private static final long FUTEX_WAKE = 1;

    private static final MethodHandle WITH_ERRNO =
            linkSyscall(Linker.Option.firstVariadicArg(1), Linker.Option.captureCallState("errno"));

    /** For the message path, since capturing errno allocates unless the compiler can see through it. */
    private static final MethodHandle WITHOUT_ERRNO = linkSyscall(Linker.Option.firstVariadicArg(1));

    private enum Call {
        CLOSE(3, 57),
        FALLOCATE(285, 47),
        FTRUNCATE(77, 46),
        FUTEX(202, 98),
        GETEUID(107, 175),
        GETPID(39, 172),
        LSEEK(8, 62),
        MEMFD_CREATE(319, 279),
        MMAP(9, 222),
        MUNMAP(11, 215),
        OPENAT(257, 56),
        PROCESS_VM_READV(310, 270),
        PROCESS_VM_WRITEV(311, 271);

        final long number;

        Call(int x86, int arm) {
            number = X86 ? x86 : arm;
        }
    }

    private Linux() {}

    static int processId() {
        return (int) checked(Call.GETPID, 0, 0, 0, 0, 0, 0);
    }

    static int userId() {
        return (int) checked(Call.GETEUID, 0, 0, 0, 0, 0, 0);
    }

    static int createMemoryFile(String name) {
        try (Arena arena = Arena.ofConfined()) {
            return (int) checked(Call.MEMFD_CREATE, arena.allocateFrom(name).address(), MFD_CLOEXEC, 0, 0, 0, 0);
        }
    }

    static int open(String path) {
        try (Arena arena = Arena.ofConfined()) {
            return (int) checked(Call.OPENAT, AT_FDCWD, arena.allocateFrom(path).address(), O_RDWR_CLOEXEC, 0, 0, 0);
        }
    }

    static void close(int fd) {
        checked(Call.CLOSE, fd, 0, 0, 0, 0, 0);
    }

    static long size(int fd) {
        return checked(Call.LSEEK, fd, 0, SEEK_END, 0, 0, 0);
    }

    static void resize(int fd, long size) {
        checked(Call.FTRUNCATE, fd, size, 0, 0, 0, 0);
    }

    /** Gives a range's pages back to the system. The range then reads as zeros in every mapping. */
    static void punchHole(int fd, long offset, long length) {
        checked(Call.FALLOCATE, fd, FALLOC_PUNCH_HOLE_KEEP_SIZE, offset, length, 0, 0);
    }

    static long map(int fd, long offset, long length) {
        return checked(Call.MMAP, 0, length, PROT_READ_WRITE, MAP_SHARED, fd, offset);
    }

    static void unmap(long address, long length) {
        checked(Call.MUNMAP, address, length, 0, 0, 0, 0);
    }

    static void futexWait(long address, int expected, long timespec) {
        syscall(Call.FUTEX, address, FUTEX_WAIT, expected, timespec, 0, 0, MemorySegment.NULL);
    }

    static void futexWakeAll(long address) {
        syscall(Call.FUTEX, address, FUTEX_WAKE, Integer.MAX_VALUE, 0, 0, 0, MemorySegment.NULL);
    }

    /**
     * Copies between this process and another, and returns the number of bytes or -1.
     *
     * @param pinned a segment whose arena must stay open for the length of the call
     */
    static long copyAcross(boolean write, int pid, long localVector, long remoteVector, MemorySegment pinned) {
        Call call = write ? Call.PROCESS_VM_WRITEV : Call.PROCESS_VM_READV;
        return syscall(call, pid, localVector, 1, remoteVector, 1, 0, pinned);
    }

    private static long checked(Call call, long a, long b, long c, long d, long e, long f) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            long result = (long) WITH_ERRNO.invokeExact(errno, call.number, a, b, c, d, e, f, MemorySegment.NULL);
            if (result == -1) {
                throw new TransportException(call + " failed: " + explain(errno.get(JAVA_INT, 0)));
            }
            return result;
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    private static String explain(int errno) {
        return switch (errno) {
            case 1, 13, 38 -> "not permitted (errno " + errno + "); check the container's security profile";
            case 12 -> "out of memory or address space; check ulimit -v and vm.max_map_count";
            case 23, 24 -> "too many open files; raise ulimit -n";
            case 27 -> "over the file size limit, which also covers shared memory; raise ulimit -f";
            default -> "errno " + errno;
        };
    }

    private static long syscall(Call call, long a, long b, long c, long d, long e, long f, MemorySegment pinned) {
        try {
            return (long) WITHOUT_ERRNO.invokeExact(call.number, a, b, c, d, e, f, pinned);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** A downcall throws nothing checked, whatever its handle declares. */
    private static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return (RuntimeException) thrown;
    }

    /** The last argument is one that the kernel never sees: FFM keeps an arena open only for a call's arguments. */
    @SuppressWarnings("restricted")
    private static MethodHandle linkSyscall(Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow("syscall"),
                FunctionDescriptor.of(
                        JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
                        ADDRESS),
                options);
    }

    private static boolean isX86() {
        String platform = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        return switch (platform) {
            case "Linux on amd64" -> true;
            case "Linux on aarch64" -> false;
            default -> throw new TransportException("jmpi needs Linux on amd64 or aarch64, and this is " + platform);
        };
    }
}
