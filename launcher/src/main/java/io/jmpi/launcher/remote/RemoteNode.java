package io.jmpi.launcher.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.node.Assignment;
import io.jmpi.launcher.node.Node;
import io.jmpi.launcher.output.Stream;
import io.jmpi.launcher.remote.AgentMessage.Done;
import io.jmpi.launcher.remote.AgentMessage.End;
import io.jmpi.launcher.remote.AgentMessage.Exited;
import io.jmpi.launcher.remote.AgentMessage.Failed;
import io.jmpi.launcher.remote.AgentMessage.Hello;
import io.jmpi.launcher.remote.AgentMessage.InputTaken;
import io.jmpi.launcher.remote.AgentMessage.OutputTaken;
import io.jmpi.launcher.remote.AgentMessage.Printed;
import io.jmpi.launcher.remote.AgentMessage.Start;
import io.jmpi.runtime.bootstrap.protocol.Version;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The ranks of another host, which a {@link HostAgent} runs there. */
public final class RemoteNode implements Node {
    /** The time allowed for a login and a cold JVM, even if {@code failure.seconds} is lower. */
    private static final Duration LEAST_START_LIMIT = Duration.ofSeconds(30);

    private static final int COMMAND_NOT_FOUND = 127;

    private static final Duration EXIT_GRACE = Duration.ofSeconds(1);

    /** What a rank printed before it threw belongs before its stack trace. */
    private static final Duration OUTPUT_GRACE = Duration.ofMillis(200);

    private final Host host;
    private final RemoteShell shell;
    private final Assignment assignment;
    private final Set<Integer> ranks;
    private final Observer observer;
    private final Consumer<String> shellOutput;
    private final InputFeed input = new InputFeed();
    private final CountDownLatch over = new CountDownLatch(1);

