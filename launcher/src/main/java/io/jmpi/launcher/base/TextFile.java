package io.jmpi.launcher.base;

import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;
import static org.apache.commons.io.ByteOrderMark.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.input.BOMInputStream;

/** Reads the small files that describe a job. Only the launcher may call it, since agents lack Commons IO. */
public final class TextFile {
    private static final int MAX_BYTES = 4 << 20;

    private static final char BYTE_ORDER_MARK = 0xFEFF;

    private TextFile() {}

    /** {@code kind} is for messages, as in "host file". */
    public static List<String> lines(Path file, String kind) {
        try (InputStream raw = Files.newInputStream(file)) {
            byte[] bytes = raw.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new LaunchException(
                        file + " is over " + (MAX_BYTES >> 20) + " MiB; is it really the right " + kind + "?");
            }
            return lines(bytes);
        } catch (NoSuchFileException e) {
            throw new LaunchException("there is no " + kind + " " + file.toAbsolutePath(), e);
        } catch (IOException e) {
            throw new LaunchException("cannot read the " + kind + " " + file + " (" + e + ")", e);
        }
    }

    /** A file is in UTF-8 unless a byte order mark says otherwise. PowerShell saves UTF-16 with such a mark. */
    public static List<String> lines(byte[] bytes) throws IOException {
        try (BOMInputStream in = BOMInputStream.builder()
                .setByteArray(bytes)
                .setByteOrderMarks(UTF_8, UTF_16LE, UTF_16BE)
                .get()) {
            String text =
                    new String(in.readAllBytes(), Charsets.toCharset(in.getBOMCharsetName(), StandardCharsets.UTF_8));
            // Files that were joined with cat have marks further down.
            return text.replace(BYTE_ORDER_MARK, ' ').lines().toList();
        }
    }
}
