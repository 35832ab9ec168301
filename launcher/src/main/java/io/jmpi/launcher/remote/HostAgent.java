package io.jmpi.launcher.remote;

import io.jmpi.launcher.base.Crash;
import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.base.JobResult;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.node.Assignment;
import io.jmpi.launcher.node.Assignment.AppRanks;
import io.jmpi.launcher.node.LocalNode;
import io.jmpi.launcher.node.Node;
import io.jmpi.launcher.output.Lines;
import io.jmpi.launcher.output.Stream;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.launcher.program.ProgramCheck;
import io.jmpi.launcher.remote.AgentMessage.Done;
import io.jmpi.launcher.remote.AgentMessage.End;
import io.jmpi.launcher.remote.AgentMessage.Exited;
import io.jmpi.launcher.remote.AgentMessage.Failed;
import io.jmpi.launcher.remote.AgentMessage.Hello;
import io.jmpi.launcher.remote.AgentMessage.Input;
import io.jmpi.launcher.remote.AgentMessage.InputTaken;
import io.jmpi.launcher.remote.AgentMessage.OutputTaken;
import io.jmpi.launcher.remote.AgentMessage.Printed;
import io.jmpi.launcher.remote.AgentMessage.Start;
import io.jmpi.runtime.bootstrap.protocol.Version;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Runs a host's ranks for a launcher on another host, and ends them when told to or when that is lost. */
public final class HostAgent implements Node.Observer {
    /** The most output that may be in flight, so that it never blocks the link and delays news of a failure. */
    private static final int OUTPUT_WINDOW_BYTES = 1 << 20;

    private final AgentLink link = new AgentLink(System.in, new FileOutputStream(FileDescriptor.out), _ -> {});
    private final BlockingQueue<byte[]> input = new LinkedBlockingQueue<>();
    private final CountDownLatch ended = new CountDownLatch(1);
    private final Semaphore outputRoom = new Semaphore(OUTPUT_WINDOW_BYTES, true);
    private volatile @Nullable LocalNode node;
    private volatile boolean abandoned;

    private HostAgent() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        HostAgent agent = new HostAgent();
        // Without the thread that died, output would be lost, or the order to end would never be heard.
        Thread.setDefaultUncaughtExceptionHandler(agent::onThreadDeath);
        agent.run();
    }

    private void run() throws IOException, InterruptedException {
        link.send(new Hello(Version.current()));
        if (link.receive() instanceof Start(Assignment assignment)) {
            link.startSending(assignment.failureLimit());
            link.watch(
                    assignment.failureLimit(), silence -> abandon("the ranks were ended because jmpirun " + silence));
            Daemons.start("listen", this::listen);
            try {
                serve(checked(assignment));
            } catch (LaunchException e) {
                link.send(new Failed(LaunchException.EXIT_CODE, String.valueOf(e.getMessage())));
            }
            link.send(new Done());
        }
    }

    private void serve(Assignment assignment) throws InterruptedException {
        LocalNode ranks = new LocalNode(assignment, Redirect.PIPE, this, () -> ended.getCount() == 0);
        node = ranks;
        ranks.start();
        Daemons.start("stdin", () -> feed(ranks.stdin()));
        ended.await();
        ranks.close();
        ranks.awaitOutput();
    }

    private static Assignment checked(Assignment assignment) {
        List<AppRanks> shares = assignment.shares().stream()
                .map(share -> new AppRanks(checked(share.app()), share.ranks()))
                .toList();
        return assignment.with(shares);
    }

    private static AppContext checked(AppContext given) {
        boolean moves = given.directoryIsDefault() && !Files.isDirectory(given.directory());
        AppContext app = moves ? given.in(Path.of("").toAbsolutePath()) : given;
        try {
            ProgramCheck.check(app);
        } catch (LaunchException e) {
            throw moves
                    ? new LaunchException("which has no folder " + given.directory() + ", " + e.getMessage(), e)
                    : e;
        }
        return app;
    }

    private void listen() {
        try {
            for (AgentMessage message = link.receive(); message != null; message = link.receive()) {
                if (message instanceof Input(byte[] bytes)) {
                    input.add(bytes);
                } else if (message instanceof OutputTaken(int bytes)) {
                    outputRoom.release(Math.clamp(bytes, 0, OUTPUT_WINDOW_BYTES));
                } else if (message instanceof End) {
                    ended.countDown();
                }
            }
        } catch (IOException e) {
            abandon("the agent cannot understand jmpirun: " + e.getMessage());
        }
        abandon("the agent's input was closed; the remote shell must keep it open");
    }

    private void feed(OutputStream stdin) throws InterruptedException {
        try (stdin) {
            for (byte[] bytes = input.take(); bytes.length > 0; bytes = input.take()) {
                stdin.write(bytes);
                stdin.flush();
                link.send(new InputTaken());
            }
        } catch (IOException ignored) {
            // Rank 0 has closed its stdin or exited, and wants no more.
        }
    }

    /** The launcher shows the agent's stderr, which unlike the link needs no other thread. */
    private void onThreadDeath(Thread thread, Throwable cause) {
        try {
            String death = "the agent's thread \"" + thread.getName() + "\" died of " + cause;
            System.err.println(death);
            abandon(death);
        } finally {
            // The heap may have had no room even for that. The node's reaper then ends the ranks.
            Runtime.getRuntime().halt(1);
        }
    }

    /** Other threads may be stuck sending. A node that is made after this check is cleared up by its reaper. */
    private void abandon(String cause) {
        abandoned = true;
        link.post(new Failed(1, cause));
        LocalNode ranks = node;
        if (ranks != null) {
            ranks.close();
        }
        Runtime.getRuntime().halt(1);
    }

    @Override
    public Lines linesOf(int rank, Stream stream) {
        return (bytes, length) -> {
            outputRoom.acquireUninterruptibly(Math.min(length, OUTPUT_WINDOW_BYTES));
            link.send(new Printed(rank, stream, Arrays.copyOf(bytes, length)));
        };
    }

    @Override
    public void exited(int rank, int status, @Nullable Crash crash) {
        // A rank that this agent has ended unasked is not to blame.
        if (!abandoned) {
            link.send(new Exited(rank, status, crash));
        }
    }

    @Override
    public void failed(JobResult result) {
        link.send(new Failed(result.exitCode(), result.message()));
    }
}
