package io.jmpi.compat.file;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Recognises {@code ENOSPC} in any language. The JDK gives neither a class nor a number for it, only the C library's
 * translated text. So an exception is compared with one that {@code /dev/full} is certain to cause.
 */
final class FullDisk {
    private FullDisk() {}

    static boolean isCauseOf(IOException failure) {
        try (OutputStream full = Files.newOutputStream(Path.of("/dev/full"), StandardOpenOption.WRITE)) {
            full.write(0);
            return false;
        } catch (FileSystemException cannotBeOpened) {
            return false;
        } catch (IOException noSpace) {
            return Objects.equals(reasonOf(noSpace), reasonOf(failure));
        }
    }

    private static @Nullable String reasonOf(IOException failure) {
        return failure instanceof FileSystemException named ? named.getReason() : failure.getMessage();
    }
}
