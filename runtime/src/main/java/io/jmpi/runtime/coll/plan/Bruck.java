package io.jmpi.runtime.coll.plan;

import java.util.stream.IntStream;

/**
 * Bruck's algorithms, for short blocks: log2(size) rounds for any size, at the price of copies through scratch memory.
 */
final class Bruck {
    private Bruck() {}

    /**
     * Each round doubles the run of blocks that starts with a rank's own. With 5 ranks, rank 0 gets block 1 from rank
     * 1, blocks 2 and 3 from rank 2, and block 4 from rank 4.
     */
    static void allGather(ScheduleBuilder plan, Blocks all) {
        plan.inPasses(all.longest(plan.size), plan.passPerRank(), (skipped, limit) -> {
            Blocks rotated = all.part(skipped, limit).renumbered(plan::after);
            Blocks run = Blocks.packed(plan.like(rotated.at(0), rotated.total(plan.size)), plan.size, rotated.counts());
            plan.copy(rotated.at(0), run.at(0), run.count(0));
            for (int have = 1; have < plan.size; have *= 2) {
                int blocks = Math.min(have, plan.size - have);
                plan.send(plan.after(-have), run.at(0), run.total(blocks));
                plan.receive(plan.after(have), run.at(have), run.total(have + blocks) - run.total(have));
                plan.await();
            }
            for (int each = 1; each < plan.size; each++) {
                plan.copy(run.at(each), rotated.at(each), run.count(each));
            }
        });
    }

    /** A block hops once for each bit of its distance. With 5 ranks, the one from rank 0 to 3 goes through rank 1. */
    static void allToAll(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        plan.inPasses(count, plan.passPerRank(), (skipped, part) -> {
            Blocks byDistance = Blocks.even(plan.like(in, plan.size * part), part);
            Blocks outgoing = Blocks.even(plan.like(in, plan.size / 2 * part), part);
            Blocks incoming = Blocks.even(plan.like(in, plan.size / 2 * part), part);
            for (int distance = 0; distance < plan.size; distance++) {
                plan.copy(in.plus(plan.after(distance) * count + skipped), byDistance.at(distance), part);
            }
            for (int bit = 1; bit < plan.size; bit *= 2) {
                hop(plan, bit, byDistance, outgoing, incoming);
            }
            for (int distance = 0; distance < plan.size; distance++) {
                plan.copy(byDistance.at(distance), out.plus(plan.after(-distance) * count + skipped), part);
            }
        });
    }

    private static void hop(ScheduleBuilder plan, int bit, Blocks byDistance, Blocks outgoing, Blocks incoming) {
        int[] moving = IntStream.range(0, plan.size)
                .filter(distance -> (distance & bit) != 0)
                .toArray();
        for (int i = 0; i < moving.length; i++) {
            plan.copy(byDistance.at(moving[i]), outgoing.at(i), outgoing.count(i));
        }
        plan.send(plan.after(bit), outgoing.at(0), outgoing.total(moving.length));
        plan.receive(plan.after(-bit), incoming.at(0), incoming.total(moving.length));
        plan.await();
        for (int i = 0; i < moving.length; i++) {
            plan.copy(incoming.at(i), byDistance.at(moving[i]), incoming.count(i));
        }
    }
}
