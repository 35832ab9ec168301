package io.jmpi.launcher;

import io.jmpi.runtime.bootstrap.Coordinator;
import io.jmpi.runtime.settings.Settings;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One job on this host, from the first rank's start to the last line of output. */
final class Launch {
    /** Longer than a rank that has thrown may spend in shutdown hooks. */
    private static final Duration PATIENCE = Duration.ofMillis(1500);

    /** After a signal, we wait this long for a stalled reader of our output. The janitor needs no waiting for. */
    private static final Duration SIGNAL_GRACE = Duration.ofSeconds(4);

    private final int size;
    private final Map<String, String> variables;
    private final Referee referee;
    private final Output output;
    private final List<RankProcess> ranks = new ArrayList<>();
    private final CountDownLatch finished = new CountDownLatch(1);

    private Launch(int size, Map<String, String> variables) {
        this.size = size;
        this.variables = variables;
        this.referee = new Referee(size, PATIENCE);
        this.output = new Output(referee);
    }

    /** Checks all that can be checked, runs the job and returns the launcher's exit code. */
    static int run(LaunchOptions options, Program given) {
        List<String> hosts = options.placement();
        Duration timeout = options.timeout();
        Map<String, String> variables = options.variables();
        Program program = RankSettings.apply(options.settings(), given);
        Settings settings = RankSettings.resolve(program.jvmOptions(), variables);
        if (options.dryRun()) {
            for (int rank = 0; rank < hosts.size(); rank++) {
                System.out.println(rank + " " + hosts.get(rank));
            }
            return 0;
        }
        ProgramCheck.check(program);
        RankSettings.checkFabric(settings, variables);
        return new Launch(hosts.size(), variables).run(program, timeout);
    }

    /** Runs one rank, and checks nothing first. */
    static int runAlone(Program program) {
        return new Launch(1, Map.of()).run(program, null);
    }

    private int run(Program program, @Nullable Duration timeout) {
        Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "signal"));
        try {
            Verdict verdict = supervise(program, timeout);
            for (RankProcess rank : ranks) {
                rank.awaitOutput();
            }
            if (verdict.exitCode() == 0) {
                verdict = output.outcome();
            }
            output.printError(verdict.message().isEmpty() ? "" : "jmpirun: " + verdict.message() + "\n");
            return verdict.exitCode();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException("the launcher itself has failed", e);
        } finally {
            finished.countDown();
        }
    }

    /** Returns once the ranks and their files are gone. The coordinator closes last, so that no rank is alarmed. */
    private Verdict supervise(Program program, @Nullable Duration timeout)
            throws InterruptedException, ExecutionException {
        try (Coordinator coordinator = Coordinator.bind(InetAddress.getLoopbackAddress(), size)) {
            // Netty loads while the ranks start.
            FutureTask<?> serving = new FutureTask<>(() -> coordinator.serve(referee), null);
            Thread.ofPlatform().name("serve").daemon().start(serving);
            try (Janitor janitor = Janitor.start(coordinator.jobId())) {
                Program runnable = program.form() == Program.Form.SOURCE
                        ? SourceCompiler.compile(program, janitor.scratch().resolve("classes"))
                        : program;
                startRanks(runnable, coordinator, janitor);
                serving.get();
                Verdict verdict = referee.await(timeout);
                janitor.endJob();
                output.printError(verdict.trace());
                return verdict;
            } finally {
                for (RankProcess rank : ranks) {
                    rank.kill();
                }
            }
        }
    }

    private void startRanks(Program program, Coordinator coordinator, Janitor janitor) {
        ProcessBuilder builder = new ProcessBuilder();
        builder.environment().putAll(variables);
        List<String> arguments = RankCommand.arguments(program, size, builder.environment());
        try {
            Path agentJar = RankCommand.agentJar(janitor.scratch());
            for (int rank = 0; rank < size && !referee.hasDecided(); rank++) {
                Path crashFile = janitor.scratch().resolve("crash-" + rank);
                // In a session of its own, a rank and its children can be ended together, and by nobody's Ctrl-C.
                List<String> command =
                        new ArrayList<>(List.of("setsid", program.java(), RankAgent.option(agentJar, crashFile)));
                command.addAll(arguments);
                builder.command(command).environment().putAll(coordinator.environment(rank));
                builder.redirectInput(rank == 0 ? Redirect.INHERIT : Redirect.from(new File("/dev/null")));
                ranks.add(RankProcess.watch(rank, builder.start(), crashFile, janitor, referee, output));
            }
        } catch (IOException e) {
            referee.decide(Verdict.failure("cannot start rank " + ranks.size() + " (" + e.getMessage()
                    + "); check the limits on processes and open files (ulimit -u -n), or lower -n"));
        }
    }

    private void onShutdown() {
        referee.decide(Verdict.SIGNALLED);
        try {
            boolean _ = finished.await(SIGNAL_GRACE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
