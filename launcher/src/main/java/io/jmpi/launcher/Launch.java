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
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One job, from the first rank's start to the last line of output. */
final class Launch implements Node.Observer {
    /** Longer than a rank that has thrown may spend in shutdown hooks. */
    private static final Duration TENTATIVE_LIMIT = Duration.ofMillis(1500);

    /** After a signal, how long we wait for a hang report and for the reader of our output. */
    private static final Duration SIGNAL_GRACE = Duration.ofSeconds(7);

    private final JobPlan plan;
    private final JobMonitor monitor;
    private final Output output;
    private final @Nullable TraceFile trace;
    private final List<Node> nodes = new ArrayList<>();
    private final CountDownLatch finished = new CountDownLatch(1);

    /** A host can still be lost, and with it some output, after its last rank has exited. */
    private volatile @Nullable JobResult nodeFailure;

    private Launch(JobPlan plan) {
        LaunchOptions options = plan.options;
        this.plan = plan;
        this.trace = options.traceFile == null ? null : new TraceFile(options.traceFile);
        this.monitor =
                new JobMonitor(plan.size(), TENTATIVE_LIMIT, plan::nameOf, trace == null ? _ -> {} : trace::append);
        this.output = new Output(plan.size(), monitor::decide, options.tagOutput, options.outputFolder);
    }

    /** Checks the programs, runs the job and returns the launcher's exit code. */
    static int run(JobPlan plan) {
        if (plan.options.dryRun) {
            StringBuilder map = new StringBuilder();
            for (int rank = 0; rank < plan.size(); rank++) {
                map.append(rank + " " + plan.locations.get(rank).host() + "\n");
            }
            System.out.print(map);
            return 0;
        }
        plan.prepare();
        return new Launch(plan).run();
    }

    /** Runs one rank on this host, whatever this host lacks. */
    static int runAlone(Program program) {
        return new Launch(JobPlan.onThisHost(new LaunchOptions(1), program)).run();
    }

    @Override
    public Lines linesOf(int rank, Stream stream) {
        return output.linesOf(rank, stream);
    }

    @Override
    public void exited(int rank, int status, @Nullable Crash crash) {
        monitor.exited(rank, status, crash);
    }

    @Override
    public void failed(JobResult result) {
        nodeFailure = result;
        monitor.decide(result);
    }

    private int run() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "signal"));
        // A rank would wait for ever for a thread that has died, such as the one that reads its output.
        Thread.setDefaultUncaughtExceptionHandler(this::onThreadDeath);
        try {
            JobResult result = supervise();
            for (Node node : nodes) {
                node.awaitOutput();
            }
            JobResult traced = trace == null ? JobResult.SUCCESS : trace.finish();
            if (result.exitCode() == 0) {
                result = Objects.requireNonNullElse(nodeFailure, traced.exitCode() == 0 ? output.outcome() : traced);
            }
            output.printError(result.message().isEmpty() ? "" : "jmpirun: " + result.message() + "\n");
            return result.exitCode();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException("the launcher itself has failed", e);
        } finally {
            finished.countDown();
        }
    }

    /**
     * Returns once the ranks and their files are gone. The coordinator closes last, so that no rank reports its loss.
     */
    private JobResult supervise() throws InterruptedException, ExecutionException {
        try (Coordinator coordinator = Coordinator.bindForLaunch(plan.size(), plan.remoteHosts.isEmpty())) {
            // Netty loads while the ranks start.
            FutureTask<?> serving = new FutureTask<>(() -> coordinator.serve(null, monitor), null);
            Thread.ofPlatform().name("serve").daemon().start(serving);
            try {
                plan.assign(coordinator.ticket()).forEach(this::startNode);
                serving.get();
                UserSignal.handle(() -> output.printError(hangReport(coordinator)));
                JobResult result = monitor.await(plan.timeout);
                // Ranks also send their buffered trace events when they are asked for a snapshot.
                String report =
                        result.isTimeout() || (trace != null && result.exitCode() != 0) ? hangReport(coordinator) : "";
                String waits = result.equals(JobResult.SIGNALLED)
                        ? HangReport.awaitBriefly(coordinator.requestReportAfterSignal())
                        : "";
                nodes.forEach(Node::end);
                output.printError(waits.isEmpty() ? "" : waits + "\n");
                output.printError(result.isTimeout() ? report : "");
                output.printError(result.trace());
                return result;
            } finally {
                closeNodes();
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

    private void startNode(Host host, Assignment assignment) {
        if (!monitor.hasDecided()) {
            nodes.add(
                    plan.remoteHosts.contains(host)
                            ? new RemoteNode(host, plan.shell, assignment, this, line -> output.printError(line + "\n"))
                            : new LocalNode(assignment, Redirect.INHERIT, this, monitor::hasDecided));
            nodes.getLast().start();
        }
    }

    /** All at once, so that the waits for hosts that are out of reach do not add up. */
    private void closeNodes() throws InterruptedException {
        List<Thread> closers = new ArrayList<>();
        for (Node node : nodes) {
            try {
                closers.add(Daemons.start("close", node::close));
            } catch (OutOfMemoryError noThread) {
                node.close();
            }
        }
        for (Thread closer : closers) {
            closer.join();
        }
    }

    private void onThreadDeath(Thread thread, Throwable cause) {
        JobResult result = JobResult.LAUNCHER_OUT_OF_MEMORY;
        try {
            result = JobResult.failure("the launcher's thread \"" + thread.getName() + "\" died of " + cause);
        } finally {
            failed(result);
        }
    }

    private void onShutdown() {
        monitor.decide(JobResult.SIGNALLED);
        try {
            boolean _ = finished.await(SIGNAL_GRACE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
