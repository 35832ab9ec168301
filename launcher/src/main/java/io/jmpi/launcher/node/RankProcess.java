package io.jmpi.launcher.node;

import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.output.LineBuffer;
import io.jmpi.launcher.output.LinePump;
import io.jmpi.launcher.output.Stream;
import io.jmpi.runtime.jvm.JvmCommand;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Set;

/** A running rank, with the threads that carry its output and its exit to the launcher. */
final class RankProcess {
    private final int rank;
    private final Process process;
    private final Path crashFile;
    private final Reaper reaper;
    private final Node.Observer observer;
    private final LinePump stdout;
    private final LinePump stderr;

    private RankProcess(
            int rank, Process process, Path crashFile, Reaper reaper, Node.Observer observer, Set<Stream> terminals) {
        this.rank = rank;
        this.process = process;
        this.crashFile = crashFile;
        this.reaper = reaper;
        this.observer = observer;
        this.stdout = pump(Stream.STDOUT, process.getInputStream(), "", terminals);
        this.stderr = pump(Stream.STDERR, process.getErrorStream(), JvmCommand.VECTOR_WARNING, terminals);
    }

    static RankProcess watch(
            int rank, Process process, Path crashFile, Reaper reaper, Node.Observer observer, Set<Stream> terminals) {
        reaper.started(process);
        RankProcess watched = new RankProcess(rank, process, crashFile, reaper, observer, terminals);
        Daemons.start("exit-" + rank, watched::reportExit);
        return watched;
    }

    private void reportExit() throws InterruptedException {
        int status = process.waitFor();
        reaper.exited(process);
        // What a rank printed before it threw belongs before its stack trace.
        stderr.awaitBriefly();
        observer.exited(rank, status, Crash.read(crashFile));
    }

    /** Makes sure that the process is gone, should the reaper have been killed. Its output stays readable. */
    void kill() {
        process.toHandle().destroyForcibly();
    }

    void awaitOutput() throws InterruptedException {
        stdout.awaitEnd();
        stderr.awaitEnd();
    }

    private LinePump pump(Stream stream, InputStream from, String hiddenLine, Set<Stream> terminals) {
        LineBuffer lines = new LineBuffer(observer.linesOf(rank, stream), hiddenLine);
        return LinePump.start(stream + "-" + rank, from, lines, terminals.contains(stream));
    }
}
