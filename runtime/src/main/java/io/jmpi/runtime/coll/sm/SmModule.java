package io.jmpi.runtime.coll.sm;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.coll.plan.Rule;
import io.jmpi.runtime.coll.schedule.ScheduleSelector;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Accumulator;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.sys.Linux;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The shared-memory component's state for one communicator. It decides which calls it takes, and owns the segment.
 *
 * <p>The segment is made during a collective in which every rank waits for all the others anyway. Until then,
 * and for good if some rank cannot map it, the calls run as schedules.
 */
final class SmModule implements CollComponent.Selector {
    private static final long KIB = 1 << 10;

    /** In a short collective, no rank reads more than this. */
    private static final long MAX_SHORT_READ_BYTES = 64 * KIB;

    // From these lengths on, the schedules for a reduction bracket as the long protocol does.
    private static final long MAX_TREE_ALL_REDUCE_BYTES = 8 * KIB;
    private static final long MAX_TREE_REDUCE_BYTES = 32 * KIB;

    /** Up to this length the root of a broadcast over messages does not wait for its receivers. */
    private static final long MAX_EAGER_BROADCAST_BYTES = 32 * KIB;

    private static final int SHORT_CALLS_BEFORE_SETUP = 16;

    /** A call notices within a tenth of a second that its engine has stopped. */
    private static final Duration LAST_CALL_LIMIT = Duration.ofSeconds(2);

    final CollModule comm;
    final ScheduleSelector schedules;
    final ShortProtocol shortProtocol;
    final SmFastPath fastPath;

    private final SmComponent component;
    private final PlanConfig config;
    private final int size;

    /** The collectives for which the user has named algorithms. */
    private final Set<Collective> overridden = EnumSet.noneOf(Collective.class);

    private @Nullable LongProtocol longProtocol;
    private int shortCalls;
    private volatile State state = State.NO_SEGMENT;

    // Guarded by the engine's lock.
    private @Nullable CollSegment mapping;
    private final ArrayDeque<Round> unfinished = new ArrayDeque<>(1);
    private long latestRound;

    /** The segment, for as long as it may be used. */
    private volatile @Nullable CollSegment segment;

    private volatile boolean hasUnfinishedRounds;

    enum State {
        NO_SEGMENT,
        SETTING_UP,
        READY,
        UNAVAILABLE
    }

    SmModule(SmComponent component, CollModule comm) {
        this.component = component;
        this.comm = comm;
        this.config = component.config;
        this.size = comm.members.size();
        this.schedules = new ScheduleSelector(comm, config, null);
        this.shortProtocol = new ShortProtocol(comm.members.rank(), size);
        this.fastPath = new SmFastPath(this);
        for (Rule rule : config.overrides()) {
            overridden.add(rule.collective());
        }
    }

    @Override
    public CollComponent.@Nullable Plan plan(CollCall call) {
        if (call.blocks != null || state == State.UNAVAILABLE) {
            return null;
        }
        Collective kind = call.shape.collective();
        long blockBytes = call.blockBytes();
        Reduction reduction = call.op == null ? null : call.op.reduction();
        Primitive type = call.op instanceof BuiltInOp op ? op.type() : Primitive.BYTE;
        boolean isShort = takesAsShort(kind, blockBytes, reduction, type);
        return isShort || takesAsLong(kind, blockBytes, reduction, type) ? new SmPlan(this, call, isShort) : null;
    }

    @Override
    public CollComponent.FastPath fastPath() {
        return fastPath;
    }

    @Override
    public void close() {
        try (var _ = comm.engine.hold()) {
            state = State.UNAVAILABLE;
            segment = null;
            if (mapping != null) {
                mapping.unmap();
                mapping = null;
                component.remove(this);
            }
        }
    }

    /** Another thread may still be inside a call. Should it never come out, the mapping stays. */
    void closeAfterStop() {
        segment = null;
        if (comm.awaitNoCall(LAST_CALL_LIMIT)) {
            close();
        }
    }

