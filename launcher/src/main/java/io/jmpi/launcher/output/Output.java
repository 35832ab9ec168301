package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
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

    /** With a {@code folder}, each rank's output goes into files of its own too. */
    public Output(int ranks, Consumer<JobResult> onFailure, boolean tagged, @Nullable Path folder) {
        this.onFailure = onFailure;
        out = new LineSink(new FileOutputStream(FileDescriptor.out), this::fail);
        // After 2>&1, a line of one stream must not land inside a line of the other either.
        err = isOneFile() ? out : new LineSink(new FileOutputStream(FileDescriptor.err), this::fail);
        for (int rank = 0; rank < ranks; rank++) {
            stdoutByRank.add(open(rank, Stream.STDOUT, tagged, folder));
            stderrByRank.add(open(rank, Stream.STDERR, tagged, folder));
        }
    }

    public Lines linesOf(int rank, Stream stream) {
        return (stream == Stream.STDOUT ? stdoutByRank : stderrByRank).get(rank);
    }

    private Lines open(int rank, Stream stream, boolean tagged, @Nullable Path folder) {
        Lines plain = (stream == Stream.STDOUT ? out : err).open();
        Lines shown = tagged ? tag(plain, rank, stream) : plain;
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
        outcome = "Broken pipe".equals(failure.getMessage())
                ? JobResult.BROKEN_PIPE
                : JobResult.failure("cannot write the ranks' output: " + failure.getMessage());
        onFailure.accept(outcome);
    }

    /**
     * Begins each line with its origin, in Open MPI's form, which scripts are written for. An unfinished line is ended,
     * since other lines may come before its rest.
     */
    private static Lines tag(Lines next, int rank, Stream stream) {
        byte[] tag = ("[1," + rank + "]<" + stream + ">: ").getBytes(US_ASCII);
        return (bytes, length) -> {
            ByteArrayOutputStream tagged = new ByteArrayOutputStream(length + tag.length);
            int start = 0;
            for (int end = 1; end <= length; end++) {
                if (end == length || bytes[end - 1] == '\n') {
                    tagged.writeBytes(tag);
                    tagged.write(bytes, start, end - start);
                    start = end;
                }
            }
            if (length > 0 && bytes[length - 1] != '\n') {
                tagged.write('\n');
            }
            next.write(tagged.toByteArray(), tagged.size());
        };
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
