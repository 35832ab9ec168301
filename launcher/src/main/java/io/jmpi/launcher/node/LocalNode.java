package io.jmpi.launcher.node;

import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.RankAgent;
import io.jmpi.launcher.node.Assignment.AppRanks;
import io.jmpi.launcher.node.Assignment.LaunchedRank;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.launcher.program.Installation;
import io.jmpi.runtime.jvm.JvmCommand;
import io.jmpi.runtime.jvm.Program;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;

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
        this.reaper = Reaper.start(assignment.jobId(), assignment.ranks().getFirst());
    }

    @Override
    public void start() {
        try {
            List<String> cores = assignment.bindsToCores() ? Cores.allowed() : List.of();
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
        for (RankProcess rank : ranks) {
            rank.kill();
        }
    }

    @Override
    public void awaitOutput() throws InterruptedException {
        for (RankProcess rank : ranks) {
            rank.awaitOutput();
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

        for (LaunchedRank launched : share.ranks()) {
            if (jobIsOver.getAsBoolean()) {
                return;
            }
            Path crashFile = reaper.scratch().resolve("crash-" + launched.rank());
            // In a session of its own, a rank and its children can be ended together, and by nobody's Ctrl-C.
            List<String> command = new ArrayList<>(List.of("setsid"));
            if (!cores.isEmpty()) {
                command.addAll(List.of("taskset", "-c", cores.get(ranks.size() % cores.size())));
            }
            command.addAll(List.of(jvm.getFirst(), RankAgent.option(agentJar, crashFile)));
            command.addAll(jvm.subList(1, jvm.size()));
            builder.command(command).environment().putAll(launched.variables());
            builder.environment().put(LOCAL_RANK, Integer.toString(ranks.size()));
            builder.redirectInput(launched.rank() == 0 ? input : Redirect.from(new File("/dev/null")));
            Process process = builder.start();
            ranks.add(RankProcess.watch(launched.rank(), process, crashFile, reaper, observer, assignment.terminals()));
            if (launched.rank() == 0) {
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
}
