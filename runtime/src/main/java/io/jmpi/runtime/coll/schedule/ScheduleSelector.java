package io.jmpi.runtime.coll.schedule;

import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.Algorithm;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.coll.plan.Planner;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.coll.plan.Subgroup;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.wireup.Locality;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Plans a communicator's schedules, and caches the last few, since programs repeat themselves. Thread-safe. */
public final class ScheduleSelector implements CollComponent.Selector {
    static final long SMALL_SCRATCH_BYTES = 2 << 10;

    private static final int SLOTS = 16;

    /** A longer schedule takes far more time to run than to plan. */
    private static final int MAX_CACHED_STEPS = 2048;

    final CollModule comm;

    private final PlanConfig config;
    private final int @Nullable [] ranks;

    // Both hold only immutable objects, so threads may race on them.
    private final @Nullable CachedSchedule[] cache = new CachedSchedule[SLOTS];
    private @Nullable Planner planner;

    private int nextVictim;
    private @Nullable Memory smallScratch;

    /** Keeps the small scratch memory allocated. */
    @SuppressWarnings("FieldCanBeLocal")
    private @Nullable MemorySegment smallScratchBlock;

    private record CachedSchedule(ScheduleKey shape, Schedule schedule) {}

    /**
     * Another component makes one of these to run parts of its calls as schedules.
     *
     * @param ranks the ranks of the communicator that take part, among them the caller, or null for all. A call's root
     *     and its blocks are numbered by position in this array
     */
    public ScheduleSelector(CollModule comm, PlanConfig config, int @Nullable [] ranks) {
        this.comm = comm;
        this.config = config;
        this.ranks = ranks;
    }

    @Override
    public CollComponent.Plan plan(CollCall call) {
        CollCall.UnevenBlocks blocks = call.blocks;
        Schedule schedule = blocks == null
                ? scheduleOf(call.shape)
                : planner().plan(call.shape, blocks.sources(), blocks.targets());
        return new SchedulePlan(this, call, schedule);
    }

    /** Whether a call whose blocks are of one length would run as the algorithm {@code direct}. */
    public boolean choosesDirect(CollCall call) {
        return planner().choose(call.shape, call.blockBytes()) == Algorithm.DIRECT;
    }

    /**
     * Plans an allGather in place, by which another component's ranks tell each other something within a call.
     *
     * @param all has an equal part for each rank that takes part
     */
    public CollComponent.Plan planExchange(byte[] all) {
        Subgroup group = planner().group();
        int each = all.length / group.size;
        BufferOffset start = BufferOffset.of(0, 1);
        ScheduleKey shape =
                new ScheduleKey(Collective.ALL_GATHER, each, 0, start.plus((long) group.rank * each), start, 1, true);
        return plan(new CollCall(shape, null, BufferRef.of(all)));
    }

    /**
     * Scratch memory for a blocking run, which holds the collective lock. A visit to the rank's pool would be much of a
     * short collective's time.
     */
    Memory smallScratch() {
        if (smallScratch == null) {
            smallScratchBlock = Arena.ofAuto().allocate(SMALL_SCRATCH_BYTES, SchedulePlan.CACHE_LINE);
            // A view without an arena spares each access a check.
            smallScratch = new SegmentMemory(NativeMemory.view(smallScratchBlock.address(), SMALL_SCRATCH_BYTES));
        }
        return smallScratch;
    }

    private Schedule scheduleOf(ScheduleKey shape) {
        for (CachedSchedule entry : cache) {
            if (entry != null && entry.shape.isSameAs(shape)) {
                return entry.schedule;
            }
        }
        Schedule schedule = planner().plan(shape);
        if (schedule.steps().length <= MAX_CACHED_STEPS) {
            cache[nextVictim++ & (SLOTS - 1)] = new CachedSchedule(shape, schedule);
        }
        return schedule;
    }

    private Planner planner() {
        Planner known = planner;
        if (known == null) {
            RankMap members = comm.members;
            Locality locality = comm.rank.locality();
            int[] domains = new int[members.size()];
            Arrays.setAll(domains, member -> locality.smDomainOf(members.peer(member)));
            Subgroup all =
                    new Subgroup(members.rank(), domains, members.peers().allMatch(locality::isHeavilyOversubscribed));
            known = new Planner(ranks == null ? all : all.subset(ranks), config);
            planner = known;
        }
        return known;
    }
}
