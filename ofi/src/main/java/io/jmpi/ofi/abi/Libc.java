package io.jmpi.ofi.abi;

import io.jmpi.sys.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/** The C library's functions, by name. None is on the data path. */
public final class Libc {
    private Libc() {}

    static MemorySegment function(String name) {
        return Linker.nativeLinker().defaultLookup().findOrThrow(name);
    }

    public static long call(String name, long... arguments) {
        return Native.call(function(name), arguments);
    }

    public static int callInt(String name, long... arguments) {
        return Native.callInt(function(name), arguments);
    }

    /** Copies a string for the length of a call. */
    public static long string(Arena arena, String text) {
        return arena.allocateFrom(text).address();
    }

    /** Returns zeroed room for any of the structs in {@link Abi}. */
    public static long struct(Arena arena) {
        return arena.allocate(Abi.STRUCT_ROOM, Long.BYTES).address();
    }
}
