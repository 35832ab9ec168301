package io.jmpi.runtime.bootstrap.protocol;

import java.util.BitSet;

/**
 * One rank's vote in an agreement round, which the coordinator decides. All ranks are numbered as in the job.
 *
 * @param members the communicator's ranks
 * @param lost the ranks that this rank can no longer reach, even if the coordinator still hears from them
 */
public record Vote(RoundId round, ContextMap members, BitSet lost, Motion motion, long value) {
    /** Names an agreement round. Those of a communicator are numbered from 0. */
    public record RoundId(CommunicatorId communicator, long number) {}

    /** The call that a rank votes in. */
    public enum Motion {
        AGREE,
        SHRINK,
        ADMIT
    }
}
