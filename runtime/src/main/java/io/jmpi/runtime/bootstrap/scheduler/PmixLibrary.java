package io.jmpi.runtime.bootstrap.scheduler;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds libpmix and calls it. No function is called more than thrice, so each is linked when it is called. */
@SuppressWarnings("restricted")
final class PmixLibrary {
    private static final String SYSTEM_LIBRARY = "libpmix.so.2";
    private static final String CURE = "; set JMPI_LIBPMIX to the libpmix that the launcher uses";

    /** Open MPI 4 builds its own PMIx into this component, and then has no libpmix. */
    private static final String OPEN_MPI_COMPONENT = "mca_pmix_pmix3x.so";

    private static final int RTLD_LAZY_GLOBAL = 0x1 | 0x100;

    private final String name;
    private final SymbolLookup symbols;

    private PmixLibrary(String name, SymbolLookup symbols) {
        this.name = name;
        this.symbols = symbols;
    }

    /** Loads {@code chosen}, or else the launcher's own library, or else the system's. */
    static PmixLibrary load(@Nullable String chosen) throws IOException {
        String name = chosen != null ? chosen : Objects.requireNonNullElse(launchersOwn(), SYSTEM_LIBRARY);
        try {
            if (isComponent(name)) {
                loadGlobally(name);
            }
            // Never unloaded: it has a thread of its own.
            return new PmixLibrary(name, SymbolLookup.libraryLookup(name, Arena.global()));
        } catch (IllegalArgumentException e) {
            throw new IOException("cannot load " + name + CURE, e);
        }
    }

    /** Calls a function that returns a status. Segments go as pointers, longs as sizes, and integers as they are. */
    void call(String function, Object... arguments) throws IOException {
        int status = (int) invoke(function, JAVA_INT, arguments);
        if (status != PmixAbi.PMIX_SUCCESS) {
            String text = string((MemorySegment) invoke("PMIx_Error_string", ADDRESS, status));
            throw new IOException(function + " of " + name + " returned " + text + " (" + status + ")");
        }
    }

    static MemorySegment struct(MemorySegment pointer, long bytes) {
        return pointer.reinterpret(bytes);
    }

    static String string(MemorySegment pointer) {
        return pointer.address() == 0 ? "" : pointer.reinterpret(Long.MAX_VALUE).getString(0);
    }

    private Object invoke(String function, MemoryLayout result, Object... arguments) throws IOException {
        Optional<MemorySegment> symbol = symbols.find(function);
        if (symbol.isEmpty()) {
            throw new IOException(name + " has no " + function + CURE);
        }
        return invoke(symbol.get(), result, arguments);
    }

    private static Object invoke(MemorySegment function, MemoryLayout result, Object... arguments) {
        MemoryLayout[] layouts = new MemoryLayout[arguments.length];
        for (int i = 0; i < layouts.length; i++) {
            layouts[i] = arguments[i] instanceof MemorySegment
                    ? ADDRESS
                    : arguments[i] instanceof Long ? JAVA_LONG : JAVA_INT;
        }
        try {
            return Linker.nativeLinker()
                    .downcallHandle(function, FunctionDescriptor.of(result, layouts))
                    .invokeWithArguments(arguments);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a downcall throws nothing checked", e);
        }
    }

    private static boolean isComponent(String path) {
        return path.contains(OPEN_MPI_COMPONENT);
    }

    /**
     * The component's own plugins name no library, and expect to find its symbols among the global ones. If this fails,
     * so does the ordinary load that follows, which reports it.
     */
    private static void loadGlobally(String name) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment dlopen = Linker.nativeLinker().defaultLookup().findOrThrow("dlopen");
            invoke(dlopen, ADDRESS, arena.allocateFrom(name), RTLD_LAZY_GLOBAL);
        }
    }

    /** An Open MPI often brings a libpmix that is on no search path. Its daemon, an ancestor, has that one mapped. */
    private static @Nullable String launchersOwn() {
        Optional<ProcessHandle> ancestor = ProcessHandle.current().parent();
        for (; ancestor.isPresent(); ancestor = ancestor.get().parent()) {
            try {
                byte[] maps =
                        Files.readAllBytes(Path.of("/proc/" + ancestor.get().pid() + "/maps"));
                for (String line : new String(maps, UTF_8).split("\n", -1)) {
                    if (line.contains("/libpmix.so") || isComponent(line)) {
                        String path = line.substring(line.indexOf('/'));
                        // It may have been upgraded since, or lie outside this container.
                        return Files.isReadable(Path.of(path)) ? path : null;
                    }
                }
            } catch (IOException anotherUsers) {
                return null;
            }
        }
        return null;
    }
}
