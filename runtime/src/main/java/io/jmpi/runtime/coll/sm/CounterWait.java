package io.jmpi.runtime.coll.sm;

import io.jmpi.mtl.progress.Awaitable;

/**
 * A wait until one rank's counter in the segment has reached a value. It also ends when something has happened that may
 * keep the collective from finishing. One object serves all the waits of a run.
 */
final class CounterWait implements Awaitable {
    private final SmModule module;

    /** The number of the collective that waits. */
    long sequence;

    private int rank;
    private int counter;
    private long least;

    CounterWait(SmModule module) {
        this.module = module;
    }

    /** Returns whether the counter has reached the value. If it has not, this object waits for that from now on. */
    boolean hasReached(CollSegment segment, int ofRank, int at, long value) {
        if (segment.view.getLongAcquire(CollSegment.blockOf(ofRank) + at) >= value) {
            return true;
        }
        rank = ofRank;
        counter = at;
        least = value;
        return false;
    }

    int rank() {
        return rank;
    }

    boolean isMet(CollSegment segment) {
        return segment.view.getLongAcquire(CollSegment.blockOf(rank) + counter) >= least;
    }

    @Override
    public boolean isDone() {
        CollSegment segment = module.segment();
        return segment == null || isMet(segment) || module.comm.isDisrupted(sequence);
    }

    @Override
    public boolean changesByItself() {
        return true;
    }

    @Override
    public boolean requestDoorbell() {
        CollSegment segment = module.segment();
        if (segment != null) {
            segment.requestDoorbell(rank);
        }
        return true;
    }
}
