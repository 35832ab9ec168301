package io.jmpi.runtime.bootstrap.scheduler;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A process's connection to the launcher of another MPI, or to Slurm. One thread uses it at a time, except that
 * {@link #abort} may come from any thread at any moment.
 */
interface Scheduler {
    int rank();

    int size();

    /** False if the scheduler does not say. */
    boolean isOneHost() throws IOException;

    /**
     * Waits for all ranks, and returns rank 0's text. Called once.
     *
     * @param text on rank 0, under 900 characters of ASCII without spaces or equals signs; null on the others
     */
    String broadcast(@Nullable String text) throws IOException;

    /** Asks for every process of the job to be killed. */
    void abort(int exitCode, String reason) throws IOException;

    /** Says that this process is about to exit in good order. */
    void finish() throws IOException;
}
