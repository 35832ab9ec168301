package io.jmpi.sys;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;

/**
 * Blocks from {@code malloc}, which merges free neighbours and so can reuse them for any size. An arena would not do,
 * since it frees only all of its blocks at once. The blocks are linked, so that closing can free the rest.
 */
public final class NativeHeap {
    private static final int NEXT = 0;
    private static final int PREVIOUS = 8;
    private static final int HEADER = 16;
    /** Once it has held this much and is empty again, it returns free pages to the system. */
    private static final long WORTH_TRIMMING = 32 << 20;

    private long first;
    private long bytes;
    private long peakBytes;

    /** Linked only if they are needed, which most jobs never do. */
    private static final class Libc {
        static final MethodHandle MALLOC = link("malloc", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
        static final MethodHandle FREE = link("free", FunctionDescriptor.ofVoid(JAVA_LONG));

        @SuppressWarnings("restricted")
        static MethodHandle link(String name, FunctionDescriptor descriptor) {
            Linker linker = Linker.nativeLinker();
            return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor);
        }
    }

    public long allocate(int size) {
        long header;
        try {
            header = (long) Libc.MALLOC.invokeExact((long) HEADER + size);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
        if (header == 0) {
            throw new OutOfMemoryError("malloc has no room for a message of " + size + " bytes that came early");
        }
        NativeMemory.putLong(header + NEXT, first);
        NativeMemory.putLong(header + PREVIOUS, 0);
        if (first != 0) {
            NativeMemory.putLong(first + PREVIOUS, header);
        }
        first = header;
        bytes += size;
        peakBytes = Math.max(peakBytes, bytes);
        return header + HEADER;
    }

    public void free(long block, int size) {
        long header = block - HEADER;
        long next = NativeMemory.getLong(header + NEXT);
        long previous = NativeMemory.getLong(header + PREVIOUS);
        if (previous == 0) {
            first = next;
        } else {
            NativeMemory.putLong(previous + NEXT, next);
        }
        if (next != 0) {
            NativeMemory.putLong(next + PREVIOUS, previous);
        }
        release(header);
        bytes -= size;
        if (bytes == 0 && peakBytes > WORTH_TRIMMING) {
            peakBytes = 0;
            trim();
        }
    }

    public void close() {
        while (first != 0) {
            long header = first;
            first = NativeMemory.getLong(header + NEXT);
            release(header);
        }
    }

    private static void release(long header) {
        try {
            Libc.FREE.invokeExact(header);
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

    /** Only glibc keeps the pages of small blocks, and only it has this call. */
    private static void trim() {
        if (Linker.nativeLinker().defaultLookup().find("malloc_trim").isPresent()) {
            try {
                var _ = (int) Libc.link("malloc_trim", FunctionDescriptor.of(JAVA_INT, JAVA_LONG))
                        .invokeExact(0L);
            } catch (Throwable thrown) {
                throw unchecked(thrown);
            }
        }
    }
}
