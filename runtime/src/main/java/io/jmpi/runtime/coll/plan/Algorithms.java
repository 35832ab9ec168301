package io.jmpi.runtime.coll.plan;

import java.util.stream.IntStream;

/** Plans each collective with the algorithm that {@link DecisionTable} chooses. Only a root touches a root's buffer. */
final class Algorithms {
    /** A ring of hosts is not worth its many rounds if its messages are shorter than a segment divided by this. */
    private static final int SHORT_MESSAGES_PER_SEGMENT = 4;

    private Algorithms() {}

    static void barrier(ScheduleBuilder plan) {
        switch (plan.choose(Collective.BARRIER, 0)) {
            case TWO_LEVEL -> Hierarchical.barrier(plan);
            case BINOMIAL -> Binomial.barrier(plan);
            default -> Dissemination.barrier(plan);
        }
    }

    static void broadcast(ScheduleBuilder plan, BufferOffset data, long count, int root) {
        switch (plan.choose(Collective.BROADCAST, count * data.width())) {
            case BINOMIAL -> Binomial.broadcast(plan, data, count, root);
            case RING -> Ring.broadcast(plan, data, count, root);
            case CHAIN -> {
                if (isAcrossHosts(plan)) {
                    StripedCopy.broadcast(Stripes.byRank(plan), data, count, root);
                } else {
                    Chain.broadcast(plan, data, count, root);
                }
            }
            case STRIPED -> StripedCopy.broadcast(Stripes.byHost(plan), data, count, root);
            case TWO_LEVEL -> Hierarchical.broadcast(plan, data, count, root);
            default -> Linear.broadcast(plan, data, count, root);
        }
    }

