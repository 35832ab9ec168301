package io.jmpi.launcher.output;

import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The launcher's stdout and stderr, as the ranks share them. */
public final class Output {
    private static final Path STDOUT = Path.of("/proc/self/fd/1");
    private static final Path STDERR = Path.of("/proc/self/fd/2");

    private final Consumer<JobResult> onFailure;
    private final LineSink out;
    private final LineSink err;
    private final List<Lines> stdoutByRank = new ArrayList<>();
    private final List<Lines> stderrByRank = new ArrayList<>();
    private volatile JobResult outcome = JobResult.SUCCESS;

    /**
     * What each line begins with.
     *
     * @param tag its origin, in Open MPI's form, which scripts are written for
     * @param time when it reached the launcher
     */
    public record Prefixes(boolean tag, boolean time) {
        Supplier<String> of(int rank, Stream stream) {
            String origin = tag ? "[1," + rank + "]<" + stream + ">: " : "";
            if (!time) {
                return () -> origin;
            }
            DateTimeFormatter format = DateTimeFormatter.ofPattern("'['uuuu-MM-dd'T'HH:mm:ss.SSSXXX'] '", Locale.ROOT);
            return () -> format.format(OffsetDateTime.now(ZoneId.systemDefault())) + origin;
        }
    }

    /** With a {@code folder}, each rank's output goes into files of its own too. */
    public Output(int ranks, Consumer<JobResult> onFailure, Prefixes prefixes, @Nullable Path folder) {
        this.onFailure = onFailure;
        out = new LineSink(new FileOutputStream(FileDescriptor.out), this::fail);
        // After 2>&1, a line of one stream must not land inside a line of the other either.
        err = isOneFile() ? out : new LineSink(new FileOutputStream(FileDescriptor.err), this::fail);
        for (int rank = 0; rank < ranks; rank++) {
            stdoutByRank.add(open(rank, Stream.STDOUT, prefixes, folder));
            stderrByRank.add(open(rank, Stream.STDERR, prefixes, folder));
        }
    }

    public Lines linesOf(int rank, Stream stream) {
        return (stream == Stream.STDOUT ? stdoutByRank : stderrByRank).get(rank);
    }

    private Lines open(int rank, Stream stream, Prefixes prefixes, @Nullable Path folder) {
        Lines shown = (stream == Stream.STDOUT ? out : err).open(prefixes.of(rank, stream));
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
    private void fail(IOException failure) {
        outcome = isBrokenPipe(failure)
                ? JobResult.BROKEN_PIPE
                : JobResult.failure("cannot write the ranks' output: " + failure.getMessage());
        onFailure.accept(outcome);
    }

    /** Java gives only the C library's text, which is in the user's language. So this provokes the same error. */
    private static boolean isBrokenPipe(IOException failure) {
        try {
            Pipe pipe = Pipe.open();
            pipe.source().close();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException brokenPipe) {
            return Objects.equals(brokenPipe.getMessage(), failure.getMessage());
        }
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
            fail(e);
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
