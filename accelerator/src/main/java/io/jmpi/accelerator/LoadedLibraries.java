package io.jmpi.accelerator;

import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the shared libraries that the process has loaded since it was last asked. Thread-safe.
 *
 * <p>The dynamic linker keeps a list of {@code struct link_map}, and appends each new library to it. So there is a new
 * library exactly if the last known one has a successor, which takes one read to find out. {@code dl_iterate_phdr}
 * would take the linker's lock and an upcall for each buffer.
 *
 * <p>The last known library is held open, because the linker frees the entry of a library that it unloads.
 */
public final class LoadedLibraries {
    private static final int RTLD_LAZY = 1;
    private static final int RTLD_NOLOAD = 4;
    private static final int RTLD_DI_LINKMAP = 2;

    // The offsets of l_name, l_ld and l_next in a struct link_map.
    private static final int NAME = 8;
    private static final int DYNAMIC_SECTION = 16;
    private static final int NEXT = 24;

    /** An entry that fails so often cannot be opened by its name. After one failure, it may just be a new one. */
    private static final int ATTEMPTS = 8;

    private final NativeLibrary libc = NativeLibrary.LIBC;
    private volatile OpenLibrary last = withEntry(libc.callLong("dlopen", /* the program */ 0, RTLD_LAZY));

    /** A handle from {@code dlopen}, and the address of that library's {@code link_map}. */
    private record OpenLibrary(long handle, long entry) {}

    /** Whether {@link #forEachNew} has anything to report. This takes no lock and makes no call. */
    public boolean hasNew() {
        OpenLibrary known = last;
        long next = read(known.entry, NEXT);
        // Another thread may have closed that library before the read, and then the value is worthless.
        VarHandle.acquireFence();
        return next != 0 || known.entry != last.entry;
    }

    /**
     * Gives {@code action} the file name of each new library, in the order of loading.
     *
     * <p>Until a library is held open, another thread may unload it, and the linker may reuse its entry for one that is
     * further down the list. So an entry counts only if it is still in its place afterwards.
     */
    public synchronized void forEachNew(Consumer<String> action) {
        int skipped = 0;
        int failures = 0;
        for (long next = successor(0); next != 0; next = successor(skipped)) {
            OpenLibrary library = tryOpen(next);
            if (successor(skipped) != next) {
                if (library != null) {
                    libc.callInt("dlclose", library.handle);
                }
                skipped = 0;
                failures = 0;
            } else if (library != null) {
                OpenLibrary previous = last;
                action.accept(NativeMemory.getString(read(library.entry, NAME)));
                last = library;
                libc.callInt("dlclose", previous.handle);
                skipped = 0;
                failures = 0;
            } else if (++failures == ATTEMPTS) {
                skipped++;
                failures = 0;
            }
        }
    }

    /** Another thread may free the entry meanwhile, so the pointers in it are left to the linker to check. */
    private @Nullable OpenLibrary tryOpen(long entry) {
        try (CallArgs info = new CallArgs()) {
            if (libc.callInt("dladdr", read(entry, DYNAMIC_SECTION), info.address(0)) == 0) {
                return null;
            }
            long handle = libc.callLong("dlopen", /* dli_fname */ info.get(0), RTLD_LAZY | RTLD_NOLOAD);
            if (handle == 0) {
                return null;
            }
            OpenLibrary library = withEntry(handle);
            if (library.entry != entry) {
                libc.callInt("dlclose", handle);
                return null;
            }
            return library;
        }
    }

    /** The entry that follows the last known one and {@code skipped} others, or 0. */
    private long successor(int skipped) {
        long each = read(last.entry, NEXT);
        for (int left = skipped; left > 0 && each != 0; left--) {
            each = read(each, NEXT);
        }
        return each;
    }

    private OpenLibrary withEntry(long handle) {
        try (CallArgs entry = new CallArgs()) {
            if (libc.callInt("dlinfo", handle, RTLD_DI_LINKMAP, entry.address(0)) != 0) {
                throw new AcceleratorException("the dynamic linker does not list the loaded libraries, so jmpi cannot"
                        + " tell device memory from the host's. Set accelerators=none if there is no device");
            }
            return new OpenLibrary(handle, entry.get(0));
        }
    }

    private static long read(long entry, int field) {
        return NativeMemory.getLong(entry + field);
    }
}
