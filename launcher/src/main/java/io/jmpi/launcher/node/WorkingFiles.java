package io.jmpi.launcher.node;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.program.Preload;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.UUID;

/**
 * Puts the files of {@code --preload-files} into a working directory for as long as the job runs. Hosts may share that
 * directory with each other or with the launcher, so a file appears whole or not at all, and none is ever replaced.
 */
public final class WorkingFiles {
    private WorkingFiles() {}

    /** {@code root} holds the copies that the launcher has sent. On its own host it is the root of the file system. */
    public static void place(Preload preload, Path root, Path directory, Reaper reaper) {
        preload.files().forEach((name, original) -> {
            Path source = Preload.copyOf(Path.of(original), root);
            Path target = directory.resolve(name);
            try {
                if (original.equals(Preload.FOLDER)) {
                    createFolder(target, reaper);
                    return;
                }
                if (!Files.exists(target)) {
                    copy(source, target, reaper);
                }
                if (Files.mismatch(source, target) >= 0) {
                    throw new LaunchException(target + " exists, and differs from the file that --preload-files"
                            + " brings; remove it, or give another --wdir");
                }
            } catch (IOException e) {
                throw new LaunchException("cannot write " + target + " (" + e + "); give another --wdir", e);
            }
        });
    }

    private static void copy(Path source, Path target, Reaper reaper) throws IOException {
        createFolder(Objects.requireNonNull(target.getParent()), reaper);
        Path part = target.resolveSibling(".jmpi-" + UUID.randomUUID());
        try {
            Files.copy(source, part, StandardCopyOption.COPY_ATTRIBUTES);
            Files.move(part, target);
            reaper.copied(source, target);
        } catch (FileAlreadyExistsException ignored) {
            // Another host was quicker.
        } finally {
            Files.deleteIfExists(part);
        }
    }

    private static void createFolder(Path folder, Reaper reaper) throws IOException {
        if (!Files.isDirectory(folder)) {
            createFolder(Objects.requireNonNull(folder.getParent()), reaper);
            reaper.created(Files.createDirectories(folder));
        }
    }
}
