package io.jmpi.runtime.bootstrap.protocol;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of an agreement round. Every voter gets the same one.
 *
 * @param ballots of the ranks that had voted and were in the job at the decision, in the job's order
 * @param outsider a rank that was in the job then but is not in the communicator, or -1 if there was none
 * @param successor a new job that starts with the voters, if they all asked for one and a worker was waiting
 */
public record Decision(
        Vote.RoundId round,
        List<Ballot> ballots,
        int outsider,
        @Nullable Successor successor) {
    /** What one rank voted. */
    public record Ballot(int rank, Vote.Motion motion, long value) {}

    /** Whether the communicator had all of the job's survivors. */
    public boolean spansJob() {
        return outsider < 0;
    }

    /** A job of the same coordinator and secret. */
    public record Successor(long jobId, int size) {}
}
