package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.server.Coordinator;
import java.io.IOException;

/**
 * How the processes that another launcher has started get their ticket. Rank 0 hosts the coordinator, so that
 * launcher's part is small: it starts them, says who is who, and kills them when asked.
 */
public interface ExternalLauncher {
    /** Makes contact with the launcher, and returns this process's rank. Comes before the other calls. */
    int connect() throws IOException;

    /** On rank 0: binds the job's coordinator, and lets the other ranks know where. */
    Coordinator host() throws IOException;

    /** On the other ranks: waits until rank 0 has done so. */
    JobUri find() throws IOException, InterruptedException;

    /** What a user can do about an {@link IOException} from the three methods above. */
    String cure();

    /** What has yet to happen while they block, and what a user can do about it. Thread-safe. */
    String delay();

    /** Asks the launcher to kill every rank, if it can be asked. Thread-safe. */
    default void abort(int exitCode, String reason) throws IOException {}

    /** Tells the launcher that this process exits in good order, if it cares. */
    default void finish() throws IOException {}
}