    static void reduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        if (plan.size == 1) {
            plan.copy(in, out, count);
            return;
        }
        switch (plan.choose(Collective.REDUCE, count * in.width())) {
            case BINOMIAL -> Binomial.reduce(plan, in, out, count, root);
            case HALVING -> Rabenseifner.reduce(plan, in, out, count, root);
            case TWO_LEVEL -> Hierarchical.reduce(plan, in, out, count, root);
            case STRIPED -> StripedReduction.reduce(Stripes.byHost(plan), in, out, count, root);
            default -> Linear.reduce(plan, in, out, count, root);
        }
    }

    static void allReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        if (plan.size == 1) {
            plan.copy(in, out, count);
            return;
        }
        switch (plan.choose(Collective.ALL_REDUCE, count * in.width())) {
            case DOUBLING -> RecursiveDoubling.allReduce(plan, in, out, count);
            case BINOMIAL -> Binomial.allReduce(plan, in, out, count);
            case HALVING -> Rabenseifner.allReduce(plan, in, out, count);
            case RING -> {
                if (isAcrossHosts(plan)) {
                    StripedReduction.allReduce(Stripes.byRank(plan), in, out, count);
                } else {
                    Ring.allReduce(plan, in, out, count);
                }
            }
            case TWO_LEVEL -> Hierarchical.allReduce(plan, in, out, count);
            case STRIPED -> {
                if (plan.group.isLayered() && count / plan.size < plan.segment() / SHORT_MESSAGES_PER_SEGMENT) {
                    Hierarchical.stripedAllReduce(plan, in, out, count);
                } else {
                    StripedReduction.allReduce(Stripes.byHost(plan), in, out, count);
                }
            }
            default -> Linear.allReduce(plan, in, out, count);
        }
    }

    static void reduceScatter(ScheduleBuilder plan, Blocks in, BufferOffset out) {
        if (plan.size == 1) {
            plan.copy(in.at(0), out, in.count(0));
            return;
        }
        Algorithm algorithm = plan.choose(Collective.REDUCE_SCATTER, in.total(plan.size) / plan.size * out.width());
        if (algorithm == Algorithm.HALVING) {
            Rabenseifner.reduceScatter(plan, in, out);
            return;
        }
        if (algorithm == Algorithm.STRIPED || (algorithm == Algorithm.RING && isAcrossHosts(plan))) {
            StripedReduction.reduceScatter(
                    algorithm == Algorithm.STRIPED ? Stripes.byHost(plan) : Stripes.byRank(plan), in, out);
            return;
        }
        plan.inPasses(in.longest(plan.size), plan.segment(), (skipped, limit) -> {
            Blocks part = in.part(skipped, limit);
            long count = part.count(plan.rank);
            // In place, the result may lie on another rank's block, which has gone by the end of this pass.
            BufferOffset result =
                    out.buffer() == in.at(0).buffer() || count == 0 ? plan.like(out, count) : out.plus(skipped);
            if (algorithm == Algorithm.RING) {
                Ring.reduceScatter(plan, part, result);
            } else {
                Linear.reduceScatter(plan, part, result);
            }
            plan.copy(result, out.plus(skipped), count);
        });
    }

    static void gather(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        switch (plan.choose(Collective.GATHER, count)) {
            case BINOMIAL -> Binomial.gather(plan, in, out, count, root);
            case STRIPED -> StripedCopy.gather(Stripes.byHost(plan), in, out, count, root);
            default -> Linear.gather(plan, in, count, Blocks.even(out, count), root);
        }
    }

    static void scatter(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        switch (plan.choose(Collective.SCATTER, count)) {
            case BINOMIAL -> Binomial.scatter(plan, in, out, count, root);
            case STRIPED -> StripedCopy.scatter(Stripes.byHost(plan), in, out, count, root);
            default -> Linear.scatter(plan, Blocks.even(in, count), out, count, root);
        }
    }

    /** This rank's block has already been copied into {@code all}. */
    static void allGather(ScheduleBuilder plan, Blocks all) {
        switch (plan.choose(Collective.ALL_GATHER, all.total(plan.size) / plan.size)) {
            case BRUCK -> Bruck.allGather(plan, all);
            case RING -> {
                if (isAcrossHosts(plan)) {
                    StripedCopy.allGather(Stripes.byRank(plan), all);
                } else {
                    Ring.allGather(plan, all);
                }
            }
            case STRIPED -> StripedCopy.allGather(Stripes.byHost(plan), all);
            case TWO_LEVEL -> Hierarchical.allGather(plan, all);
            default -> Linear.allGather(plan, all);
        }
    }

    static void allToAll(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        if (plan.choose(Collective.ALL_TO_ALL, count) == Algorithm.BRUCK) {
            Bruck.allToAll(plan, in, out, count);
        } else {
            Linear.allToAll(plan, Blocks.even(in, count), Blocks.even(out, count));
        }
    }

    static void scan(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        Algorithm algorithm = plan.choose(Collective.SCAN, count * in.width());
        if (algorithm == Algorithm.CHAIN && isAcrossHosts(plan)) {
            StripedScan.scan(plan, in, out, count, false);
        } else {
            scan(algorithm, plan, in, out, count);
        }
    }

    /** Each rank hands its elements to the next, and all but the first then scan. */
    static void exclusiveScan(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        Algorithm algorithm = plan.choose(Collective.EXCLUSIVE_SCAN, count * in.width());
        if (algorithm == Algorithm.CHAIN && isAcrossHosts(plan)) {
            StripedScan.scan(plan, in, out, count, true);
            return;
        }
        ScheduleBuilder later =
                plan.rank == 0 ? null : plan.among(IntStream.range(1, plan.size).toArray());
        plan.inPasses(count, plan.segment(), (skipped, part) -> {
            if (plan.rank + 1 < plan.size) {
                plan.send(plan.rank + 1, in.plus(skipped), part);
            }
            if (later != null) {
                BufferOffset shifted = plan.like(in, part);
                plan.receive(plan.rank - 1, shifted, part);
                plan.await();
                scan(algorithm, later, shifted, out.plus(skipped), part);
            }
            plan.await();
        });
    }

    /** Across hosts, rings and chains run in strands. Within one, their data would only fall out of the caches. */
    private static boolean isAcrossHosts(ScheduleBuilder plan) {
        return plan.group.hostCount() > 1;
    }

    private static void scan(Algorithm algorithm, ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        if (algorithm == Algorithm.CHAIN) {
            Chain.scan(plan, in, out, count);
        } else {
            RecursiveDoubling.scan(plan, in, out, count);
        }
    }
}
