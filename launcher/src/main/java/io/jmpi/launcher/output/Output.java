package io.jmpi.launcher.output;

import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The launcher's stdout and stderr, as the ranks share them. */
public final class Output implements Consumer<IOException> {
    private static final Path STDOUT = Path.of("/proc/self/fd/1");
    private static final Path STDERR = Path.of("/proc/self/fd/2");

    private final Consumer<JobResult> onFailure;
    private final LineSink out;
    private final LineSink err;
    private final boolean tagged;
    private final @Nullable Path folder;
    private volatile JobResult outcome = JobResult.SUCCESS;

    /** With a {@code folder}, each rank's output goes into files of its own too. */
    public Output(Consumer<JobResult> onFailure, boolean tagged, @Nullable Path folder) {
        this.tagged = tagged;
        this.folder = folder;
        this.onFailure = onFailure;
        out = new LineSink(new FileOutputStream(FileDescriptor.out), this);
        // After 2>&1, a line of one stream must not land inside a line of the other either.
        err = isOneFile() ? out : new LineSink(new FileOutputStream(FileDescriptor.err), this);
    }

    /** Called once for each rank and stream. */
    public Lines open(int rank, Stream stream) {
        Lines plain = (stream == Stream.STDOUT ? out : err).open();
        Lines shown = tagged ? new TaggedLines(plain, rank, stream) : plain;
        if (folder == null) {
            return shown;
        }
        Path file = createFile(folder.resolve("rank." + rank).resolve(stream.toString()));
        return (bytes, length) -> {
            append(file, bytes, length);
            shown.write(bytes, length);
        };
    }

    /** The streams that somebody may be watching for a prompt. */
    public static Set<Stream> terminals() {
        Set<Stream> terminals = EnumSet.noneOf(Stream.class);
        for (Stream stream : Stream.values()) {
            if (isTerminal(stream == Stream.STDOUT ? STDOUT : STDERR)) {
                terminals.add(stream);
            }
        }
        return terminals;
    }

    public void printError(String text) {
        if (!text.isEmpty()) {
            err.print(text);
        }
    }

    /** Whether all output could be written. It can still fail after the last rank has exited. */
    public JobResult outcome() {
        return outcome;
    }

    /** Ends the job when its output can no longer be written. */
    @Override
    public void accept(IOException failure) {
        outcome = "Broken pipe".equals(failure.getMessage())
                ? JobResult.BROKEN_PIPE
                : JobResult.failure("cannot write the ranks' output: " + failure.getMessage());
        onFailure.accept(outcome);
    }

    private static Path createFile(Path file) {
        try {
            Files.createDirectories(Objects.requireNonNull(file.getParent()));
            return Files.write(file, new byte[0]);
        } catch (IOException e) {
            throw new LaunchException("cannot write " + file + " (" + e + "); change --output-filename", e);
        }
    }

    /** The file is not kept open, since a large job has more of them than a process may hold. */
    private void append(Path file, byte[] bytes, int length) {
        try (OutputStream stream = Files.newOutputStream(file, StandardOpenOption.APPEND)) {
            stream.write(bytes, 0, length);
        } catch (IOException e) {
            accept(e);
        }
    }

    private static boolean isOneFile() {
        try {
            return Files.isSameFile(STDOUT, STDERR);
        } catch (IOException e) {
            return false;
        }
    }

    public static boolean isTerminal(Path descriptor) {
        try {
            String file = Files.readSymbolicLink(descriptor).toString();
            return file.startsWith("/dev/pts/") || file.startsWith("/dev/tty");
        } catch (IOException e) {
            return false;
        }
    }
}
