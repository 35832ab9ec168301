package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code scripts/archives.sh}, with a mock of the JVM that writes the archives. */
class ClassArchivesTest {
    @TempDir
    Path folder;

    @Test
    void anUpgradeWithTheSameSizesAndTimesReplacesTheArchives() throws IOException {
        Path java = Files.createDirectory(folder.resolve("bin")).resolve("java");
        Files.writeString(java, "#!/bin/sh\ntouch \"$TMPDIR/rank.jsa\"\n");
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));

        unpack("one");
        Path first = findArchives();
        assertThat(first.resolve("rank.jsa")).exists();
        assertThat(findArchives()).isEqualTo(first);

        unpack("two");
        Path second = findArchives();
        assertThat(second.resolve("rank.jsa")).exists();
        assertThat(first).doesNotExist();
    }

    private void unpack(String content) throws IOException {
        Files.setLastModifiedTime(Files.writeString(folder.resolve("jmpi.jar"), content), FileTime.fromMillis(0));
    }

    private Path findArchives() {
        String script = """
                . scripts/progress.sh && . scripts/archives.sh
                JAVA_HOME=$0 jmpi_jar=$0/jmpi.jar
                find_archives "$0/archives"
                printf %s "$jmpi_archives"
                """;
        return Path.of(Jmpirun.command("sh", "-c", script, folder.toString())
                .env("JMPI_NO_ARCHIVES", null)
                .directory(Jmpirun.ROOT)
                .run()
                .assertSuccess()
                .stdout());
    }
}
