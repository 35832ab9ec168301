package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import io.jmpi.runtime.settings.Setting;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * What a process learns from an {@link ExternalLauncher}.
 *
 * @param hosted rank 0's coordinator, which is bound but does not serve yet
 */
record LaunchInfo(int rank, JobUri ticket, @Nullable Coordinator hosted) {
    /** Another thread does the work, since calls into a scheduler know neither deadlines nor interrupts. */
    static LaunchInfo await(ExternalLauncher launcher, Duration limit) {
        FutureTask<LaunchInfo> task = new FutureTask<>(() -> arrive(launcher));
        Thread.ofPlatform().name("jmpi-launch").daemon().start(task);
        try {
            return task.get(limit.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new MpiTimeoutException("after " + limit.toSeconds() + " s, " + launcher.delay() + ", or raise "
                    + Setting.JOIN_SECONDS.property());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new MpiException("interrupted while waiting for the other ranks to join", e);
        } catch (ExecutionException e) {
            Throwable cause = e.getCause();
            String text = cause instanceof IOException ? cause.getMessage() + "; " + launcher.cure() : "" + cause;
            throw new MpiException("could not join the job: " + text, cause == null ? e : cause);
        } finally {
            task.cancel(true);
        }
    }

    private static LaunchInfo arrive(ExternalLauncher launcher) throws IOException, InterruptedException {
        int rank = launcher.connect();
        if (rank != 0) {
            return new LaunchInfo(rank, launcher.find(), null);
        }
        Coordinator coordinator = launcher.host();
        return new LaunchInfo(rank, JobUri.parse(coordinator.ticket()), coordinator);
    }
}
