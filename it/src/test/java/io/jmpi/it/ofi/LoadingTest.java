package io.jmpi.it.ofi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.it.Libfabrics;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.Provider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Finding a library and a provider, and what the user reads when that fails. */
class LoadingTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void libraryIsLoadedOncePerFile(Libfabrics.Installed installed) throws IOException {
        Libfabric libfabric = installed.load();
        Path link = Files.createSymbolicLink(folder.resolve("link.so"), installed.library());

        assertThat(libfabric.version()).isEqualTo(installed.version());
        assertThat(libfabric.path()).isEqualTo(installed.library().toRealPath().toString());
        assertThat(Libfabric.load(link.toString())).isSameAs(libfabric);
        Files.delete(link); // or JUnit warns of a link that leads out of its folder
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void providersComeBestFirst(Libfabrics.Installed installed) {
        Libfabric libfabric = installed.load();

        assertThat(libfabric.providers().stream().map(Provider::name).distinct())
                .endsWith("tcp", "shm")
                .doesNotContain("sockets", "udp", "net");
        assertThat(libfabric.providers()).doesNotHaveDuplicates().contains(new Provider("tcp", "127.0.0.1/32", "lo"));
        try (Endpoint endpoint = libfabric.open(new EndpointConfig(null, true, 1))) {
            assertThat(endpoint.provider())
                    .isEqualTo(libfabric.providers().getFirst().name());
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void unlistedProviderOpensByName(Libfabrics.Installed installed) {
        try (Endpoint endpoint = installed.load().open(new EndpointConfig("udp", true, 1))) {
            assertThat(endpoint.provider()).isEqualTo("udp");
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void unknownProviderListsTheAvailableOnes(Libfabrics.Installed installed) {
        for (String name : new String[] {"warp", "", "^tcp", ";", "ofi_rxm"}) {
            assertThatThrownBy(() -> installed.load().open(new EndpointConfig(name, true, 1)))
                    .isInstanceOf(OfiException.class)
                    .hasMessageContainingAll("\"" + name + "\"", installed.version(), "tcp, shm");
        }
    }

    @Test
    void missingFile() {
        assertRefused(folder.resolve("absent.so"), "No such file");
    }

    @Test
    void fileThatIsNoLibrary() throws IOException {
        assertRefused(Files.writeString(folder.resolve("notes.txt"), "text ".repeat(100)), "invalid ELF header");
    }

    @Test
    void otherLibrary() throws Exception {
        assertRefused(compile("int answer(void) { return 42; }"), "is not libfabric");
    }

    @Test
    void oldLibfabric() throws Exception {
        assertRefused(compile("unsigned fi_version(void) { return 1 << 16 | 16; }"), "1.16, which is too old");
    }

    private Path compile(String source) throws Exception {
        Files.writeString(folder.resolve("library.c"), source);
        Child.run(folder, "gcc", "-shared", "-fPIC", "-o", "library.so", "library.c");
        return folder.resolve("library.so");
    }

    private static void assertRefused(Path file, String cause) {
        assertThatThrownBy(() -> Libfabric.load(file.toString()))
                .isInstanceOf(OfiException.class)
                .hasMessageContainingAll(
                        file.getFileName().toString(), cause, "Install libfabric 1.17", "JMPI_LIBFABRIC");
    }
}
