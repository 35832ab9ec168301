package io.jmpi.runtime.coll.plan;

import io.jmpi.runtime.coll.plan.Row.Place;
import io.jmpi.runtime.coll.plan.Row.Run;
import java.util.function.IntFunction;

/**
 * Moves long vectors and blocks between hosts, through all ranks of each. Every byte enters a host once.
 *
 * <p>With ranks 0 and 1 on one host and 2 and 3 on another, an allGather has 0 swap blocks with 2, and 1 with 3. Each
 * hands what it gets to its neighbour while the next segments cross.
 */
final class StripedCopy {
    private StripedCopy() {}

    /** A chain of hosts, which starts at the root's. */
    static void broadcast(Stripes stripes, BufferOffset data, long count, int root) {
        ScheduleBuilder plan = stripes.plan;
        int first = stripes.hostOf(root);
        plan.inStrands(count, stripes.longRow(), Stripes.STRANDS, () -> (skipped, part) -> {
            Row row = Row.of(root, data.plus(skipped), data.plus(skipped), part);
            if (stripes.host == first) {
                stripes.deal(row, Run::out);
            } else {
                stripes.receive(row, Run::out);
            }
            plan.await();
            if (stripes.after(1) != first) {
                stripes.sendOn(row, Run::out);
            }
            stripes.share(row);
        });
    }

    static void allGather(Stripes stripes, Blocks all) {
        ScheduleBuilder plan = stripes.plan;
        long perBlock = stripes.perBlock(all, stripes.longRow());
        plan.inStrands(all.longest(plan.size), perBlock, Stripes.STRANDS, () -> (skipped, limit) -> {
            Blocks part = all.part(skipped, limit);
            IntFunction<Row> rows = host -> Row.of(stripes.ranksOn(host), part, part);
            stripes.deal(rows.apply(stripes.host), Run::out);
            circulate(stripes, rows);
        });
    }

    /** Passes each host's row round the ring of hosts. The ranks start with the stripes of their own host's. */
    static void circulate(Stripes stripes, IntFunction<Row> rows) {
        Row row = rows.apply(stripes.host);
        for (int round = 1; round < stripes.hostCount; round++) {
            Row next = rows.apply(stripes.after(-round));
            stripes.sendOn(row, Run::out);
            stripes.receive(next, Run::out);
            stripes.share(row);
            stripes.plan.await();
            row = next;
        }
        stripes.share(row);
    }

    static void gather(Stripes stripes, BufferOffset in, BufferOffset out, long count, int root) {
        relay(stripes, in, out, count, root, true);
    }

    static void scatter(Stripes stripes, BufferOffset in, BufferOffset out, long count, int root) {
        relay(stripes, out, in, count, root, false);
    }

    /** The ranks of the root's host relay the blocks of all other hosts, to the root or from it. */
    private static void relay(
            Stripes stripes, BufferOffset own, BufferOffset all, long count, int root, boolean gathers) {
        ScheduleBuilder plan = stripes.plan;
        int home = stripes.hostOf(root);
        int[] carriers = stripes.ranksOn(home);
        Blocks atOwners = new Blocks(_ -> own, _ -> count);
        Blocks atRoot = Blocks.even(all, count);
        long perBlock = stripes.perBlock(atOwners, carriers.length * plan.segment());
        long capacity = stripes.capacity(stripes.longestRow(atOwners, perBlock));
        plan.inStrands(count, perBlock, Stripes.STRANDS, () -> (skipped, limit) -> {
            Blocks part = atOwners.part(skipped, limit);
            if (stripes.host != home) {
                stripes.startAsOwner(Row.of(stripes.ranksOn(stripes.host), part, part), carriers, gathers);
                plan.await();
                return;
            }
            Blocks rootPart = atRoot.part(skipped, limit);
            BufferOffset scratch = plan.like(own, plan.rank == root ? 0 : capacity);
            for (int distance = 1; distance < stripes.hostCount; distance++) {
                Row row = Row.of(stripes.ranksOn(stripes.after(distance)), rootPart, rootPart);
                Place stripe = plan.rank == root ? Run::out : stripes.own(row).packedAt(scratch);
                if (!gathers) {
                    stripes.deal(row.ownedBy(root), stripe);
                }
                stripes.startAsCarrier(row, stripe, !gathers);
                if (distance == 1) {
                    plan.atOnce(() -> withinHost(plan, carriers, part.at(plan.rank), rootPart, root, gathers));
                }
                plan.await();
                if (gathers) {
                    stripes.deliver(row.ownedBy(root), stripe);
                }
            }
        });
    }

    private static void withinHost(
            ScheduleBuilder plan, int[] ranks, BufferOffset own, Blocks atRoot, int root, boolean gathers) {
        Blocks blocks = atRoot.renumbered(index -> ranks[index]);
        if (gathers) {
            Linear.gather(plan.among(ranks), own, atRoot.count(plan.rank), blocks, Subgroup.indexOf(ranks, root));
        } else {
            Linear.scatter(plan.among(ranks), blocks, own, atRoot.count(plan.rank), Subgroup.indexOf(ranks, root));
        }
    }
}
