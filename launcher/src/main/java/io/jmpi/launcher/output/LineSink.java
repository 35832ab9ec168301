package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One of the launcher's output streams, in which no line holds bytes of two writers. Thread-safe. */
final class LineSink {
    private final OutputStream out;
    private final Consumer<IOException> onFailure;
    private @Nullable Object ownerOfOpenLine;
    private byte lastByte = '\n';
    private boolean broken;

    /** After a first failure, which goes to {@code onFailure}, all is discarded so that no writer blocks. */
    LineSink(OutputStream out, Consumer<IOException> onFailure) {
        this.out = out;
        this.onFailure = onFailure;
    }

    /** For one more writer. */
    Lines open() {
        return open(String::new);
    }

    /** For a writer whose lines each begin with a prefix. So does each redraw of a line, which overwrites the last. */
    Lines open(Supplier<String> prefix) {
        Object writer = new Object();
        return (bytes, length) -> write(writer, prefix.get(), bytes, length);
    }

    /** Adds a newline only where another writer's line is unfinished, so a sole writer's bytes pass unchanged. */
    private synchronized void write(Object writer, String prefix, byte[] bytes, int length) {
        if (broken || length == 0) {
            return;
        }
        try {
            if (ownerOfOpenLine != null && !ownerOfOpenLine.equals(writer)) {
                out.write('\n');
                lastByte = '\n';
            }
            if (prefix.isEmpty()) {
                out.write(bytes, 0, length);
            } else {
                withPrefixes(prefix.getBytes(UTF_8), bytes, length).writeTo(out);
            }
            lastByte = bytes[length - 1];
            ownerOfOpenLine = lastByte == '\n' ? null : writer;
        } catch (IOException e) {
            broken = true;
            onFailure.accept(e);
        }
    }

    private ByteArrayOutputStream withPrefixes(byte[] prefix, byte[] bytes, int length) {
        ByteArrayOutputStream prefixed = new ByteArrayOutputStream(length + prefix.length);
        int start = 0;
        for (int i = 0; i < length; i++) {
            byte before = i == 0 ? lastByte : bytes[i - 1];
            if (before == '\n' || (before == '\r' && bytes[i] != '\n')) {
                prefixed.write(bytes, start, i - start);
                prefixed.writeBytes(prefix);
                start = i;
            }
        }
        prefixed.write(bytes, start, length - start);
        return prefixed;
    }

    /** Writes the launcher's own text. */
    void print(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        write(this, "", bytes, bytes.length);
    }
}
