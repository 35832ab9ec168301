package io.jmpi.runtime.jvm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JvmCommandTest {
    @TempDir
    Path folder;

    @Test
    void aSpawnedJvmHasItsOwnClassPathAheadOfItsParents() throws IOException {
        assertThat(spawn("--limit-modules", "java.se", "--class-path=a:b", "Main", "-cp", "x"))
                .startsWith(JvmCommand.java(), JvmCommand.NATIVE_ACCESS)
                .endsWith(
                        "--limit-modules=java.se", "-cp", "a:b:" + JvmCommand.inheritedClassPath(), "Main", "-cp", "x");
    }

    @Test
    void aSpawnedJarRunsFromTheClassPath() throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        new JarOutputStream(Files.newOutputStream(folder.resolve("library.jar")), manifest).close();
        manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, "a.Main");
        new JarOutputStream(Files.newOutputStream(folder.resolve("app.jar")), manifest).close();

        assertThat(spawn("-jar", "app.jar", "1"))
                .endsWith("-cp", "app.jar:" + JvmCommand.inheritedClassPath(), "a.Main", "1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> spawn("-jar", "library.jar"))
                .withMessageContaining("no Main-Class");
    }

    @Test
    void anIncompleteCommandIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> spawn("-ea")).withMessageContaining("no main class");
        assertThatIllegalArgumentException().isThrownBy(() -> spawn("-cp")).withMessage("-cp needs a value");
    }

    @Test
    void aLaunchedModuleFindsJmpiOnItsModulePath() {
        Program program = Program.parse("/opt/java", List.of("-p", "mods", "-m", "app/a.Main"), ".");

        assertThat(JvmCommand.forLaunch(program, 6, "jmpi.jar", Map.of()))
                .startsWith("/opt/java")
                .contains("-XX:MaxRAMPercentage=10.0", "--module-path=mods:jmpi.jar")
                .endsWith("-m", "app/a.Main");
    }

    private List<String> spawn(String... args) throws IOException {
        return JvmCommand.forSpawn("java", List.of(args), folder, Map.of());
    }
}
