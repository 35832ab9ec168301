package io.jmpi.sys;

import static io.jmpi.sys.NativeLibrary.LIBC;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Finds out, and changes, what another library's {@code dlopen} of a name would give. */
public final class DynamicLinker {
    private static final int RTLD_LAZY = 1;
    private static final int RTLD_NOLOAD = 4;
    private static final int MFD_CLOEXEC = 1;

    // The names are those of elf.h.
    private static final short ET_DYN = 3;
    private static final short EM_X86_64 = 62;
    private static final short EM_AARCH64 = 183;
    private static final int PT_LOAD = 1;
    private static final int PT_DYNAMIC = 2;
    private static final int PT_GNU_STACK = 0x6474e551;
    private static final int PF_R_AND_W = 6;
    private static final int DT_NULL = 0;
    private static final int DT_NEEDED = 1;
    private static final int DT_STRTAB = 5;
    private static final int DT_SYMTAB = 6;
    private static final int DT_STRSZ = 10;
    private static final int DT_SONAME = 14;

    private static final short HEADER_BYTES = 64;
    private static final short SEGMENT_BYTES = 56;
    private static final short SEGMENTS = 3;
    private static final int DYNAMIC_BYTES = 6 * 2 * Long.BYTES;
    private static final int SYMBOL_BYTES = 24;
    private static final int LARGEST_PAGE = 64 << 10;

    private DynamicLinker() {}

    /** Whether the process holds a library of this name. This loads none. */
    public static boolean isLoaded(String name) {
        return opens(name, RTLD_NOLOAD);
    }

    /** Whether a library of this name is loaded or can be. One that was not is unloaded again. */
    public static boolean canLoad(String name) {
        return opens(name, 0);
    }

    /** A function of the library of this name, which is then loaded for good, or null if there is none. */
    public static @Nullable MemorySegment function(String library, String name) {
        long handle = open(library, 0);
        try (Arena arena = Arena.ofConfined()) {
            long address = handle == 0 ? 0 : LIBC.callLong("dlsym", handle, Native.string(arena, name));
            return address == 0 ? null : MemorySegment.ofAddress(address);
        }
    }

    /**
     * Loads {@code target} for good, and has {@code alias} lead to its functions in this process, as a symbolic link on
     * the linker's path would. Returns false if the system does not allow that.
     *
     * <p>The linker compares a name with the sonames of the loaded libraries before it searches, and {@code dlsym}
     * searches a library's dependencies. So the alias is an empty library, in memory, that depends on the target.
     */
    public static boolean addAlias(String alias, String target) {
        assert NonBlocking.mayBlock("loading a library");
        int fd;
        try (Arena arena = Arena.ofConfined()) {
            fd = LIBC.callInt("memfd_create", Native.string(arena, alias), MFD_CLOEXEC);
        }
        if (fd < 0) {
            return false;
        }
        // On success the descriptor stays open, because the linker also knows the library by this path.
        try {
            String path = Path.of("/proc/self").toRealPath() + "/fd/" + fd;
            try (FileOutputStream file = new FileOutputStream(path)) {
                file.write(emptyLibrary(alias, target));
            }
            if (open(path, 0) != 0) {
                return true;
            }
        } catch (IOException withoutProc) {
            // As any other refusal.
        }
        LIBC.callInt("close", fd);
        return false;
    }

    private static boolean opens(String name, int flags) {
        long handle = open(name, flags);
        if (handle != 0) {
            LIBC.callInt("dlclose", handle);
        }
        return handle != 0;
    }

    private static long open(String name, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            return LIBC.callLong("dlopen", Native.string(arena, name), RTLD_LAZY | flags);
        }
    }

    /** An ELF file with no code, and no symbol but the null one. */
    private static byte[] emptyLibrary(String soname, String needed) {
        byte[] strings = ("\0" + soname + "\0" + needed + "\0").getBytes(UTF_8);
        int dynamicAt = HEADER_BYTES + SEGMENTS * SEGMENT_BYTES;
        int symbolsAt = dynamicAt + DYNAMIC_BYTES;
        int stringsAt = symbolsAt + SYMBOL_BYTES;
        ByteBuffer file = ByteBuffer.allocate(stringsAt + strings.length).order(ByteOrder.LITTLE_ENDIAN);

        file.put(new byte[] {0x7f, 'E', 'L', 'F', /* 64 bits */ 2, /* little-endian */ 1, /* version */ 1});
        file.position(16).putShort(ET_DYN).putShort(Syscall.isX86() ? EM_X86_64 : EM_AARCH64);
        file.putInt(/* e_version */ 1).putLong(/* e_entry */ 0).putLong(/* e_phoff */ HEADER_BYTES);
        file.putLong(/* e_shoff */ 0).putInt(/* e_flags */ 0);
        file.putShort(HEADER_BYTES).putShort(SEGMENT_BYTES).putShort(SEGMENTS).position(HEADER_BYTES);

        putSegment(file, PT_LOAD, 0, file.capacity(), LARGEST_PAGE);
        putSegment(file, PT_DYNAMIC, dynamicAt, DYNAMIC_BYTES, Long.BYTES);
        putSegment(file, PT_GNU_STACK, 0, 0, 0); // or else the linker makes every thread's stack executable

        file.putLong(DT_SONAME).putLong(1);
        file.putLong(DT_NEEDED).putLong(soname.getBytes(UTF_8).length + 2L);
        file.putLong(DT_SYMTAB).putLong(symbolsAt);
        file.putLong(DT_STRTAB).putLong(stringsAt);
        file.putLong(DT_STRSZ).putLong(strings.length);
        file.putLong(DT_NULL).putLong(0);
        return file.put(stringsAt, strings).array();
    }

    /** A segment lies at the same place in the file and in memory, and has the same size in both. */
    private static void putSegment(ByteBuffer file, int type, long at, long bytes, long alignment) {
        file.putInt(type).putInt(PF_R_AND_W).putLong(at).putLong(at).putLong(at);
        file.putLong(bytes).putLong(bytes).putLong(alignment);
    }
}
