package io.jmpi.runtime.coll.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Collects the steps of a {@link Schedule}. An algorithm runs once, to write them, and so knows nothing of memory,
 * waiting or failure. Peers are ranks of the plan's group, and counts are in elements.
 *
 * <p>An algorithm awaits all that it starts. One for short vectors sends its messages even if they are empty, so that a
 * rank that was given another count hears of it at once.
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
        List<Step> steps = new ArrayList<>();
        long scratchInUse;
        long scratchBytes;
        int strand;

        /** How many messages of this strand have not been awaited. */
        int started;

        /** The rounds of the strand that is being written, of which {@link #steps} is the last. Null in strand 0. */
        @Nullable
        List<List<Step>> rounds;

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

    /**
     * Works through a vector with several passes under way at a time. The passes are dealt out to that many
     * <em>strands</em>, each with its own scratch memory. An {@link #await} ends a strand's <em>round</em>, and every
     * other strand takes its turn before the wait. So their messages are in flight while this one waits or works.
     *
     * <p>Messages match in order. So both ends of a message must start it in the same round, unless all messages
     * between those ranks lag by the same number of rounds. A rank with nothing to do in a round must still await.
     *
     * @param newStrand is called once for each strand, and may take scratch memory that its passes share. A pass may
     *     leave messages for the strand's next await
     */
    void inStrands(long count, long perPass, int strands, Supplier<Pass> newStrand) {
        if (draft.strand != 0) {
            throw new IllegalStateException("strands cannot be nested");
        }
        await();
        List<Step> steps = draft.steps;
        long scratchInUse = draft.scratchInUse;
        long scratchBytes = draft.scratchBytes;
        List<List<List<Step>>> written = new ArrayList<>();
        draft.scratchBytes = scratchInUse;
        for (int strand = 0; strand < strands && (strand == 0 || strand * perPass < count); strand++) {
            draft.strand = strand + 1;
            draft.steps = new ArrayList<>();
            draft.rounds = new ArrayList<>(List.of(draft.steps));
            written.add(draft.rounds);
            draft.scratchInUse = draft.scratchBytes;
            Pass pass = newStrand.get();
            int index = strand;
            inPasses(count, strands * perPass, (done, left) -> {
                // A last pass that would run alone is cut in two.
                long each = done > 0 && left <= perPass ? Math.ceilDiv(left, 2) : perPass;
                if (index == 0 || index * each < left) {
                    pass.plan(done + index * each, Math.min(each, left - index * each));
                }
            });
            await();
        }
        for (int round = 0; round < written.getFirst().size(); round++) {
            for (List<List<Step>> rounds : written) {
                steps.addAll(round < rounds.size() ? rounds.get(round) : List.of());
            }
        }
        draft.strand = 0;
        draft.rounds = null;
        draft.steps = steps;
        draft.scratchInUse = scratchInUse;
        draft.scratchBytes = Math.max(scratchBytes, draft.scratchBytes);
    }

    /**
     * As {@link #inStrands} if there are several passes and hosts, and no strands yet. Otherwise as {@link #inPasses}.
     */
    void inPassesOrStrands(long count, long perPass, int strands, Pass pass) {
        if (count > perPass && group.hostCount() > 1 && draft.strand == 0) {
            inStrands(count, perPass, strands, () -> pass);
        } else {
            inPasses(count, perPass, pass);
        }
    }

    /** Plans work that ends within this strand's turn. Its waits end no round, and are only for its own messages. */
    void atOnce(Runnable work) {
        int strand = draft.strand;
        int started = draft.started;
        List<List<Step>> rounds = draft.rounds;
        draft.strand = 0;
        draft.started = 0;
        draft.rounds = null;
        work.run();
        await();
        draft.strand = strand;
        draft.started = started;
        draft.rounds = rounds;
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
        start(Step.Action.SEND, peer, from, BufferOffset.NOWHERE, BufferOffset.NOWHERE, count);
    }

    void receive(int peer, BufferOffset into, long count) {
        start(Step.Action.RECEIVE, peer, BufferOffset.NOWHERE, BufferOffset.NOWHERE, into, count);
    }

    /**
     * Combines a peer's elements with ours, the lower rank's on the left. Until the next {@link #await}, nothing else
     * may use {@code result}.
     *
     * @param landing scratch memory for the peer's elements, should they need it
     */
    void receiveAndCombine(int peer, BufferOffset landing, BufferOffset own, BufferOffset result, long count) {
        if (peer < rank) {
            start(Step.Action.RECEIVE_LEFT, peer, landing, own, result, count);
        } else {
            start(Step.Action.RECEIVE_RIGHT, peer, own, landing, result, count);
        }
    }

    void await() {
        if (draft.rounds != null) {
            draft.steps = new ArrayList<>();
            draft.rounds.add(draft.steps);
        }
        if (draft.started > 0) {
            draft.started = 0;
            BufferOffset none = BufferOffset.NOWHERE;
            draft.steps.add(new Step(Step.Action.AWAIT, 0, none, none, none, 0, draft.strand));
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
                    from.plus(done),
                    BufferOffset.NOWHERE,
                    to.plus(done),
                    Math.min(perStep, count - done)));
        }
    }

    /** One operand must be in scratch memory. The result may overwrite either operand. */
    void combine(BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        draft.steps.add(new Step(Step.Action.COMBINE, left, right, result, count));
    }

    private void start(
            Step.Action action, int peer, BufferOffset left, BufferOffset right, BufferOffset result, long count) {
        draft.started++;
        draft.steps.add(new Step(action, group.member(peer), left, right, result, count, draft.strand));
    }

    private BufferOffset scratch(long count, long width, boolean partial) {
        BufferOffset at = new BufferOffset(BufferOffset.SCRATCH, draft.scratchInUse, width, partial);
        draft.scratchInUse += (count * width + CACHE_LINE - 1) & -CACHE_LINE;
        draft.scratchBytes = Math.max(draft.scratchBytes, draft.scratchInUse);
        return at;
    }
}
