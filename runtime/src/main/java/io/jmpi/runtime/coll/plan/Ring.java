package io.jmpi.runtime.coll.plan;

import java.util.function.IntUnaryOperator;

/**
 * For long vectors: size - 1 rounds, in each of which a rank passes one block to the next. It is bandwidth-optimal for
 * any size, and the ring runs host after host, so that only one stream enters each host.
 *
 * <p>With 3 ranks, block 0 starts at rank 1, which passes it to 2, and 2 to 0. Each adds its own on the way.
 */
final class Ring {
    /** A segment travels in this many messages, so that one is combined while the others are under way. */
    private static final int PIECES = 4;

    private static final int NOBODY = -1;

    private Ring() {}

    static void allReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        plan.inPasses(count, plan.size * plan.segment(), (skipped, part) -> {
            Blocks results = Blocks.split(out.plus(skipped), part, plan.size);
            reduceScatter(plan, Blocks.split(in.plus(skipped), part, plan.size), results.at(plan.rank));
            allGather(plan, results);
        });
    }

    /** The root scatters the vector, and an allGather round the ring puts it together again. */
    static void broadcast(ScheduleBuilder plan, BufferOffset data, long count, int root) {
        plan.inPasses(count, plan.size * plan.segment(), (skipped, part) -> {
            Blocks blocks = Blocks.split(data.plus(skipped), part, plan.size);
            Linear.scatter(plan, blocks, blocks.at(plan.rank), blocks.count(plan.rank), root);
            circulate(plan, blocks, root);
        });
    }

    /** No block may be longer than a segment. */
    static void reduceScatter(ScheduleBuilder plan, Blocks in, BufferOffset result) {
        IntUnaryOperator behind = behind(plan);
        long longest = in.longest(plan.size);
        long piece = Math.ceilDiv(plan.segment(), PIECES);
        BufferOffset landing = plan.partials(longest);
        BufferOffset[] sums = {plan.partials(longest), plan.partials(longest)};
        int previous = behind.applyAsInt(1);
        BufferOffset outgoing = plan.working(in.at(previous), in.count(previous));
        for (int round = 1; round < plan.size; round++) {
            long sent = in.count(behind.applyAsInt(round));
            int block = behind.applyAsInt(round + 1);
            BufferOffset sum = block == plan.rank ? result : sums[round % 2];
            for (long at = 0; at == 0 || at < sent; at += piece) {
                plan.send(behind.applyAsInt(-1), outgoing.plus(at), Math.min(piece, sent - at));
            }
            for (long at = 0; at == 0 || at < in.count(block); at += piece) {
                plan.receiveAndCombine(
                        previous,
                        landing.plus(at),
                        in.at(block).plus(at),
                        sum.plus(at),
                        Math.min(piece, in.count(block) - at));
            }
            plan.await();
            outgoing = sum;
        }
    }

    static void allGather(ScheduleBuilder plan, Blocks all) {
        plan.inPasses(
                all.longest(plan.size),
                plan.pass(),
                (skipped, limit) -> circulate(plan, all.part(skipped, limit), NOBODY));
    }

    /** Nothing is sent to a rank that is {@code complete}, whose buffer may be read-only. */
    private static void circulate(ScheduleBuilder plan, Blocks all, int complete) {
        IntUnaryOperator behind = behind(plan);
        int next = behind.applyAsInt(-1);
        for (int round = 0; round < plan.size - 1; round++) {
            int outgoing = behind.applyAsInt(round);
            int incoming = behind.applyAsInt(round + 1);
            if (next != complete) {
                plan.send(next, all.at(outgoing), all.count(outgoing));
            }
            if (plan.rank != complete) {
                plan.receive(behind.applyAsInt(1), all.at(incoming), all.count(incoming));
            }
            plan.await();
        }
    }

    /** Finds the rank that many places before this one. */
    static IntUnaryOperator behind(ScheduleBuilder plan) {
        int[] order = plan.group.byHost();
        int position = Subgroup.indexOf(order, plan.rank);
        return distance -> order[Math.floorMod(position - distance, plan.size)];
    }
}
