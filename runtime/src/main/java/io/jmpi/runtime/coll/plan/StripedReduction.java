package io.jmpi.runtime.coll.plan;

import io.jmpi.runtime.coll.plan.Row.Place;
import io.jmpi.runtime.coll.plan.Row.Run;
import java.util.function.IntFunction;

/**
 * Reduces long vectors across hosts, through all ranks of each. A row goes from host to host. Each host combines its
 * own ranks' elements while that row is on its way, and adds them. So scratch memory does not grow with the hosts.
 *
 * <p>An instance has the scratch memory of one strand.
 */
final class StripedReduction {
    private final Stripes stripes;
    private final ScheduleBuilder plan;
    private final BufferOffset localLanding;
    private final BufferOffset landing;

    /** One is filled while the other is sent. */
    private BufferOffset sum;

    private BufferOffset spare;

    private StripedReduction(Stripes stripes, BufferOffset in, long longestRow) {
        long capacity = stripes.capacity(longestRow);
        this.stripes = stripes;
        this.plan = stripes.plan;
        this.localLanding = plan.like(in, stripes.isAlone() ? 0 : capacity);
        this.landing = plan.partials(capacity);
        this.sum = plan.partials(capacity);
        this.spare = plan.partials(capacity);
    }

    /** A reduceScatter round the ring of hosts, and then an allGather. */
    static void allReduce(Stripes stripes, BufferOffset in, BufferOffset out, long count) {
        int hosts = stripes.hostCount;
        long row = stripes.shortRow();
        stripes.plan.inStrands(count, hosts * row, Stripes.STRANDS, () -> {
            StripedReduction strand = new StripedReduction(stripes, in, Math.min(row, Math.ceilDiv(count, hosts)));
            return (skipped, part) -> {
                Blocks inputs = Blocks.split(in.plus(skipped), part, hosts);
                Blocks results = Blocks.split(out.plus(skipped), part, hosts);
                IntFunction<Row> rows =
                        host -> Row.of(Row.NOBODY, inputs.at(host), results.at(host), inputs.count(host));
                strand.add(rows.apply(stripes.host), strand.circulate(rows), Run::out);
                StripedCopy.circulate(stripes, rows);
            };
        });
    }

    /**
     * In place, the result may lie on other ranks' blocks. Each pass takes the same range of every block, so what it
     * overwrites has gone in that pass or an earlier one.
     */
    static void reduceScatter(Stripes stripes, Blocks in, BufferOffset out) {
        long perBlock = stripes.perBlock(in, stripes.shortRow());
        long longestRow = stripes.longestRow(in, perBlock);
        boolean inPlace = out.buffer() == in.at(0).buffer();
        stripes.plan.inStrands(in.longest(stripes.plan.size), perBlock, Stripes.STRANDS, () -> {
            StripedReduction strand = new StripedReduction(stripes, in.at(0), longestRow);
            return (skipped, limit) -> {
                Blocks part = in.part(skipped, limit);
                Blocks results = new Blocks(_ -> out.plus(skipped), part.counts());
                IntFunction<Row> rows = host -> Row.of(stripes.ranksOn(host), part, results);
                strand.finish(rows.apply(stripes.host), strand.circulate(rows), out, inPlace);
            };
        });
    }

    /** A chain of hosts, which ends at the root's. */
    static void reduce(Stripes stripes, BufferOffset in, BufferOffset out, long count, int root) {
        long longestRow = stripes.shortRow();
        int last = stripes.hostOf(root);
        boolean starts = stripes.after(-1) == last;
        stripes.plan.inStrands(count, longestRow, Stripes.STRANDS, () -> {
            StripedReduction strand = new StripedReduction(stripes, in, Math.min(longestRow, count));
            return (skipped, part) -> {
                Row row = Row.of(root, in.plus(skipped), out.plus(skipped), part);
                Place own = starts ? strand.combineLocally(row) : strand.receiveAndCombineLocally(row);
                stripes.plan.await();
                if (stripes.host == last) {
                    strand.finish(row, own, out, false);
                } else {
                    stripes.sendOn(row, starts ? own : strand.add(row, own));
                }
            };
        });
    }

    /**
     * Passes each host's row round the ring to that host. Returns this host's operand for its own, which has landed.
     */
    private Place circulate(IntFunction<Row> rows) {
        Row row = rows.apply(stripes.after(-1));
        Place own = combineLocally(row);
        for (int round = 1; round < stripes.hostCount; round++) {
            stripes.sendOn(row, round == 1 ? own : add(row, own));
            row = rows.apply(stripes.after(-round - 1));
            own = receiveAndCombineLocally(row);
            plan.await();
        }
        return own;
    }

    private Place receiveAndCombineLocally(Row row) {
        stripes.receive(row, stripes.own(row).packedAt(landing));
        return combineLocally(row);
    }

    private Place combineLocally(Row row) {
        BufferOffset free = spare;
        spare = sum;
        sum = free;
        return stripes.combine(row, localLanding, sum);
    }

    private Place add(Row row, Place own) {
        return add(row, own, stripes.own(row).packedAt(sum));
    }

    /** Adds this host's operand to what has landed. */
    private Place add(Row row, Place own, Place result) {
        Row stripe = stripes.own(row);
        for (Run run : stripe.runs()) {
            plan.combine(stripe.packedAt(landing).of(run), own.of(run), result.of(run), run.count());
        }
        return result;
    }

    /** Makes the last addition, and gives the results to their owners. */
    private void finish(Row row, Place own, BufferOffset out, boolean overwritesInput) {
        Row stripe = stripes.own(row);
        Place finished =
                stripe.packedAt(new BufferOffset(BufferOffset.SCRATCH, spare.offset(), out.width(), out.partial()));
        Place result = run -> run.owner() == plan.rank && !overwritesInput ? run.out() : finished.of(run);
        stripes.deliver(row, add(row, own, result));
        for (Run run : stripe.runs()) {
            if (run.owner() == plan.rank) {
                plan.copy(result.of(run), run.out(), run.count());
            }
        }
    }
}
