package io.jmpi.runtime.coll.plan;

import java.util.ArrayList;
import java.util.List;

/**
 * Collects the steps of a {@link Schedule}. An algorithm runs once, to write them, and so knows nothing of memory,
 * waiting or failure. Peers are ranks of the plan's group, and counts are in elements.
 *
 * <p>An algorithm awaits all that it starts, and sends its messages even if they are empty, so that a rank that was
 * given another count hears of it.
 */
final class ScheduleBuilder {
    private static final long CACHE_LINE = 64;

    /** How many segments make a pass of an algorithm that holds a whole pass in scratch memory. */
    private static final int SEGMENTS_PER_PASS = 4;

    /** A nonblocking collective copies under the engine's lock. */
    private static final long LONGEST_COPY_BYTES = 4 << 20;

    final Subgroup group;
    final int rank;
    final int size;
    private final Draft draft;

    /** Plans for a range of elements. */
    @FunctionalInterface
    interface Pass {
        void plan(long skipped, long count);
    }

    /** What the plans of a group and of its subsets write together. */
    private static final class Draft {
        final PlanConfig config;
        final long workingBytes;
        final ReductionOrder order;
        final List<Step> steps = new ArrayList<>();
        long scratchInUse;
        long scratchBytes;
        int started;

        Draft(PlanConfig config, long workingBytes, ReductionOrder order) {
            this.config = config;
            this.workingBytes = workingBytes;
            this.order = order;
        }
    }

    ScheduleBuilder(Subgroup group, PlanConfig config, long workingBytes, ReductionOrder order) {
        this(group, new Draft(config, workingBytes, order));
    }

    private ScheduleBuilder(Subgroup group, Draft draft) {
        this.group = group;
        this.rank = group.rank;
        this.size = group.size;
        this.draft = draft;
    }

    Schedule finish(int contributors) {
        long longest = draft.steps.stream().mapToLong(Step::count).max().orElse(0);
        return new Schedule(draft.steps.toArray(new Step[0]), draft.scratchBytes, longest, contributors);
    }

    /** Goes on with some of the ranks, renumbered in that order. */
    ScheduleBuilder among(int[] ranks) {
        return new ScheduleBuilder(group.subset(ranks), draft);
    }

    Algorithm choose(Collective collective, long bytes) {
        return DecisionTable.choose(draft.config.overrides(), collective, bytes, group, draft.order);
    }

    /** The rank that many places after this one, round the ring. */
    int after(int distance) {
        return Math.floorMod(rank + distance, size);
    }

    /** How many elements make a segment. */
    long segment() {
        return Math.max(1, draft.config.segmentBytes() / draft.workingBytes);
    }

    long pass() {
        return SEGMENTS_PER_PASS * segment();
    }

    /** Each rank's share of a {@link #pass}. */
    long passPerRank() {
        return Math.max(1, pass() / size);
    }

    /** Works through a vector, at least once. Each pass reuses the scratch memory of the last. */
    void inPasses(long count, long perPass, Pass pass) {
        long scratchInUse = draft.scratchInUse;
        long done = 0;
        do {
            pass.plan(done, Math.min(perPass, count - done));
            draft.scratchInUse = scratchInUse;
            done += perPass;
        } while (done < count);
    }

    /** Scratch memory for partial results. */
    BufferOffset partials(long count) {
        return scratch(count, draft.workingBytes, true);
    }

    /** Scratch memory for elements like those at {@code model}. */
    BufferOffset like(BufferOffset model, long count) {
        return scratch(count, model.width(), model.partial());
    }

    /** The elements in the working type: themselves, or else a wider copy. */
    BufferOffset working(BufferOffset elements, long count) {
        if (elements.width() == draft.workingBytes) {
            return elements;
        }
        BufferOffset wider = partials(count);
        copy(elements, wider, count);
        return wider;
    }

    void send(int peer, BufferOffset from, long count) {
        start(new Step(Step.Action.SEND, group.member(peer), from, BufferOffset.NOWHERE, BufferOffset.NOWHERE, count));
    }

    void receive(int peer, BufferOffset into, long count) {
        start(new Step(
                Step.Action.RECEIVE, group.member(peer), BufferOffset.NOWHERE, BufferOffset.NOWHERE, into, count));
    }

    /**
     * Combines a peer's elements with ours, the lower rank's on the left. Until the next {@link #await}, nothing else
     * may use {@code result}.
     *
     * @param landing scratch memory for the peer's elements, should they need it
     */
    void receiveAndCombine(int peer, BufferOffset landing, BufferOffset own, BufferOffset result, long count) {
        start(
                peer < rank
                        ? new Step(Step.Action.RECEIVE_LEFT, group.member(peer), landing, own, result, count)
                        : new Step(Step.Action.RECEIVE_RIGHT, group.member(peer), own, landing, result, count));
    }

    void await() {
        if (draft.started > 0) {
            draft.started = 0;
            draft.steps.add(new Step(
                    Step.Action.AWAIT, 0, BufferOffset.NOWHERE, BufferOffset.NOWHERE, BufferOffset.NOWHERE, 0));
        }
    }

    /** Awaits if that many messages are under way, which bounds what they hold. */
    void awaitAfter(int messages) {
        if (draft.started >= messages) {
            await();
        }
    }

    void copy(BufferOffset from, BufferOffset to, long count) {
        long perStep = Math.max(1, LONGEST_COPY_BYTES / from.width());
        for (long done = 0; done < count && !from.isAt(to); done += perStep) {
            draft.steps.add(new Step(
                    Step.Action.COPY,
                    0,
                    from.plus(done),
                    BufferOffset.NOWHERE,
                    to.plus(done),
                    Math.min(perStep, count - done)));
        }
    }

    /** One operand must be in scratch memory. The result may overwrite either operand. */
    void combine(BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        draft.steps.add(new Step(Step.Action.COMBINE, 0, left, right, result, count));
    }

    private void start(Step message) {
        draft.started++;
        draft.steps.add(message);
    }

    private BufferOffset scratch(long count, long width, boolean partial) {
        BufferOffset at = new BufferOffset(BufferOffset.SCRATCH, draft.scratchInUse, width, partial);
        draft.scratchInUse += (count * width + CACHE_LINE - 1) & -CACHE_LINE;
        draft.scratchBytes = Math.max(draft.scratchBytes, draft.scratchInUse);
        return at;
    }
}