    /** An empty call has no type, so the answer for it must not depend on one. */
    boolean takesAsShort(Collective kind, long blockBytes, @Nullable Reduction reduction, Primitive type) {
        if (kind.isScan()
                || overridden.contains(kind)
                || shortProtocol.inputBytes(kind, blockBytes) > CollSegment.PAYLOAD_BYTES
                || (!kind.onlyRootSends && blockBytes * size > MAX_SHORT_READ_BYTES)) {
            return false;
        }
        if (reduction == null || blockBytes == 0) {
            return true;
        }
        return reduction.operator != null
                && type.form == Primitive.Form.SCALAR
                && !type.first.isHalf()
                && blockBytes
                        <= (Accumulator.supports(reduction, type.first)
                                ? MAX_TREE_ALL_REDUCE_BYTES
                                : TreeReduction.MAX_SCALAR_BYTES);
    }

    /** Between two ranks, a broadcast or an allGather is just a message, which can take a single copy. */
    private boolean takesAsLong(Collective kind, long blockBytes, @Nullable Reduction reduction, Primitive type) {
        if (overridden.contains(kind)) {
            return false;
        }
        if (reduction == null) {
            return size > 2
                    && (kind == Collective.ALL_GATHER
                            || (kind == Collective.BROADCAST && blockBytes > MAX_EAGER_BROADCAST_BYTES));
        }
        return !config.reproducible()
                && !kind.isScan()
                && type.form == Primitive.Form.SCALAR
                && Accumulator.supports(reduction, type.first)
                && blockBytes > (kind == Collective.REDUCE ? MAX_TREE_REDUCE_BYTES : MAX_TREE_ALL_REDUCE_BYTES);
    }

    State state() {
        return state;
    }

    /** Null until all ranks have mapped it, and again once the communicator or the rank has closed. */
    @Nullable
    CollSegment segment() {
        return segment;
    }

    /** Needs the collective lock. */
    LongProtocol longProtocol() {
        if (longProtocol == null) {
            longProtocol = new LongProtocol(comm.members.rank(), size, config.segmentBytes());
        }
        return longProtocol;
    }

    /**
     * Says whether a call that finds no segment has to make it. A short allReduce or a barrier gives the same result as
     * a schedule, so a communicator that may be closed again at once waits for several of them. Needs the collective
     * lock.
     */
    boolean tryBeginSetup(Collective kind, boolean isShort) {
        boolean due = kind == Collective.BARRIER || kind == Collective.ALL_REDUCE
                ? !isShort || comm.commContext.isWorld() || ++shortCalls == SHORT_CALLS_BEFORE_SETUP
                : kind == Collective.REDUCE_SCATTER;
        if (due) {
            state = State.SETTING_UP;
        }
        return due;
    }

    /** Returns false if the rank has as many segments as it may. */
    boolean tryMap(MemoryFile file) {
        int length = CollSegment.length(size);
        long address = file.map(0, length);
        try (var _ = comm.engine.hold()) {
            if (!component.tryAdd(this)) {
                Linux.unmap(address, length);
                return false;
            }
            mapping = new CollSegment(address, comm.engine, comm.members);
            return true;
        }
    }

    void endSetup(boolean allHaveMapped) {
        try (var _ = comm.engine.hold()) {
            if (allHaveMapped && state == State.SETTING_UP && !comm.rank.hasEnded()) {
                segment = mapping;
                state = State.READY;
            } else {
                close();
            }
            comm.engine.wake();
        }
    }

    /** Whether every round that has begun has also ended. Only the holder of the collective lock can begin one. */
    boolean isIdle() {
        return !hasUnfinishedRounds;
    }

    /** Notes a round that may outlast later ones, until {@link #finish}. */
    void begin(Round round) {
        try (var _ = comm.engine.hold()) {
            unfinished.add(round);
            latestRound = round.number;
            hasUnfinishedRounds = true;
        }
    }

    /** Tells the other ranks that this one has read all that it needs of a round. */
    void finish(Round round) {
        try (var _ = comm.engine.hold()) {
            unfinished.remove(round);
            CollSegment open = segment;
            if (open != null) {
                open.raise(CollSegment.DONE, unfinished.isEmpty() ? latestRound + 1 : unfinished.getFirst().number);
            }
            hasUnfinishedRounds = !unfinished.isEmpty();
        }
    }
}
