package io.jmpi.launcher.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.JobSignal;
import io.jmpi.launcher.base.RankAgent;
import io.jmpi.launcher.node.Assignment.AppRanks;
import io.jmpi.launcher.node.Assignment.RankSetup;
import io.jmpi.launcher.output.LineBuffer;
import io.jmpi.launcher.output.LinePump;
import io.jmpi.launcher.output.Stream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;

/** Ranks that are children of this process: the launcher's own, or an agent's. */
public final class LocalNode implements Node {
    private static final int KILLED_BY_TERM = 143;

    private final Assignment assignment;
    private final Redirect input;
    private final Observer observer;
    private final BooleanSupplier jobIsOver;
    private final Reaper reaper;
    private final List<RankProcess> ranks = new CopyOnWriteArrayList<>();
    private final CountDownLatch gracePeriodBegun = new CountDownLatch(1);
    private OutputStream stdinOfRankZero = OutputStream.nullOutputStream();

    /** Rank 0, if it is here, reads {@code input}. No more ranks are started once {@code jobIsOver}. */
    public LocalNode(
            Assignment assignment, Reaper reaper, Redirect input, Observer observer, BooleanSupplier jobIsOver) {
        this.assignment = assignment;
        this.reaper = reaper;
        this.input = input;
        this.observer = observer;
        this.jobIsOver = jobIsOver;
    }

    /** Signals wait until all ranks have started, so that they reach them all. */
    @Override
    public synchronized void start() {
        try {
            for (AppRanks share : assignment.shares()) {
                RankCommand command = new RankCommand(share.app(), assignment, reaper.scratch());
                for (RankSetup setup : share.ranks()) {
                    if (!jobIsOver.getAsBoolean() && !isInGracePeriod()) {
                        start(setup, command);
                    }
                }
            }
        } catch (IOException e) {
            observer.failed(JobResult.failure("cannot start rank "
                    + assignment.ranks().get(ranks.size()) + " (" + e.getMessage()
                    + "); check the limits on processes and open files (ulimit -u -n), or lower -n"));
        }
    }

    /** Writes to rank 0, if that is here and reads a pipe. No bytes close the pipe. */
    public void feed(byte[] bytes) throws IOException {
        if (bytes.length == 0) {
            stdinOfRankZero.close();
        } else {
            stdinOfRankZero.write(bytes);
            stdinOfRankZero.flush();
        }
    }

    @Override
    public synchronized void signal(JobSignal signal) {
        if (signal == JobSignal.TERM) {
            if (isInGracePeriod()) {
                return;
            }
            RankAgent.announceGracePeriod(reaper.scratch());
            gracePeriodBegun.countDown();
        }
        reaper.signal(signal);
    }

    @Override
    public boolean hasRanks() {
        return ranks.stream().anyMatch(rank -> rank.watcher.isAlive());
    }

    @Override
    public void end() {
        reaper.endJob();
    }

    @Override
    public void close() {
        reaper.close();
        // In case the reaper has been killed. Unlike Process.destroyForcibly, this leaves the output readable.
        for (RankProcess rank : ranks) {
            rank.process.toHandle().destroyForcibly();
        }
    }

    @Override
    public void awaitOutput() throws InterruptedException {
        for (RankProcess rank : ranks) {
            rank.stdout.awaitEnd();
            rank.stderr.awaitEnd();
        }
    }

    private boolean isInGracePeriod() {
        return gracePeriodBegun.getCount() == 0;
    }

    private void start(RankSetup setup, RankCommand command) throws IOException {
        int rank = setup.rank();
        Path crashFile = reaper.scratch().resolve("crash-" + rank);
        Process process = command.of(setup, ranks.size(), crashFile, text -> observer.notice(rank, text))
                .redirectInput(rank == 0 ? input : Redirect.from(new File("/dev/null")))
                .start();
        ranks.add(new RankProcess(rank, process, crashFile, command.hiddenLines()));
        if (rank == 0) {
            stdinOfRankZero = process.getOutputStream();
        }
    }

    /** A running rank, with the threads that carry its output and its exit to the observer. */
    private final class RankProcess {
        final Process process;
        final LinePump stdout;
        final LinePump stderr;
        final Thread watcher;

        RankProcess(int rank, Process process, Path crashFile, List<String> hiddenLines) {
            reaper.started(process);
            this.process = process;
            this.stdout = pump(rank, Stream.STDOUT, process.getInputStream(), List.of());
            this.stderr = pump(rank, Stream.STDERR, process.getErrorStream(), hiddenLines);
            this.watcher = Daemons.start("exit-" + rank, () -> reportExit(rank, crashFile));
        }

        private void reportExit(int rank, Path crashFile) throws InterruptedException {
            int status = process.waitFor();
            if (gracePeriodBegun.await(status == KILLED_BY_TERM ? OWN_TERM_LIMIT.toMillis() : 0, MILLISECONDS)) {
                // A wrapper script dies of TERM at once, while the JVM that it has started is still saving its state.
                ProcessGroup.awaitEmpty(process.pid());
            }
            reaper.exited(process);
            stdout.rankIsGone();
            stderr.rankIsGone();
            // What a rank printed before it threw belongs before its stack trace.
            stderr.awaitBriefly();
            observer.exited(rank, status, Crash.read(crashFile));
        }

        private LinePump pump(int rank, Stream stream, InputStream from, List<String> hiddenLines) {
            LineBuffer lines = new LineBuffer(observer.linesOf(rank, stream), hiddenLines);
            return new LinePump(
                    stream + "-" + rank, from, lines, assignment.terminals().contains(stream));
        }
    }
}
