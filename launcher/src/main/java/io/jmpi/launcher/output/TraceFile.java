package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The file of {@code --trace}: a JSON array of the ranks' events, as they come. Thread-safe. */
public final class TraceFile {
    private static final String OPENING = "[{\"ph\":\"M\",\"name\":\"jmpi\",\"pid\":1,\"tid\":0,\"args\":{}}";

    private final Path path;
    private final OutputStream file;
    private @Nullable IOException failure;

    /** Opens it now, so that a bad path is refused before the job runs. */
    public TraceFile(Path path) {
        this.path = path;
        if (path.toString().matches("-.*|.*\\.(java|jar)")) {
            throw new LaunchException("--trace needs a file to write, such as job.json, before " + path);
        }
        try {
            file = Files.newOutputStream(path);
        } catch (IOException e) {
            throw new LaunchException("cannot write " + path + " (" + e + "); change --trace", e);
        }
        append(OPENING);
    }

    public synchronized void append(String events) {
        try {
            if (failure == null) {
                file.write(events.getBytes(US_ASCII));
            }
        } catch (IOException e) {
            failure = e;
        }
    }

    /** Says whether all of it could be written. */
    public synchronized JobResult finish() {
        append("]\n");
        try {
            file.close();
        } catch (IOException e) {
            failure = e;
        }
        return failure == null
                ? JobResult.SUCCESS
                : JobResult.failure("cannot write " + path + ": " + failure.getMessage());
    }
}