    /** Writes the ranks' output, so that a slow reader holds up no other message from this host. */
    private final Executor printer = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("print").daemon().factory());

    // Guarded by this.
    private @Nullable Process process;
    private @Nullable AgentLink started;
    private boolean ending;

    /** What the remote shell or a login script prints goes to {@code shellOutput}, line by line. */
    public RemoteNode(
            Host host, RemoteShell shell, Assignment assignment, Observer observer, Consumer<String> shellOutput) {
        this.host = host;
        this.shell = shell;
        this.assignment = assignment;
        this.ranks = Set.copyOf(assignment.ranks());
        this.observer = observer;
        this.shellOutput = line -> {
            if (!line.isBlank()) {
                shellOutput.accept(host + ": " + line.strip());
            }
        };
    }

    @Override
    public synchronized void start() {
        // In a session of its own, the shell outlasts a Ctrl-C and can carry the order to end.
        List<String> command = new ArrayList<>(List.of("setsid"));
        command.addAll(shell.command(host));
        // By default a child also gets what this process has set for its own libfabric, and srun passes that on.
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().putAll(System.getenv());
        try {
            Process running = builder.start();
            process = running;
            Thread errors = Daemons.start("errors-" + host, () -> passOnErrors(running));
            Daemons.start("agent-" + host, () -> serveAgent(running, errors));
            Daemons.start("start-" + host, this::limitStart);
        } catch (IOException e) {
            failToStart(e.getMessage() + "; check the limits on processes and open files (ulimit -u -n)");
        }
    }

    /** A host that has not been given its ranks is not waited for. */
    @Override
    public synchronized void end() {
        if (started == null) {
            over.countDown();
        } else if (!ending) {
            ending = true;
            started.post(new End());
            if (assignment.failureLimit().isZero()) {
                started.watch(AgentLink.ENDING_LIMIT, _ -> lose("it did not confirm the end of the job"));
            }
        }
    }

    @Override
    public void close() throws InterruptedException {
        end();
        over.await();
        Process running;
        synchronized (this) {
            running = process;
        }
        if (running != null && !running.waitFor(EXIT_GRACE)) {
            // TERM first, so that srun cancels its step.
            running.descendants().forEach(ProcessHandle::destroy);
            running.toHandle().destroy();
            if (!running.waitFor(EXIT_GRACE)) {
                running.toHandle().destroyForcibly();
            }
        }
    }

    @Override
    public void awaitOutput() throws InterruptedException {
        whenPrinted().await();
    }

    /** Opens once all output that has come so far is written. */
    private CountDownLatch whenPrinted() {
        CountDownLatch printed = new CountDownLatch(1);
        printer.execute(printed::countDown);
        return printed;
    }

    private void serveAgent(Process running, Thread errors) throws InterruptedException {
        AgentLink link = new AgentLink(running.getInputStream(), running.getOutputStream(), shellOutput);
        sendScript(running);
        try {
            for (AgentMessage message = link.receive(); message != null; message = link.receive()) {
                handle(message, link);
            }
            errors.join(EXIT_GRACE);
            explainExit(running.waitFor(EXIT_GRACE) ? running.exitValue() : null);
        } catch (IOException e) {
            lose("its agent cannot be understood (" + e.getMessage() + "); the remote shell must pass lines unchanged");
        } catch (RuntimeException | Error e) {
            lose("jmpirun itself has failed: " + e);
            throw e;
        } finally {
            // Nobody listens to the host any more, so it is not waited for, even if reporting that has failed too.
            over.countDown();
        }
    }

    private static void sendScript(Process running) {
        try {
            running.getOutputStream().write(RemoteShell.script().getBytes(UTF_8));
            running.getOutputStream().flush();
        } catch (IOException ignored) {
            // The shell has exited, and its code says more.
        }
    }

    private void handle(AgentMessage message, AgentLink link) throws ProtocolException, InterruptedException {
        switch (message) {
            case Hello(String version) -> onHello(version, link);
            case Printed(int rank, Stream stream, byte[] bytes)
            when ranks.contains(rank) ->
                printer.execute(() -> {
                    observer.linesOf(rank, stream).write(bytes, bytes.length);
                    link.post(new OutputTaken(bytes.length));
                });
            case Exited exited
            when ranks.contains(exited.rank()) -> {
                boolean _ = whenPrinted().await(exited.crash() == null ? 0 : OUTPUT_GRACE.toMillis(), MILLISECONDS);
                observer.exited(exited.rank(), exited.status(), exited.crash());
            }
            case InputTaken _ -> input.taken();
            case Failed(int exitCode, String cause) ->
                observer.failed(new JobResult(exitCode, "on " + host + ", " + cause, ""));
            case Done _ -> over.countDown();
            default -> throw new ProtocolException("a message is out of place");
        }
    }

    private synchronized void onHello(String version, AgentLink link) {
        if (!version.equals(Version.current())) {
            failToStart("it has jmpi " + version + " but this host has jmpi " + Version.current()
                    + "; use one version everywhere");
        } else if (started == null && over.getCount() > 0) {
            started = link;
            link.post(new Start(assignment));
            link.startSending(assignment.failureLimit());
            link.watch(assignment.failureLimit(), silence -> lose("it " + silence));
            if (ranks.contains(0)) {
                input.start(link);
            }
        }
    }

    private void limitStart() throws InterruptedException {
        long millis =
                Math.max(LEAST_START_LIMIT.toMillis(), assignment.failureLimit().toMillis());
        if (!assignment.failureLimit().isZero() && !over.await(millis, MILLISECONDS)) {
            synchronized (this) {
                if (started == null) {
                    failToStart("no answer within " + millis / 1000 + " s; " + shell.cureFor(host)
                            + ", or raise jmpi.failure.seconds");
                }
            }
        }
    }

    private synchronized void explainExit(@Nullable Integer exitCode) {
        String exit = shell.name() + (exitCode == null ? " closed its output" : " exited with code " + exitCode);
        if (started != null) {
            lose("its agent has died or the connection has broken (" + exit + ")");
        } else if (Objects.equals(exitCode, RemoteShell.NOT_INSTALLED)) {
            failToStart("it lacks the file named above; put the JDK and jmpi at the same paths on every host");
        } else if (Objects.equals(exitCode, COMMAND_NOT_FOUND)) {
            failToStart(exit + ", which means that a command was not found; install it, or change --rsh");
        } else {
            failToStart(exit + "; " + shell.cureFor(host));
        }
    }

    private void passOnErrors(Process running) {
        try (BufferedReader errors = running.errorReader(UTF_8)) {
            for (String line = errors.readLine(); line != null; line = errors.readLine()) {
                shellOutput.accept(line);
            }
        } catch (IOException ignored) {
            // The shell is gone.
        }
    }

    private void failToStart(String cause) {
        finish(new JobResult(
                LaunchException.EXIT_CODE,
                "cannot start " + assignment.nameRanks() + " on " + host + ": " + cause,
                ""));
    }

    private void lose(String cause) {
        finish(JobResult.failure("lost " + host + " with " + assignment.nameRanks() + ": " + cause));
    }

    private synchronized void finish(JobResult result) {
        if (over.getCount() > 0) {
            observer.failed(result);
            over.countDown();
        }
    }
}
