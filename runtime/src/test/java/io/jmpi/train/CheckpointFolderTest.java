package io.jmpi.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class CheckpointFolderTest {
    /** A zip file is like Windows here: it is not POSIX, and it refuses to open a folder. */
    @Test
    void aFolderIsCreatedAndSyncedOnAFileSystemThatCannotOpenFolders(@TempDir Path temp) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(temp.resolve("files.zip"), Map.of("create", "true"))) {
            CheckpointFolder folder = new CheckpointFolder(zip.getPath("/runs/first"));

            folder.create();
            folder.sync();

            assertThat(Files.isDirectory(folder.path())).isTrue();
            assertThatIOException()
                    .isThrownBy(() -> FileChannel.open(folder.path()).close());
        }
    }
}
