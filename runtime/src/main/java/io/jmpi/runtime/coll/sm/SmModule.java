package io.jmpi.runtime.coll.sm;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.schedule.ScheduleSelector;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.sys.Linux;
import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The shared-memory component's state for one communicator. It owns the segment.
 *
 * <p>The segment is made during a collective in which every rank waits for all the others anyway. Until then,
 * and for good if some rank cannot map it, the calls run as schedules.
 */
final class SmModule implements CollComponent.Selector {
    private static final int SHORT_CALLS_BEFORE_SETUP = 16;

    /** A power of two. C2 does not inline so rare a call, and so compiles the poll only once. */
    private static final int REQUESTS_PER_POLL = 8;

    /** A call notices within a tenth of a second that its engine has stopped. */
    private static final Duration LAST_CALL_LIMIT = Duration.ofSeconds(2);

    final SmComponent component;
    final CollModule comm;

    /** The ranks that share the segment. */
    final RankMap members;

    final ScheduleSelector schedules;
    final ShortProtocol shortProtocol;
    final SmFastPath fastPath;

    private final int size;

    private @Nullable LongProtocol longProtocol;
    private int shortCalls;
    private int pollRequests;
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

    /** Takes the ranks of the communicator that lie on this host, or null if all do. */
    SmModule(SmComponent component, CollModule comm, int @Nullable [] ranks) {
        this.component = component;
        this.comm = comm;
        this.members = ranks == null ? comm.members : comm.members.with(peersOf(comm.members, ranks));
        this.size = members.size();
        this.schedules = new ScheduleSelector(comm, component.config, ranks);
        this.shortProtocol = new ShortProtocol(members.rank(), size);
        this.fastPath = new SmFastPath(this);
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
        boolean isShort = component.isShort(kind, blockBytes, reduction, type, size);
        return isShort || component.isLong(kind, blockBytes, reduction, type, size)
                ? new SmPlan(this, call, isShort)
                : null;
    }

    @Override
    public CollComponent.FastPath fastPath() {
        return fastPath;
    }

    /** A call that has raced with the close may still use the segment. Then it stays mapped until the rank closes. */
    @Override
    public void close() {
        try (var _ = comm.engine.hold()) {
            state = State.UNAVAILABLE;
            segment = null;
            if (comm.awaitNoCall(Duration.ZERO) && isIdle()) {
                unmap();
            }
        }
    }

    /** Another thread may still be inside a call. Should it never come out, the mapping stays. */
    void closeAfterStop() {
        segment = null;
        if (comm.awaitNoCall(LAST_CALL_LIMIT)) {
            unmap();
        }
    }

    private void unmap() {
        try (var _ = comm.engine.hold()) {
            state = State.UNAVAILABLE;
            if (mapping != null) {
                mapping.unmap();
                mapping = null;
                component.remove(this);
            }
        }
    }

    /** Leaves a call to the next component, or one host's part of a call to a schedule. */
    CollComponent.Plan planWithoutSegment(CollCall call) {
        return members.size() == comm.members.size() ? comm.planAfter(this, call) : schedules.plan(call);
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
            longProtocol = new LongProtocol(members.rank(), size);
        }
        return longProtocol;
    }

    /**
     * Says whether a call that finds no segment has to make it. A short allReduce or a barrier gives the same result as
     * a schedule, so a communicator that may be closed again at once waits for several of them. Needs the collective
     * lock.
     */
    boolean tryBeginSetup(Collective kind, boolean isShort) {
        boolean due = (kind == Collective.BARRIER || kind == Collective.ALL_REDUCE)
                ? (!isShort || comm.commContext.isWorld() || ++shortCalls == SHORT_CALLS_BEFORE_SETUP)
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
            mapping = new CollSegment(address, comm.engine, members);
            return true;
        }
    }

    void endSetup(boolean allHaveMapped) {
        try (var _ = comm.engine.hold()) {
            if (allHaveMapped && state == State.SETTING_UP && !comm.rank.hasEnded()) {
                segment = mapping;
                state = State.READY;
            } else {
                unmap();
            }
            comm.engine.wake();
        }
    }

    /**
     * Takes in the frames that have arrived, as a collective over messages would.
     * Otherwise a loop of collectives that never wait would starve the rank's messages, and return no credit. It comes
     * before a slot is published, since taking the lock afterwards would wait for that store to reach the peers.
     */
    void pollMessages() {
        if (comm.engine.poll() > 0) {
            var _ = comm.engine.poll();
        }
    }

    /** Polls in one call of several, and returns whether that found work. Needs the collective lock. */
    boolean pollNowAndThen() {
        return (++pollRequests & (REQUESTS_PER_POLL - 1)) == 0 && comm.engine.poll() > 0;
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

    private static int[] peersOf(RankMap all, int[] ranks) {
        int[] peers = new int[ranks.length];
        for (int each = 0; each < ranks.length; each++) {
            peers[each] = all.peer(ranks[each]);
        }
        return peers;
    }
}
