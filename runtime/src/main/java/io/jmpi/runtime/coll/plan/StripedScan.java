package io.jmpi.runtime.coll.plan;

import io.jmpi.runtime.coll.plan.Row.Run;

/**
 * A scan along a chain of hosts, which brackets as {@link Chain} does. A rank receives its stripe of the combination of
 * all earlier hosts. It adds the elements of its host's ranks in their order, gives each its result, and passes the
 * last on. An instance has the scratch memory of one strand.
 */
final class StripedScan {
    private final Stripes stripes;
    private final ScheduleBuilder plan;
    private final boolean exclusive;
    private final int[] local;
    private final int index;
    private final BufferOffset earlierHosts;
    private final BufferOffset sum;
    private final BufferOffset operand;
    private final BufferOffset result;

    private StripedScan(Stripes stripes, BufferOffset in, long longestRow, boolean exclusive) {
        long capacity = stripes.capacity(longestRow);
        this.stripes = stripes;
        this.plan = stripes.plan;
        this.exclusive = exclusive;
        this.local = stripes.ranksOn(stripes.host);
        this.index = plan.rank - local[0];
        this.earlierHosts = plan.partials(capacity);
        this.sum = plan.partials(capacity);
        this.operand = plan.like(in, capacity);
        this.result = plan.partials(stripes.isAlone() ? 0 : capacity);
    }

    static void scan(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, boolean exclusive) {
        Stripes stripes = Stripes.inRankOrder(plan);
        long longestRow = stripes.shortRow();
        plan.inStrands(count, longestRow, Stripes.STRANDS, () -> {
            StripedScan strand = new StripedScan(stripes, in, Math.min(count, longestRow), exclusive);
            return (skipped, part) -> strand.pass(Row.of(Row.NOBODY, in.plus(skipped), out.plus(skipped), part));
        });
    }

    private void pass(Row row) {
        Row own = stripes.own(row);
        if (stripes.host > 0) {
            stripes.receive(row, own.packedAt(earlierHosts));
        }
        plan.await();
        // Every rank takes its partners in order, so two ranks meet at the step that is the sum of their indices.
        plan.atOnce(() -> {
            for (int partner = 0; partner < local.length; partner++) {
                meet(partner, only(own), only(row.stripe(partner, local.length)));
            }
        });
        if (stripes.after(1) != 0) {
            stripes.sendOn(row, own.packedAt(sum));
        }
    }

    /** Adds the partner's elements to this rank's stripe, while the partner adds this rank's to its own. */
    private void meet(int partner, Run mine, Run theirs) {
        boolean itself = partner == index;
        if (!itself) {
            plan.send(local[partner], theirs.in(), theirs.count());
            plan.receive(local[partner], operand, mine.count());
            plan.await();
        }
        BufferOffset before = partner == 0 ? earlierHosts : sum;
        BufferOffset elements = itself ? mine.in() : operand;
        if (exclusive && itself && mine.in().isAt(mine.out())) {
            // The result is about to overwrite them.
            plan.copy(elements, operand, mine.count());
            elements = operand;
        }
        if (exclusive) {
            swapResults(partner, before, mine, theirs);
        }
        if (local[partner] == 0) {
            plan.copy(elements, sum, mine.count());
        } else if (mine.count() > 0) {
            plan.combine(before, elements, sum, mine.count());
        }
        if (!exclusive) {
            swapResults(partner, sum, mine, theirs);
        }
    }

    /** Results travel in the working type, since only their owner knows how to finish them. */
    private void swapResults(int partner, BufferOffset partners, Run mine, Run theirs) {
        boolean wanted = !exclusive || plan.rank > 0;
        if (partner != index) {
            if (!exclusive || local[partner] > 0) {
                plan.send(local[partner], partners, mine.count());
            }
            if (wanted) {
                plan.receive(local[partner], result, theirs.count());
            }
            plan.await();
        }
        if (wanted) {
            plan.copy(partner == index ? partners : result, theirs.out(), theirs.count());
        }
    }

    private Run only(Row stripe) {
        return stripe.runs().isEmpty()
                ? new Run(Row.NOBODY, 0, 0, operand, operand)
                : stripe.runs().getFirst();
    }
}
