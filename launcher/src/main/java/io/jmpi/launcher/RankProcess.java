package io.jmpi.launcher;

import java.nio.file.Path;

/** A running rank, with the threads that carry its output and its exit to the launcher. */
final class RankProcess implements Runnable {
    private final int rank;
    private final Process process;
    private final Path crashFile;
    private final Janitor janitor;
    private final Referee referee;
    private final LinePump stdout;
    private final LinePump stderr;

    private RankProcess(int rank, Process process, Path crashFile, Janitor janitor, Referee referee, Output output) {
        this.rank = rank;
        this.process = process;
        this.crashFile = crashFile;
        this.janitor = janitor;
        this.referee = referee;
        this.stdout = output.pumpStdout(rank, process);
        this.stderr = output.pumpStderr(rank, process);
    }

    static RankProcess watch(
            int rank, Process process, Path crashFile, Janitor janitor, Referee referee, Output output) {
        janitor.started(process);
        RankProcess watched = new RankProcess(rank, process, crashFile, janitor, referee, output);
        Thread.ofPlatform().name("exit-" + rank).daemon().start(watched);
        return watched;
    }

    @Override
    public void run() {
        try {
            int status = process.waitFor();
            janitor.exited(process);
            // What a rank printed before it threw belongs before its stack trace.
            stderr.awaitBriefly();
            referee.exited(rank, status, Crash.read(crashFile));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Makes sure that the process is gone, should the janitor have been killed. Its output stays readable. */
    void kill() {
        process.toHandle().destroyForcibly();
    }

    void awaitOutput() throws InterruptedException {
        stdout.awaitEnd();
        stderr.awaitEnd();
    }
}
