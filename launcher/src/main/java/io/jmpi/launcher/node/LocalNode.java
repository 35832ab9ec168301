package io.jmpi.launcher.node;

import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.RankAgent;
import io.jmpi.launcher.node.Assignment.AppRanks;
import io.jmpi.launcher.output.LineBuffer;
import io.jmpi.launcher.output.LinePump;
import io.jmpi.launcher.output.Stream;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.launcher.program.Installation;
import io.jmpi.runtime.jvm.JvmCommand;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.sys.Cpus;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** Ranks that are children of this process: the launcher's own, or an agent's. */
public final class LocalNode implements Node {
    private static final String LOCAL_RANK = "JMPI_LOCAL_RANK";

    private final Assignment assignment;
    private final int size;
    private final Redirect input;
    private final Observer observer;
    private final BooleanSupplier jobIsOver;
    private final Reaper reaper;
    private final List<RankProcess> ranks = new CopyOnWriteArrayList<>();
    private OutputStream stdinOfRankZero = OutputStream.nullOutputStream();

    /** Rank 0, if it is here, reads {@code input}. No more ranks are started once {@code jobIsOver}. */
    public LocalNode(Assignment assignment, Redirect input, Observer observer, BooleanSupplier jobIsOver) {
        this.assignment = assignment;
        this.size = assignment.ranks().size();
        this.input = input;
        this.observer = observer;
        this.jobIsOver = jobIsOver;
        this.reaper =
                Reaper.start(assignment.ticket().jobId(), assignment.ranks().getFirst());
    }

    @Override
    public void start() {
        try {
            List<String> cores = assignment.bindsToCores() ? allowedCores() : List.of();
            Path agentJar = Installation.agentJar(reaper.scratch());
            for (AppRanks share : assignment.shares()) {
                start(share, cores, agentJar);
            }
        } catch (IOException e) {
            observer.failed(JobResult.failure("cannot start rank "
                    + assignment.ranks().get(ranks.size()) + " (" + e.getMessage()
                    + "); check the limits on processes and open files (ulimit -u -n), or lower -n"));
        }
    }

    /** Leads to rank 0, if that is here and reads a pipe. */
    public OutputStream stdin() {
        return stdinOfRankZero;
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

    private void start(AppRanks share, List<String> cores, Path agentJar) throws IOException {
        AppContext app = share.app();
        ProcessBuilder builder = new ProcessBuilder().directory(app.directory().toFile());
        builder.environment().putAll(app.variables());
        Program program = unpack(app);
        List<String> jvm = JvmCommand.forLaunch(
                program.withClassPath(Installation.classPathOf(program)),
                size,
                Installation.classPath(),
                builder.environment());

        for (int rank : share.ranks()) {
            if (jobIsOver.getAsBoolean()) {
                return;
            }
            Path crashFile = reaper.scratch().resolve("crash-" + rank);
            // In a session of its own, a rank and its children can be ended together, and Ctrl-C misses them.
            List<String> command = new ArrayList<>(List.of("setsid"));
            if (!cores.isEmpty()) {
                command.addAll(List.of("taskset", "-c", cores.get(ranks.size() % cores.size())));
            }
            command.addAll(List.of(jvm.getFirst(), RankAgent.option(agentJar, crashFile)));
            command.addAll(jvm.subList(1, jvm.size()));
            builder.command(command).environment().putAll(assignment.ticket().environment(rank));
            builder.environment().put(LOCAL_RANK, Integer.toString(ranks.size()));
            builder.redirectInput(rank == 0 ? input : Redirect.from(new File("/dev/null")));
            Process process = builder.start();
            ranks.add(new RankProcess(rank, process, crashFile));
            if (rank == 0) {
                stdinOfRankZero = process.getOutputStream();
            }
        }
    }

    private Program unpack(AppContext app) throws IOException {
        if (app.classes().isEmpty()) {
            return app.program();
        }
        Path folder = reaper.scratch().resolve("classes-" + ranks.size());
        for (Map.Entry<String, byte[]> compiled : app.classes().entrySet()) {
            Path file = folder.resolve(compiled.getKey());
            Files.createDirectories(Objects.requireNonNull(file.getParent()));
            Files.write(file, compiled.getValue());
        }
        return app.program()
                .withClassPath(folder + File.pathSeparator + app.program().classPath());
    }

    /** For each core that this process may use, its hardware threads as {@code taskset -c} takes them. */
    private static List<String> allowedCores() throws IOException {
        BitSet allowed = Cpus.allowed();
        Set<String> cores = new LinkedHashSet<>();
        for (int cpu = allowed.nextSetBit(0); cpu >= 0; cpu = allowed.nextSetBit(cpu + 1)) {
            Path topology = Path.of("/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list");
            BitSet threads = Cpus.parse(Files.exists(topology) ? Files.readString(topology) : Integer.toString(cpu));
            threads.and(allowed);
            cores.add(threads.stream().mapToObj(Integer::toString).collect(Collectors.joining(",")));
        }
        if (cores.isEmpty()) {
            throw new IOException("/proc/self/status does not list the cores, which --bind-to core needs");
        }
        return List.copyOf(cores);
    }

    /** A running rank, with the threads that carry its output and its exit to the observer. */
    private final class RankProcess {
        final Process process;
        final LinePump stdout;
        final LinePump stderr;

        RankProcess(int rank, Process process, Path crashFile) {
            reaper.started(process);
            this.process = process;
            this.stdout = pump(rank, Stream.STDOUT, process.getInputStream(), "");
            this.stderr = pump(rank, Stream.STDERR, process.getErrorStream(), JvmCommand.VECTOR_WARNING);
            Daemons.start("exit-" + rank, () -> reportExit(rank, crashFile));
        }

        private void reportExit(int rank, Path crashFile) throws InterruptedException {
            int status = process.waitFor();
            reaper.exited(process);
            // What a rank printed before it threw belongs before its stack trace.
            stderr.awaitBriefly();
            observer.exited(rank, status, Crash.read(crashFile));
        }

        private LinePump pump(int rank, Stream stream, InputStream from, String hiddenLine) {
            LineBuffer lines = new LineBuffer(observer.linesOf(rank, stream), hiddenLine);
            return new LinePump(
                    stream + "-" + rank, from, lines, assignment.terminals().contains(stream));
        }
    }
}
