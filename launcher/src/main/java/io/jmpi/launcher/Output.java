package io.jmpi.launcher;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/** The launcher's stdout and stderr, as the ranks share them. */
final class Output implements Consumer<IOException> {
    private static final Path STDOUT = Path.of("/proc/self/fd/1");
    private static final Path STDERR = Path.of("/proc/self/fd/2");

    private final Referee referee;
    private final LineSink out;
    private final LineSink err;
    private final boolean outIsTerminal = isTerminal(STDOUT);
    private final boolean errIsTerminal = isTerminal(STDERR);
    private volatile Verdict outcome = Verdict.SUCCESS;

    Output(Referee referee) {
        this.referee = referee;
        out = new LineSink(new FileOutputStream(FileDescriptor.out), this);
        // After 2>&1, a line of one stream must not land inside a line of the other either.
        err = isOneFile() ? out : new LineSink(new FileOutputStream(FileDescriptor.err), this);
    }

    LinePump pumpStdout(int rank, Process process) {
        return LinePump.start("stdout-" + rank, process.getInputStream(), new LineBuffer(out, ""), outIsTerminal);
    }

    LinePump pumpStderr(int rank, Process process) {
        LineBuffer lines = new LineBuffer(err, RankCommand.VECTOR_WARNING);
        return LinePump.start("stderr-" + rank, process.getErrorStream(), lines, errIsTerminal);
    }

    void printError(String text) {
        if (!text.isEmpty()) {
            err.print(text);
        }
    }

    /** Whether all output could be written. It can still fail after the last rank has exited. */
    Verdict outcome() {
        return outcome;
    }

    /** Ends the job when its output can no longer be written. */
    @Override
    public void accept(IOException failure) {
        outcome = "Broken pipe".equals(failure.getMessage())
                ? Verdict.BROKEN_PIPE
                : Verdict.failure("cannot write the ranks' output: " + failure.getMessage());
        referee.decide(outcome);
    }

    private static boolean isOneFile() {
        try {
            return Files.isSameFile(STDOUT, STDERR);
        } catch (IOException e) {
            return false;
        }
    }

    private static boolean isTerminal(Path descriptor) {
        try {
            String file = Files.readSymbolicLink(descriptor).toString();
            return file.startsWith("/dev/pts/") || file.startsWith("/dev/tty");
        } catch (IOException e) {
            return false;
        }
    }
}
