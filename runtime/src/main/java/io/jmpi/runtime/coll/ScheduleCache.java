package io.jmpi.runtime.coll;

import io.jmpi.runtime.coll.plan.Blocks;
import io.jmpi.runtime.coll.plan.Planner;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.coll.plan.Subgroup;
import io.jmpi.runtime.comm.RankMap;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Plans a communicator's schedules, and remembers the last few, since programs repeat themselves. Thread-safe. */
public final class ScheduleCache {
    private static final int SLOTS = 16;

    /** A longer one takes far more time to run than to plan. */
    private static final int MAX_REMEMBERED_STEPS = 2048;

    private final CollResources shared;
    private final RankMap members;

    // Both hold only immutable objects, so threads may race on them.
    private final @Nullable Entry[] entries = new Entry[SLOTS];
    private @Nullable Planner planner;

    private int nextVictim;

    private record Entry(ScheduleKey shape, Schedule schedule) {}

    ScheduleCache(CollResources shared, RankMap members) {
        this.shared = shared;
        this.members = members;
    }

    public Schedule of(ScheduleKey shape) {
        for (Entry entry : entries) {
            if (entry != null && entry.shape.isSameAs(shape)) {
                return entry.schedule;
            }
        }
        Schedule schedule = planner().plan(shape);
        if (schedule.steps().length <= MAX_REMEMBERED_STEPS) {
            entries[nextVictim++ & (SLOTS - 1)] = new Entry(shape, schedule);
        }
        return schedule;
    }

    public Schedule of(ScheduleKey shape, Blocks sources, Blocks targets) {
        return planner().plan(shape, sources, targets);
    }

    private Planner planner() {
        Planner known = planner;
        if (known == null) {
            int[] labels = new int[members.size()];
            Arrays.setAll(labels, member -> shared.rank.locality().islandOf(members.peer(member)));
            known = new Planner(
                    new Subgroup(members.rank(), labels, members.peers().allMatch(shared.rank.locality()::isSwamped)),
                    shared.planConfig);
            planner = known;
        }
        return known;
    }
}
