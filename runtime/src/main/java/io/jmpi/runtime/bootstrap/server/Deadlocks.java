package io.jmpi.runtime.bootstrap.server;

import io.jmpi.runtime.bootstrap.protocol.Idleness;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A coordinator's record of which ranks are idle. A rank reports only changes, so a rank that computes is
 * never disturbed. A rank reports idleness only after a delay, so none of its messages is still in flight by then.
 * Not thread-safe.
 */
final class Deadlocks {
    private final JobState.NoticeSink sink;
    private final long[] activityByRank;
    private final BitSet endless = new BitSet();
    private final BitSet overdue = new BitSet();
    private final BitSet subscribed = new BitSet();

    /** The subscribers that have been told of the present deadlock. */
    private final BitSet told = new BitSet();

    private int departures;

    /** The sum of the ranks' activity, which is the same for as long as a deadlock is. */
    private long activity;

    private long activityWhenReported = -1;

    Deadlocks(int size, JobState.NoticeSink sink) {
        this.activityByRank = new long[size];
        this.sink = sink;
    }

    /**
     * Takes the state of a rank, which is null if it is at work.
     *
     * @return whether a hang report is due, which it is once for each deadlock
     */
    boolean update(int rank, @Nullable Idleness claim, int ranksPresent) {
        Idleness state = claim != null && claim.departuresKnown() == departures ? claim : null;
        endless.set(rank, state != null && state.endless());
        overdue.set(rank, state != null && state.overdue());
        subscribed.set(rank, state != null && state.subscribed());
        if (endless.cardinality() == ranksPresent) {
            announce();
        } else {
            retract();
        }

        if (state != null) {
            activity += state.activity() - activityByRank[rank];
            activityByRank[rank] = state.activity();
        }
        if (overdue.cardinality() < ranksPresent || activity == activityWhenReported) {
            return false;
        }
        activityWhenReported = activity;
        return true;
    }

    /** Forgets what all ranks have said, since a departure may end any of their waits. */
    void onDeparture(int rank) {
        departures++;
        endless.clear();
        overdue.clear();
        subscribed.clear();
        told.clear(rank);
        retract();
    }

    private void announce() {
        BitSet untold = (BitSet) subscribed.clone();
        untold.andNot(told);
        if (!untold.isEmpty()) {
            told.or(untold);
            sink.deliver(new ServerMessage.Deadlocked(true), untold);
        }
    }

    private void retract() {
        if (!told.isEmpty()) {
            sink.deliver(new ServerMessage.Deadlocked(false), told);
            told.clear();
        }
    }
}
