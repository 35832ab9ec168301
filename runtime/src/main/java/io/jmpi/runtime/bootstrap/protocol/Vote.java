package io.jmpi.runtime.bootstrap.protocol;

import java.util.BitSet;

/**
 * One rank's part in a decision that the coordinator takes for a communicator. Ranks are those of the job.
 *
 * @param electorate the communicator's ranks
 * @param lost the ranks that this rank can no longer reach, whatever the coordinator thinks of them
 */
public record Vote(Poll poll, ContextMap electorate, BitSet lost, Motion motion, long value) {
    /** A communicator's decisions are numbered from 0. */
    public record Poll(CommunicatorId communicator, long round) {}

    /** The call that a rank votes in. */
    public enum Motion {
        AGREE,
        SHRINK,
        ADMIT
    }
}
