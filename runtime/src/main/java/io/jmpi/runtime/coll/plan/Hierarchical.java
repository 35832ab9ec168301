package io.jmpi.runtime.coll.plan;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Works within each host first and last, and between one leader from each in the middle, so that the network carries
 * each host's data once. The table chooses the algorithm of each level.
 *
 * <p>With ranks 0, 2 and 4 on one host and 1 and 3 on another, only 0 and 1 use the network. A root leads its own host.
 */
final class Hierarchical {
    private static final int STRIPED_STRANDS = 3;

    private final ScheduleBuilder local;
    private final int leader;
    private final int rootHost;

    /** Null unless this rank is its host's leader. */
    private final @Nullable ScheduleBuilder leaders;

    private Hierarchical(ScheduleBuilder plan, int root) {
        Subgroup group = plan.group;
        int host = group.hostOf(plan.rank);
        this.rootHost = group.hostOf(root);
        int[] allLeaders = IntStream.range(0, group.hostCount())
                .map(each -> each == group.hostOf(root) ? root : group.ranksOn(each)[0])
                .toArray();
        this.local = plan.among(group.ranksOn(host));
        this.leader = Subgroup.indexOf(group.ranksOn(host), allLeaders[host]);
        this.leaders = local.rank == leader ? plan.among(allLeaders) : null;
    }

    static void barrier(ScheduleBuilder plan) {
        Hierarchical levels = new Hierarchical(plan, 0);
        Binomial.gather(levels.local, BufferOffset.NOWHERE, BufferOffset.NOWHERE, 0, levels.leader);
        levels.lead(Dissemination::barrier);
        Binomial.broadcast(levels.local, BufferOffset.NOWHERE, 0, levels.leader);
    }

    static void broadcast(ScheduleBuilder plan, BufferOffset data, long count, int root) {
        Hierarchical levels = new Hierarchical(plan, root);
        plan.inPasses(count, plan.group.hostCount() * plan.pass(), (skipped, part) -> {
            levels.lead(leaders -> Algorithms.broadcast(leaders, data.plus(skipped), part, levels.rootHost));
            Algorithms.broadcast(levels.local, data.plus(skipped), part, levels.leader);
        });
    }

    static void reduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        Hierarchical levels = new Hierarchical(plan, root);
        plan.inPasses(count, plan.pass(), (skipped, part) -> {
            BufferOffset sum = levels.reduceLocally(in.plus(skipped), part);
            levels.lead(leaders -> Algorithms.reduce(leaders, sum, out.plus(skipped), part, levels.rootHost));
        });
    }

    static void allReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        Hierarchical levels = new Hierarchical(plan, 0);
        plan.inPasses(count, plan.pass(), (skipped, part) -> {
            BufferOffset sum = levels.reduceLocally(in.plus(skipped), part);
            levels.lead(leaders -> Algorithms.allReduce(leaders, sum, out.plus(skipped), part));
            Algorithms.broadcast(levels.local, out.plus(skipped), part, levels.leader);
        });
    }

    /**
     * An allReduce that cuts the vector into stripes, each with its own leader on every host. There are as many stripes
     * as the smallest host has ranks. It takes fewer rounds than {@link StripedReduction}'s ring of hosts.
     */
    static void stripedAllReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        Subgroup group = plan.group;
        List<int[]> hosts =
                IntStream.range(0, group.hostCount()).mapToObj(group::ranksOn).toList();
        int stripes = hosts.stream().mapToInt(ranks -> ranks.length).min().orElseThrow();
        ScheduleBuilder local = plan.among(hosts.get(group.hostOf(plan.rank)));
        ScheduleBuilder stripe = local.rank < stripes
                ? plan.among(hosts.stream().mapToInt(ranks -> ranks[local.rank]).toArray())
                : null;
        long perPass = stripes * plan.segment();
        plan.inPassesOrStrands(count, perPass, STRIPED_STRANDS, (skipped, part) -> {
            Blocks results = Blocks.split(out.plus(skipped), part, stripes);
            long own = results.count(local.rank);
            BufferOffset sum = plan.partials(own);
            plan.atOnce(() -> Linear.reduceScatter(local, Blocks.split(in.plus(skipped), part, stripes), sum));
            if (stripe == null) {
                for (int round = 0; round < Rabenseifner.rounds(hosts.size()); round++) {
                    plan.await();
                }
            } else if (count > perPass) {
                // In strands, all ranks of a host must take the same number of rounds.
                Rabenseifner.allReduce(stripe, sum, results.at(local.rank), own);
            } else {
                Algorithms.allReduce(stripe, sum, results.at(local.rank), own);
            }
            plan.atOnce(() -> Linear.allGather(local, results));
        });
    }

    static void allGather(ScheduleBuilder plan, Blocks all) {
        Hierarchical levels = new Hierarchical(plan, 0);
        Subgroup group = plan.group;
        int[] order = group.byHost();
        int[] firsts = IntStream.range(0, group.hostCount())
                .map(host -> Subgroup.indexOf(order, group.ranksOn(host)[0]))
                .toArray();
        plan.inPasses(all.longest(plan.size), plan.passPerRank(), (skipped, limit) -> {
            Blocks sorted = all.part(skipped, limit).renumbered(index -> order[index]);
            long total = sorted.total(plan.size);
            Blocks run = Blocks.packed(plan.like(sorted.at(0), total), plan.size, sorted.counts());
            IntFunction<Blocks> runOf = host -> run.renumbered(index -> firsts[host] + index);
            int own = firsts[group.hostOf(plan.rank)] + levels.local.rank;
            Linear.gather(
                    levels.local,
                    sorted.at(own),
                    sorted.count(own),
                    runOf.apply(group.hostOf(plan.rank)),
                    levels.leader);
            levels.lead(leaders -> Algorithms.allGather(
                    leaders,
                    new Blocks(
                            host -> run.at(firsts[host]),
                            host -> runOf.apply(host).total(group.ranksOn(host).length))));
            Algorithms.broadcast(levels.local, run.at(0), total, levels.leader);
            for (int index = 0; index < plan.size; index++) {
                plan.copy(run.at(index), sorted.at(index), index == own ? 0 : run.count(index));
            }
        });
    }

    private BufferOffset reduceLocally(BufferOffset in, long count) {
        BufferOffset sum = local.partials(count);
        Algorithms.reduce(local, in, sum, count, leader);
        return sum;
    }

    private void lead(Consumer<ScheduleBuilder> work) {
        if (leaders != null) {
            work.accept(leaders);
        }
    }
}
