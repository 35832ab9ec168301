package io.jmpi.runtime.coll.plan;

/** Writes one rank's schedules for one communicator. */
public record Planner(Subgroup group, PlanConfig config) {
    /** For blocks of one length. */
    public Schedule plan(ScheduleKey shape) {
        ScheduleBuilder plan = begin(shape);
        BufferOffset in = shape.in();
        BufferOffset out = shape.out();
        long count = shape.count();
        switch (shape.collective()) {
            case BARRIER -> Algorithms.barrier(plan);
            case BROADCAST -> Algorithms.broadcast(plan, in, count, shape.root());
            case REDUCE -> Algorithms.reduce(plan, in, out, count, shape.root());
            case ALL_REDUCE -> Algorithms.allReduce(plan, in, out, count);
            case REDUCE_SCATTER -> Algorithms.reduceScatter(plan, Blocks.even(in, count), out);
            case GATHER -> Algorithms.gather(plan, in, out, count, shape.root());
            case SCATTER -> Algorithms.scatter(plan, in, out, count, shape.root());
            case ALL_GATHER -> allGather(plan, in, Blocks.even(out, count));
            case ALL_TO_ALL -> Algorithms.allToAll(plan, in, out, count);
            case SCAN -> Algorithms.scan(plan, in, out, count);
            case EXCLUSIVE_SCAN -> Algorithms.exclusiveScan(plan, in, out, count);
        }
        return finish(plan, shape.collective());
    }

    /**
     * For blocks that differ, which replace the shape's input or output, or both. Where some ranks do not know all
     * lengths, no rank can forward another's block, so there is no choice of algorithm.
     */
    public Schedule plan(ScheduleKey shape, Blocks sources, Blocks targets) {
        ScheduleBuilder plan = begin(shape);
        switch (shape.collective()) {
            case REDUCE_SCATTER -> Algorithms.reduceScatter(plan, sources, shape.out());
            case GATHER -> Linear.gather(plan, shape.in(), shape.count(), targets, shape.root());
            case SCATTER -> Linear.scatter(plan, sources, shape.out(), shape.count(), shape.root());
            case ALL_GATHER -> allGather(plan, shape.in(), targets);
            case ALL_TO_ALL -> Linear.allToAll(plan, sources, targets);
            default -> throw new IllegalArgumentException(shape.collective() + " has no blocks");
        }
        return finish(plan, shape.collective());
    }

    /** The algorithm for a call whose vector, or whose block for each rank, has that length. */
    public Algorithm choose(ScheduleKey shape, long bytes) {
        return begin(shape).choose(shape.collective(), bytes);
    }

    private ScheduleBuilder begin(ScheduleKey shape) {
        ReductionOrder order = config.reproducible() && shape.collective().reduces()
                ? ReductionOrder.TREE
                : shape.commutative() ? ReductionOrder.ANY : ReductionOrder.RANKS;
        return new ScheduleBuilder(group, config, shape.workingBytes(), order);
    }

    private Schedule finish(ScheduleBuilder plan, Collective collective) {
        if (config.checked() && collective != Collective.BARRIER) {
            Dissemination.barrier(plan);
        }
        return plan.finish(
                collective == Collective.SCAN
                        ? group.rank + 1
                        : collective == Collective.EXCLUSIVE_SCAN ? group.rank : group.size);
    }

    private static void allGather(ScheduleBuilder plan, BufferOffset in, Blocks all) {
        plan.copy(in, all.at(plan.rank), all.count(plan.rank));
        Algorithms.allGather(plan, all);
    }
}
