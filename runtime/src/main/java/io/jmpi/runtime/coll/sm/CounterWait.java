package io.jmpi.runtime.coll.sm;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.sys.DontInline;

/**
 * A wait until one rank's counter in the segment has reached a value. It also ends when something has happened that may
 * keep the collective from finishing. One object serves all the waits of a run.
 */
final class CounterWait implements Awaitable {
    /** A few microseconds, which is longer than most waits for a rank that has a core. */
    private static final int FIRST_SPINS = 128;

    private static final int SPINS_PER_ROUND = 32;

    private final SmModule module;
    private final Engine engine;
    private final int firstSpins;
    private final int spinsPerRound;

    /** The number of the collective that waits. */
    long sequence;

    private int rank;
    private int counter;
    private long least;

    CounterWait(SmModule module) {
        this.module = module;
        this.engine = module.comm.engine;
        this.firstSpins = engine.spins() ? FIRST_SPINS : 0;
        this.spinsPerRound = engine.spins() ? SPINS_PER_ROUND : 1;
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

    /**
     * Waits for the counter of the last failed check, while the rank has nothing else to do, and for some
     * milliseconds at most. Returns whether it has reached its value. Only a blocking call may do this.
     *
     * @param isLong whether the call is one for the {@link LongProtocol}
     */
    boolean awaitBriefly(CollSegment segment, boolean isLong) {
        return spin(segment, firstSpins) || pauseUntilMet(segment, isLong);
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

    @DontInline
    private boolean spin(CollSegment segment, int spins) {
        for (int spin = 0; spin < spins; spin++) {
            Thread.onSpinWait();
            if (isMet(segment)) {
                return true;
            }
        }
        return false;
    }

    @DontInline
    private boolean pauseUntilMet(CollSegment segment, boolean isLong) {
        long start = System.nanoTime();
        while (engine.pause(start, isLong)) {
            if (spin(segment, spinsPerRound)) {
                return true;
            }
            if (module.pollNowAndThen()) {
                break;
            }
        }
        return false;
    }
}
