package io.jmpi.launcher.node;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.launcher.base.JobSignal;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.base.Words;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.Objects;

/**
 * Ends the processes of a job and removes its files. The work is done by a shell in a session of its own ({@code
 * reaper.sh}), so it is done in the same way when the launcher has been killed. Thread-safe.
 */
public final class Reaper implements AutoCloseable {
    private final Process shell;
    private final Path scratch;

    private Reaper(Process shell, Path scratch) {
        this.shell = shell;
        this.scratch = scratch;
    }

    /** The first rank is part of the scratch folder's name, since hosts may share their TMPDIR. */
    public static Reaper start(long jobId, int firstRank) {
        String job = HexFormat.of().toHexDigits(jobId);
        String temporary = System.getenv().getOrDefault("TMPDIR", "");
        Path scratch = Path.of(temporary.isEmpty() ? "/tmp" : temporary, "jmpi-" + job + "-" + firstRank)
                .toAbsolutePath();
        Reaper reaper;
        try (InputStream script = Objects.requireNonNull(Reaper.class.getResourceAsStream("reaper.sh"))) {
            Process shell = new ProcessBuilder("setsid", "/bin/sh", "-s", job, scratch.toString())
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.DISCARD)
                    .start();
            reaper = new Reaper(shell, scratch);
            reaper.send(script.readAllBytes());
        } catch (IOException e) {
            throw new LaunchException(e.getMessage() + "; jmpirun needs /bin/sh, and setsid from util-linux", e);
        }
        try {
            Files.createDirectory(
                    scratch, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (IOException e) {
            reaper.close();
            throw new LaunchException("cannot create " + scratch + "; set TMPDIR to a folder that you can write", e);
        }
        return reaper;
    }

    /** A private folder that lasts as long as the job. */
    public Path scratch() {
        return scratch;
    }

    void started(Process rank) {
        send(("started " + rank.pid() + "\n").getBytes(US_ASCII));
    }

    /** Kills what the rank has left running. */
    void exited(Process rank) {
        send(("exited " + rank.pid() + " " + rank.exitValue() + "\n").getBytes(US_ASCII));
    }

    void signal(JobSignal signal) {
        // A rank that is suspended could not act on TERM.
        String resume = signal == JobSignal.TERM ? "signal_all CONT\n" : "";
        send(("signal_all " + signal + "\n" + resume).getBytes(US_ASCII));
    }

    /** Has {@code copy} removed at the end, unless the program has changed it. */
    void copied(Path original, Path copy) {
        send(("copied " + Words.quote(original.toString()) + " " + Words.quote(copy.toString()) + "\n")
                .getBytes(UTF_8));
    }

    /** Has a folder removed at the end, if it is empty by then. */
    void created(Path folder) {
        send(("created " + Words.quote(folder.toString()) + "\n").getBytes(UTF_8));
    }

    /** Starts to end the ranks: by TERM, and a second later by KILL. */
    synchronized void endJob() {
        try {
            shell.getOutputStream().close();
        } catch (IOException ignored) {
            // The shell has been killed. The launcher and the ranks' agents end the ranks without it.
        }
    }

    /** Ends the job, and waits until its processes and files are gone. */
    @Override
    public void close() {
        endJob();
        try {
            shell.waitFor();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void send(byte[] commands) {
        try {
            OutputStream input = shell.getOutputStream();
            input.write(commands);
            input.flush();
        } catch (IOException ignored) {
            // The shell is ending the job already, or has been killed.
        }
    }
}
