package io.jmpi.accelerator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings("restricted")
class LoadedLibrariesTest {
    private final LoadedLibraries libraries = new LoadedLibraries();

    @TempDir
    Path folder;

    /** A framework may unpack its libraries into a temporary folder, and delete them once they are loaded. */
    @Test
    void aNewLibraryIsReportedOnceEvenIfItsFileIsGone() throws IOException {
        Path file = newLibrary("unpacked");
        assertThat(news()).anyMatch(name -> name.endsWith("libjvm.so"));

        SymbolLookup.libraryLookup(file, Arena.global());
        Files.delete(file);

        assertThat(libraries.hasNew()).isTrue();
        assertThat(news()).contains(file.toString());
        assertThat(news()).doesNotContain(file.toString());
        assertThat(libraries.hasNew()).isFalse();
    }

    @Test
    void librariesThatComeAndGoHideNoneThatStays() throws Exception {
        Path first = newLibrary("first");
        Path second = newLibrary("second");
        Path lasting = newLibrary("lasting");
        Runnable loadAndUnload = () -> {
            for (int round = 0; round < 500; round++) {
                try (Arena arena = Arena.ofConfined()) {
                    SymbolLookup.libraryLookup(first, arena);
                    SymbolLookup.libraryLookup(second, arena);
                    if (round == 250) {
                        SymbolLookup.libraryLookup(lasting, Arena.global());
                    }
                }
            }
        };
        FutureTask<Boolean> loader = new FutureTask<>(loadAndUnload, true);
        Thread.ofPlatform().daemon().start(loader);

        List<String> seen = new ArrayList<>();
        while (!loader.isDone()) {
            seen.addAll(news());
        }
        loader.get();
        seen.addAll(news());

        assertThat(seen).containsOnlyOnce(lasting.toString());
    }

    private List<String> news() {
        List<String> names = new ArrayList<>();
        libraries.forEachNew(names::add);
        return names;
    }

    /** A copy of one of the JDK's smallest libraries. */
    private Path newLibrary(String name) throws IOException {
        Path original = Path.of(System.getProperty("java.home"), "lib", "libsyslookup.so");
        return Files.copy(original, folder.resolve("lib" + name + ".so")).toRealPath();
    }
}
