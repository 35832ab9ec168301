package io.jmpi.launcher.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.remote.AgentMessage.Done;
import io.jmpi.launcher.remote.AgentMessage.End;
import io.jmpi.launcher.remote.AgentMessage.Failed;
import io.jmpi.launcher.remote.AgentMessage.Hello;
import io.jmpi.runtime.bootstrap.protocol.Version;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts a {@link HostAgent} by the remote shell, watches it, and explains what goes wrong. Thread-safe. */
final class AgentConnection {
    private static final int COMMAND_NOT_FOUND = 127;

    private static final Duration EXIT_GRACE = Duration.ofSeconds(1);

    /**
     * A scheduler may signal every process of this host, and ssh has yet to carry that news to the agent. Any other
     * remote shell may start the agent as its own child, whose ranks would then ignore TERM too.
     */
    private static final List<String> IGNORE_SIGNALS = List.of("sh", "-c", "trap '' TERM USR1 USR2; exec \"$@\"", "sh");

    private final Host host;
    private final RemoteShell shell;
    private final String subject;
    private final Duration failureLimit;
    private final Listener listener;
    private final Consumer<String> shellOutput;
    private final CountDownLatch over = new CountDownLatch(1);

    // Guarded by this.
    private @Nullable Process process;
    private @Nullable AgentLink started;
    private boolean ending;
    private boolean lost;

    /** Gives the agent its task, and hears what comes of it. */
    interface Listener {
        /** Must not wait. */
        void connected(AgentLink link);

        /** Returns false for a message that it does not expect. */
        boolean handle(AgentMessage message, AgentLink link) throws InterruptedException;

        void failed(JobResult result);
    }

    /**
     * @param subject what the agent is to run, for messages, as in "ranks 2, 3"
     * @param shellOutput gets what the remote shell or a login script prints, line by line
     */
    AgentConnection(
            Host host,
            RemoteShell shell,
            String subject,
            Duration failureLimit,
            Listener listener,
            Consumer<String> shellOutput) {
        this.host = host;
        this.shell = shell;
        this.subject = subject;
        this.failureLimit = failureLimit;
        this.listener = listener;
        this.shellOutput = line -> {
            if (!line.isBlank()) {
                shellOutput.accept(host + ": " + line.strip());
            }
        };
    }

    synchronized void start() {
        // In a session of its own, the shell outlasts a Ctrl-C and can carry the order to end.
        List<String> command = new ArrayList<>(List.of("setsid"));
        command.addAll(shell.isSsh(host) ? IGNORE_SIGNALS : List.of());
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

    /** A host that has not been given its task is not waited for. */
    synchronized void end() {
        if (started == null) {
            over.countDown();
        } else if (!ending) {
            ending = true;
            started.post(new End());
            if (failureLimit.isZero()) {
                started.watch(AgentLink.ENDING_LIMIT, _ -> lose("it did not confirm the end of the job"));
            }
        }
    }

    void close() throws InterruptedException {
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
                running.descendants().forEach(ProcessHandle::destroyForcibly);
                running.toHandle().destroyForcibly();
            }
        }
    }

    /** Null until the agent has answered, and again once it is done or lost. */
    synchronized @Nullable AgentLink link() {
        return over.getCount() > 0 ? started : null;
    }

    synchronized boolean isLost() {
        return lost;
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
            case Failed(int exitCode, String cause) ->
                listener.failed(new JobResult(exitCode, "on " + host + ", " + cause, ""));
            case Done _ -> over.countDown();
            default -> {
                if (!listener.handle(message, link)) {
                    throw new ProtocolException("a message is out of place");
                }
            }
        }
    }

    private synchronized void onHello(String version, AgentLink link) {
        if (!version.equals(Version.current())) {
            failToStart("it has jmpi " + version + " but this host has jmpi " + Version.current()
                    + "; use one version everywhere");
        } else if (started == null && over.getCount() > 0) {
            started = link;
            listener.connected(link);
            link.startSending(failureLimit);
            link.watch(failureLimit, silence -> lose("it " + silence));
        }
    }

    private void limitStart() throws InterruptedException {
        long millis = Math.max(shell.leastStartLimit().toMillis(), failureLimit.toMillis());
        if (!failureLimit.isZero() && !over.await(millis, MILLISECONDS)) {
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
        finish(new JobResult(LaunchException.EXIT_CODE, "cannot start " + subject + " on " + host + ": " + cause, ""));
    }

    private synchronized void lose(String cause) {
        lost |= over.getCount() > 0;
        finish(JobResult.failure("lost " + host + " with " + subject + ": " + cause));
    }

    private synchronized void finish(JobResult result) {
        if (over.getCount() > 0) {
            listener.failed(result);
            over.countDown();
        }
    }
}
