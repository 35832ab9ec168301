package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One of the launcher's output streams, in which no line holds bytes of two writers. Thread-safe. */
final class LineSink {
    private final OutputStream out;
    private final Consumer<IOException> onFailure;
    private @Nullable Object ownerOfOpenLine;
    private boolean broken;

    /** After a first failure, which goes to {@code onFailure}, all is discarded so that no writer blocks. */
    LineSink(OutputStream out, Consumer<IOException> onFailure) {
        this.out = out;
        this.onFailure = onFailure;
    }

    /** For one more writer. */
    Lines open() {
        Object writer = new Object();
        return (bytes, length) -> write(writer, bytes, length);
    }

    /** Adds a newline only where another writer's line is unfinished, so a sole writer's bytes pass unchanged. */
    private synchronized void write(Object writer, byte[] bytes, int length) {
        if (broken || length == 0) {
            return;
        }
        try {
            if (ownerOfOpenLine != null && !ownerOfOpenLine.equals(writer)) {
                out.write('\n');
            }
            out.write(bytes, 0, length);
            ownerOfOpenLine = bytes[length - 1] == '\n' ? null : writer;
        } catch (IOException e) {
            broken = true;
            onFailure.accept(e);
        }
    }

    /** Writes the launcher's own text. */
    void print(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        write(this, bytes, bytes.length);
    }
}
