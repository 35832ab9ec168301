package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * How the processes that another launcher has started get their ticket. Rank 0 hosts the coordinator, so that
 * launcher's part is small: it starts them, says who is who, and kills them when asked.
 */
public interface ExternalLauncher {
    /**
     * A process's place in the job.
     *
     * @param hosted rank 0's coordinator, which is bound but does not serve yet
     */
    record LaunchInfo(int rank, JobUri ticket, @Nullable Coordinator hosted) {}

    /** Rank 0 binds the job's coordinator and publishes its address. The other ranks wait for that. Called once. */
    LaunchInfo meet() throws IOException, InterruptedException;

    /** What a user can do about an {@link IOException} from {@link #meet}. */
    String cure();

    /** What has yet to happen while {@link #meet} blocks, and what a user can do about it. Thread-safe. */
    String delay();

    /** Asks the launcher to kill every rank, if it can be asked. Thread-safe. */
    default void abort(int exitCode, String reason) throws IOException {}

    /** Tells the launcher that this process exits in good order, if it cares. */
    default void finish() throws IOException {}
}
