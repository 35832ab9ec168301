package io.jmpi.launcher;

import io.jmpi.MpiException;
import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.node.Assignment;
import io.jmpi.launcher.node.LocalNode;
import io.jmpi.launcher.node.Node;
import io.jmpi.launcher.output.Lines;
import io.jmpi.launcher.output.Output;
import io.jmpi.launcher.output.Stream;
import io.jmpi.launcher.output.TraceFile;
import io.jmpi.launcher.remote.RemoteNode;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.runtime.jvm.Program;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One job, from the first rank's start to the last line of output. */
final class Launch implements Node.Observer {
    /** Longer than a rank that has thrown may spend in shutdown hooks. */
    private static final Duration PATIENCE = Duration.ofMillis(1500);

    /**
     * After a signal, we wait this long for a hang report and for the reader of our output. The janitors need no
     * waiting for.
     */
    private static final Duration SIGNAL_GRACE = Duration.ofSeconds(7);

    private final CheckedJob job;
    private final JobMonitor referee;
    private final Output output;
    private final @Nullable TraceFile trace;
    private final Map<Stream, List<Lines>> linesByRank = new EnumMap<>(Stream.class);
    private final List<Node> sites = new ArrayList<>();
    private final CountDownLatch finished = new CountDownLatch(1);

    /** A host can still be lost, and with it some output, after its last rank has exited. */
    private volatile @Nullable JobResult siteFailure;

    private Launch(CheckedJob job) {
        LaunchOptions options = job.plan().options();
        this.job = job;
        this.trace = options.traceFile == null ? null : new TraceFile(options.traceFile);
        this.referee =
                new JobMonitor(job.plan().size(), PATIENCE, job::nameOf, trace == null ? _ -> {} : trace::append);
        this.output = new Output(referee::decide, options.tagOutput, options.outputFolder);
        for (Stream stream : Stream.values()) {
            List<Lines> lines = new ArrayList<>();
            while (lines.size() < job.plan().size()) {
                lines.add(output.open(lines.size(), stream));
            }
            linesByRank.put(stream, lines);
        }
    }

    /** Checks all that can be checked, runs the job and returns the launcher's exit code. */
    static int run(JobPlan plan) {
        CheckedJob job = CheckedJob.of(plan);
        if (plan.options().dryRun) {
            StringBuilder map = new StringBuilder();
            for (int rank = 0; rank < plan.size(); rank++) {
                map.append(rank + " " + plan.spots().get(rank).host() + "\n");
            }
            System.out.print(map);
            return 0;
        }
        return new Launch(job.readyToRun()).run();
    }

    /** Runs one rank on this host, whatever this host lacks. */
    static int runAlone(Program program) {
        return new Launch(CheckedJob.of(JobPlan.onThisHost(new LaunchOptions(1), program))).run();
    }

    @Override
    public Lines linesOf(int rank, Stream stream) {
        return Objects.requireNonNull(linesByRank.get(stream)).get(rank);
    }

    @Override
    public void exited(int rank, int status, @Nullable Crash crash) {
        referee.exited(rank, status, crash);
    }

    @Override
    public void failed(JobResult verdict) {
        siteFailure = verdict;
        referee.decide(verdict);
    }

    private int run() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "signal"));
        // A rank would wait for ever for a thread that has died, such as the one that reads its output.
        Thread.setDefaultUncaughtExceptionHandler(this::onThreadDeath);
        try {
            JobResult verdict = supervise();
            for (Node site : sites) {
                site.awaitOutput();
            }
            JobResult traced = trace == null ? JobResult.SUCCESS : trace.finish();
            if (verdict.exitCode() == 0) {
                verdict = Objects.requireNonNullElse(siteFailure, traced.exitCode() == 0 ? output.outcome() : traced);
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
    private JobResult supervise() throws InterruptedException, ExecutionException {
        int size = job.plan().size();
        try (Coordinator coordinator = job.remoteHosts().isEmpty()
                ? Coordinator.bind(InetAddress.getLoopbackAddress(), size)
                : Coordinator.bindForCluster(size)) {
            // Netty loads while the ranks start.
            FutureTask<?> serving = new FutureTask<>(() -> coordinator.serve(referee), null);
            Thread.ofPlatform().name("serve").daemon().start(serving);
            try {
                job.assign(coordinator).forEach(this::startSite);
                serving.get();
                UserSignal.handle(() -> output.printError(hangReport(coordinator)));
                JobResult verdict = referee.await(job.timeout());
                // Ranks also send what they hold of the trace when they are asked.
                String report = verdict.isTimeout() || (trace != null && verdict.exitCode() != 0)
                        ? hangReport(coordinator)
                        : "";
                String waits = verdict.equals(JobResult.SIGNALLED)
                        ? HangReport.awaitBriefly(coordinator.inquireAfterSignal())
                        : "";
                sites.forEach(Node::end);
                output.printError(waits.isEmpty() ? "" : waits + "\n");
                output.printError(verdict.isTimeout() ? report : "");
                output.printError(verdict.trace());
                return verdict;
            } finally {
                closeSites();
            }
        }
    }

    private static String hangReport(Coordinator coordinator) {
        try {
            return coordinator.hangReport() + "\n";
        } catch (IllegalStateException | MpiException e) {
            return "jmpirun: no hang report: " + e.getMessage() + "\n";
        }
    }

    private void startSite(Host host, Assignment assignment) {
        if (!referee.hasDecided()) {
            sites.add(
                    job.remoteHosts().contains(host)
                            ? new RemoteNode(
                                    host, job.shell(), assignment, this, line -> output.printError(line + "\n"))
                            : new LocalNode(assignment, Redirect.INHERIT, this, referee::hasDecided));
            sites.getLast().start();
        }
    }

    /** All at once, so that the waits for hosts that are out of reach do not add up. */
    private void closeSites() throws InterruptedException {
        List<Thread> closers = new ArrayList<>();
        for (Node site : sites) {
            try {
                closers.add(Daemons.start("close", site::close));
            } catch (OutOfMemoryError noThread) {
                site.close();
            }
        }
        for (Thread closer : closers) {
            closer.join();
        }
    }

    private void onThreadDeath(Thread thread, Throwable cause) {
        JobResult verdict = JobResult.LAUNCHER_OUT_OF_MEMORY;
        try {
            verdict = JobResult.failure("the launcher's thread \"" + thread.getName() + "\" died of " + cause);
        } finally {
            failed(verdict);
        }
    }

    private void onShutdown() {
        referee.decide(JobResult.SIGNALLED);
        try {
            boolean _ = finished.await(SIGNAL_GRACE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
