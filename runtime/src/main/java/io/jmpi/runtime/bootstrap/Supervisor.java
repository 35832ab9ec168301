package io.jmpi.runtime.bootstrap;

/**
 * A launcher's view of its ranks. A supervised job's ranks are not told of failures: the supervisor ends them instead.
 * Calls come from the coordinator's thread, before the rank gets its answer, and must not block.
 */
public interface Supervisor {
    void joined(int rank);

    void left(int rank);

    /** The rank reported a failure, or its connection broke. */
    void failed(int rank, String cause);

    void aborted(int rank, int exitCode, String reason);
}
