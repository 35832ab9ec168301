package io.jmpi.launcher.hosts;

import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;
import static org.apache.commons.io.ByteOrderMark.UTF_8;

import io.jmpi.launcher.base.LaunchException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.input.BOMInputStream;

/** Reads a file with one {@link HostLine} on each line. A {@code #} starts a comment. */
public final class HostFile {
    static final int MAX_BYTES = 4 << 20;

    private static final char BYTE_ORDER_MARK = 0xFEFF;

    private HostFile() {}

    public static HostPool read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return parse(in.readNBytes(MAX_BYTES + 1), file.toString());
        } catch (NoSuchFileException e) {
            throw new LaunchException("there is no host file " + file.toAbsolutePath(), e);
        } catch (IOException e) {
            throw new LaunchException("cannot read the host file " + file + " (" + e + ")", e);
        }
    }

    static HostPool parse(byte[] bytes, String name) throws IOException {
        if (bytes.length > MAX_BYTES) {
            throw new LaunchException(name + " is over " + (MAX_BYTES >> 20) + " MiB; is it really a host file?");
        }
        HostPool pool = new HostPool(name);
        Iterator<String> lines = decode(bytes).lines().iterator();
        for (int number = 1; lines.hasNext(); number++) {
            // Files that were joined with cat have marks further down.
            String text = lines.next().split("#", 2)[0].replace(BYTE_ORDER_MARK, ' ');
            if (!text.matches("\\h*+")) {
                pool.add(HostLine.parse(text, name + ":" + number));
            }
        }
        if (pool.entries().isEmpty()) {
            throw new LaunchException(name + " names no host; write one on each line, as in: node1 slots=4");
        }
        return pool;
    }

    /** A file is in UTF-8 unless a byte order mark says otherwise. PowerShell saves UTF-16 with such a mark. */
    private static String decode(byte[] bytes) throws IOException {
        try (BOMInputStream in = BOMInputStream.builder()
                .setByteArray(bytes)
                .setByteOrderMarks(UTF_8, UTF_16LE, UTF_16BE)
                .get()) {
            return new String(in.readAllBytes(), Charsets.toCharset(in.getBOMCharsetName(), StandardCharsets.UTF_8));
        }
    }
}
