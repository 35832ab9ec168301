package io.jmpi.runtime.coll.plan;

import java.util.ArrayList;
import java.util.List;

/**
 * Each block goes straight from the rank that has it to the rank that needs it. Within a host that is one copy, and a
 * block that is to be reduced is read where it lies. A 16-bit float travels as 16 bits.
 *
 * <p>With 3 ranks, an allReduce has rank 0 send blocks 1 and 2 to their owners, add up block 0 from ranks 0, 2 and 1,
 * and then swap it for the other two results.
 */
final class Linear {
    static final int MESSAGES_AT_ONCE = 32;

    /** Across hosts, an allToAll of long blocks starts a swap whenever one of this many has ended. */
    private static final int SWAPS_AT_ONCE = 16;

    private Linear() {}

    static void broadcast(ScheduleBuilder plan, BufferOffset data, long count, int root) {
        scatter(plan, new Blocks(_ -> data, _ -> count), data, count, root);
    }

    static void gather(ScheduleBuilder plan, BufferOffset in, long count, Blocks out, int root) {
        if (plan.rank != root) {
            plan.send(root, in, count);
        } else {
            for (int distance = 1; distance < plan.size; distance++) {
                int peer = plan.after(distance);
                plan.awaitAfter(MESSAGES_AT_ONCE);
                plan.receive(peer, out.at(peer), out.count(peer));
            }
            plan.copy(in, out.at(root), count);
        }
        plan.await();
    }

    static void scatter(ScheduleBuilder plan, Blocks in, BufferOffset out, long count, int root) {
        if (plan.rank != root) {
            plan.receive(root, out, count);
        } else {
            for (int distance = 1; distance < plan.size; distance++) {
                int peer = plan.after(distance);
                plan.awaitAfter(MESSAGES_AT_ONCE);
                plan.send(peer, in.at(peer), in.count(peer));
            }
            plan.copy(in.at(root), out, count);
        }
        plan.await();
    }

    static void allGather(ScheduleBuilder plan, Blocks all) {
        for (int distance = 1; distance < plan.size; distance++) {
            int from = plan.after(-distance);
            plan.send(plan.after(distance), all.at(plan.rank), all.count(plan.rank));
            plan.receive(from, all.at(from), all.count(from));
            plan.awaitAfter(MESSAGES_AT_ONCE);
        }
        plan.await();
    }

    /** In each round the ranks pair up and swap, so a block can be replaced in place, a segment at a time. */
    static void allToAll(ScheduleBuilder plan, Blocks in, Blocks out) {
        long segment = plan.segment();
        if (plan.group.hostCount() > 1 && Math.max(in.longest(plan.size), out.longest(plan.size)) > segment / 8) {
            allToAllInStrands(plan, in, out);
            return;
        }
        for (int round = 0; round < plan.size; round++) {
            int peer = Math.floorMod(round - plan.rank, plan.size);
            if (peer == plan.rank) {
                plan.copy(in.at(peer), out.at(peer), in.count(peer));
                continue;
            }
            // The last segment of a block is short, and may be empty, so that a wrong length is always detected.
            plan.inPasses(Math.max(in.count(peer), out.count(peer)) + 1, segment, (skipped, _) -> {
                swap(plan, peer, in, out, skipped);
                plan.awaitAfter(in.at(peer).isAt(out.at(peer)) ? 1 : MESSAGES_AT_ONCE);
            });
        }
        plan.await();
    }

    /** The same messages in the same order, so each rank may choose for itself. */
    private static void allToAllInStrands(ScheduleBuilder plan, Blocks in, Blocks out) {
        List<Runnable> swaps = new ArrayList<>();
        for (int round = 0; round < plan.size; round++) {
            int peer = Math.floorMod(round - plan.rank, plan.size);
            if (peer == plan.rank) {
                swaps.add(() -> plan.copy(in.at(peer), out.at(peer), in.count(peer)));
            } else {
                plan.inPasses(
                        Math.max(in.count(peer), out.count(peer)) + 1,
                        plan.segment(),
                        (skipped, _) -> swaps.add(() -> swap(plan, peer, in, out, skipped)));
            }
        }
        plan.inStrands(swaps.size(), 1, SWAPS_AT_ONCE, () -> (index, _) -> {
            swaps.get((int) index).run();
            plan.await();
        });
    }

    static void reduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        plan.inPasses(Math.ceilDiv(count, plan.size), plan.segment(), (skipped, limit) -> {
            Blocks results = Blocks.split(out, count, plan.size).part(skipped, limit);
            BufferOffset share = plan.rank == root ? results.at(root) : plan.like(out, results.count(plan.rank));
            reduceScatter(plan, Blocks.split(in, count, plan.size).part(skipped, limit), share);
            gather(plan, share, results.count(plan.rank), results, root);
        });
    }

    /** Each rank owns one contiguous share of the whole vector, so the bits do not depend on the segment. */
    static void allReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        plan.inPasses(Math.ceilDiv(count, plan.size), plan.segment(), (skipped, limit) -> {
            Blocks results = Blocks.split(out, count, plan.size).part(skipped, limit);
            reduceScatter(plan, Blocks.split(in, count, plan.size).part(skipped, limit), results.at(plan.rank));
            allGather(plan, results);
        });
    }

    /** No block may be longer than a segment. */
    static void reduceScatter(ScheduleBuilder plan, Blocks in, BufferOffset result) {
        long count = in.count(plan.rank);
        BufferOffset value = in.at(plan.rank);
        BufferOffset landing = plan.like(value, count);
        BufferOffset sum = plan.size > 2 ? plan.partials(count) : result;
        if (plan.size == 1) {
            plan.copy(value, result, count);
        }
        for (int distance = 1; distance < plan.size; distance++) {
            int to = plan.after(distance);
            plan.send(to, in.at(to), in.count(to));
            plan.receiveAndCombine(
                    plan.after(-distance), landing, value, distance == plan.size - 1 ? result : sum, count);
            plan.await();
            value = sum;
        }
    }

    /** Starts to swap one segment with a peer. A negative count means that the block has ended. */
    private static void swap(ScheduleBuilder plan, int peer, Blocks sources, Blocks targets, long skipped) {
        BufferOffset in = sources.at(peer).plus(skipped);
        BufferOffset out = targets.at(peer).plus(skipped);
        long inCount = Math.min(plan.segment(), sources.count(peer) - skipped);
        long outCount = Math.min(plan.segment(), targets.count(peer) - skipped);
        boolean inPlace = in.isAt(out);
        BufferOffset outgoing = inPlace ? plan.like(in, inCount) : in;
        plan.copy(in, outgoing, inCount);
        if (inCount >= 0) {
            plan.send(peer, outgoing, inCount);
        }
        if (outCount >= 0) {
            plan.receive(peer, out, outCount);
        }
    }
}
