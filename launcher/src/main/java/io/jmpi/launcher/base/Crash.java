package io.jmpi.launcher.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.PeerFailedException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.jspecify.annotations.Nullable;

/**
 * A rank's uncaught exception. The rank leaves it in a file instead of printing it, so that the launcher can show the
 * one that ended the job and not those that it caused in other ranks.
 *
 * @param summary the exception's class and the first line of its message
 * @param trace as the JVM would print it. If it is empty, the summary says why the rank could not run at all
 */
public record Crash(String summary, String trace) {
    public static Crash of(Thread thread, Throwable exception) {
        StringWriter trace = new StringWriter().append("Exception in thread \"" + thread.getName() + "\" ");
        exception.printStackTrace(new PrintWriter(trace));
        return new Crash(exception.toString().split("\n", 2)[0], trace.toString());
    }

    /** Returns null if the rank left no such file, or was ended while it wrote it. */
    public static @Nullable Crash read(Path file) {
        try {
            String[] parts = Files.readString(file).split("\n", 2);
            return parts.length == 2 ? new Crash(parts[0], parts[1]) : null;
        } catch (IOException e) {
            return null;
        }
    }

    void write(Path file) throws IOException {
        // A file that was cut short after its summary would pass for one without a trace.
        Path part = Path.of(file + ".part");
        Files.write(part, (summary + "\n" + trace).getBytes(UTF_8));
        Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Whether this only shows that another rank failed first. */
    public boolean blamesPeer() {
        return trace.contains(PeerFailedException.class.getName());
    }
}
