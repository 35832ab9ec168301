package io.jmpi.it.device.flags;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jmpi.it.Libfabrics;
import io.jmpi.ofi.Libfabric;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The library of {@code src/test/c/front} in front of one libfabric, which then seems built for accelerators. Give
 * {@link #library} to the setting {@code libfabric}. Its orders and its journal are those of this process alone.
 */
public final class Front {
    /** The ways to register memory, in the order of {@code enum front_way}. */
    public enum Way {
        HOST,
        ADDRESS,
        DMABUF
    }

    static final Path BUILT = Path.of(System.getProperty("jmpi.test.root"), "it/target/doubles/front");

    private static final Map<Path, Front> FRONTS = new ConcurrentHashMap<>();

    private final Path library;

    private Front(Path behind) {
        // The linker tells libraries apart by their files, so each front is a copy.
        try {
            Path folder = removedAtExit(Files.createTempDirectory(BUILT, "copy"));
            library = removedAtExit(Files.copy(BUILT.resolve("libfront.so"), folder.resolve("libfront.so")));
            removedAtExit(Files.createSymbolicLink(folder.resolve("libfront.so.behind"), behind));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        load(); // the product must be the first to load a libfabric, since it keeps the JVM's signal handlers
    }

    /** The one front of this library, which may be one of {@link Libfabrics} or of a simulated card. */
    public static Front of(Path behind) {
        return FRONTS.computeIfAbsent(behind, Front::new);
    }

    private static Path removedAtExit(Path file) {
        file.toFile().deleteOnExit();
        return file;
    }

    public Path library() {
        return library;
    }

    public Libfabric load() {
        return Libfabric.load(library.toString());
    }

    /** Empties the journal and withdraws all orders. */
    public void reset() {
        call(function("front_reset"), FunctionDescriptor.ofVoid());
    }

    /** Has such registrations fail with a positive error number, or with 0 work again. */
    public void refuse(Way way, int error) {
        call(
                function("front_refuse_registration"),
                FunctionDescriptor.ofVoid(JAVA_INT, JAVA_INT),
                way.ordinal(),
                error);
    }

    /** Has {@code fi_getinfo} find nothing with {@code FI_HMEM}. */
    public void refuseHmem() {
        call(function("front_refuse_hmem"), FunctionDescriptor.ofVoid());
    }

    /** Has efa find that its card cannot reach CUDA's memory. */
    public void refusePeerAccess() {
        call(function("front_refuse_peer_access"), FunctionDescriptor.ofVoid());
    }

    /** Gives every provider the inject fault that efa had before 2.0. */
    public void spreadInjectFault() {
        call(function("front_spread_inject_fault"), FunctionDescriptor.ofVoid());
    }

    /** What has happened since the last {@link #reset}. */
    @SuppressWarnings("restricted")
    public Journal journal() {
        MemorySegment text = (MemorySegment) call(function("front_journal"), FunctionDescriptor.of(ADDRESS));
        try {
            return Journal.parse(text.reinterpret(Long.MAX_VALUE).getString(0));
        } finally {
            call(Linker.nativeLinker().defaultLookup().findOrThrow("free"), FunctionDescriptor.ofVoid(ADDRESS), text);
        }
    }

    @SuppressWarnings("restricted")
    private MemorySegment function(String name) {
        return SymbolLookup.libraryLookup(library, Arena.global()).findOrThrow(name);
    }

    @SuppressWarnings("restricted")
    private static Object call(MemorySegment function, FunctionDescriptor type, Object... arguments) {
        try {
            return Linker.nativeLinker().downcallHandle(function, type).invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
