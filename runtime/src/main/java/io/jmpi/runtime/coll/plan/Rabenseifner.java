package io.jmpi.runtime.coll.plan;

import java.util.function.IntFunction;

/**
 * Recursive halving, after Rabenseifner: in each of log2(size) rounds a power-of-two rank gives half of what it has
 * left to another, and combines the other half. That is both logarithmic and bandwidth-optimal, and it keeps {@link
 * PowerOfTwoFold}'s tree.
 *
 * <p>With 5 ranks, 1 hands its vector to 0. Then 0 and 3 keep the first half and 2 and 4 the second, and in the end
 * 0, 3, 2 and 4 have a quarter each.
 */
final class Rabenseifner {
    /** Across hosts, this many passes are under way at a time. Scratch memory has no room for more. */
    private static final int STRANDS = 2;

    private final ScheduleBuilder plan;
    private final PowerOfTwoFold fold;
    private final long count;

    private record Slice(long start, long count) {
        Slice overlap(Slice other) {
            long from = Math.max(start, other.start);
            return new Slice(from, Math.min(start + count, other.start + other.count) - from);
        }
    }

    /** One pass, over that many elements. */
    private Rabenseifner(ScheduleBuilder plan, long count) {
        this.plan = plan;
        this.fold = new PowerOfTwoFold(plan, 0);
        this.count = count;
    }

    static void allReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        plan.inPassesOrStrands(count, plan.pass(), STRANDS, (skipped, part) -> {
            Rabenseifner pass = new Rabenseifner(plan, part);
            pass.halve(in.plus(skipped), out.plus(skipped + pass.shareOf(plan.rank).start));
            pass.rejoin(out.plus(skipped));
        });
    }

    /** How often a pass of {@link #allReduce} among that many ranks awaits. */
    static int rounds(int size) {
        return 2 * (Integer.SIZE - Integer.numberOfLeadingZeros(size - 1));
    }

    static void reduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count, int root) {
        plan.inPassesOrStrands(count, plan.pass(), STRANDS, (skipped, part) -> {
            Rabenseifner pass = new Rabenseifner(plan, part);
            Slice own = pass.shareOf(plan.rank);
            BufferOffset share = plan.rank == root ? out.plus(skipped + own.start) : plan.like(out, own.count);
            pass.halve(in.plus(skipped), share);
            pass.deliver(share, rank -> new Slice(0, rank == root ? part : 0), out.plus(skipped));
        });
    }

    /** The blocks must be back to back. The output may be the start of the input, since it never gets ahead of it. */
    static void reduceScatter(ScheduleBuilder plan, Blocks in, BufferOffset out) {
        BufferOffset start = in.at(0);
        plan.inPassesOrStrands(in.total(plan.size), plan.pass(), STRANDS, (skipped, part) -> {
            Rabenseifner pass = new Rabenseifner(plan, part);
            BufferOffset share = plan.like(out, pass.shareOf(plan.rank).count);
            pass.halve(start.plus(skipped), share);
            pass.deliver(
                    share,
                    rank -> new Slice(
                            (in.at(rank).offset() - start.offset()) / start.width() - skipped, in.count(rank)),
                    out);
        });
    }

    /** Leaves this rank's share of the result at {@code share}. */
    private void halve(BufferOffset in, BufferOffset share) {
        BufferOffset landing = plan.partials(count);
        BufferOffset sum = plan.partials(count);
        BufferOffset operand = in.width() == sum.width() ? in : sum;
        plan.copy(in, operand, count);
        BufferOffset value = fold.enter(operand, landing, sum, count);
        sitOut();
        for (int bit = 1; bit < fold.size && fold.isActive(plan.rank); bit *= 2) {
            int peer = fold.rankOf(fold.index ^ bit);
            Slice kept = keptBy(fold.index, bit);
            Slice given = keptBy(fold.index ^ bit, bit);
            plan.send(peer, value.plus(given.start), given.count);
            plan.receiveAndCombine(
                    peer,
                    landing,
                    value.plus(kept.start),
                    2 * bit == fold.size ? share : sum.plus(kept.start),
                    kept.count);
            plan.await();
            value = sum;
        }
    }

    /** A rank for which its partner acts lets the rounds pass, so that its strands keep in step with the others'. */
    private void sitOut() {
        for (int bit = 1; bit < fold.size && !fold.isActive(plan.rank); bit *= 2) {
            plan.await();
        }
    }

    /** Retraces the rounds, doubling what each rank has. */
    private void rejoin(BufferOffset out) {
        sitOut();
        for (int bit = fold.size / 2; bit > 0 && fold.isActive(plan.rank); bit /= 2) {
            int peer = fold.rankOf(fold.index ^ bit);
            Slice own = keptBy(fold.index, bit);
            Slice theirs = keptBy(fold.index ^ bit, bit);
            plan.send(peer, out.plus(own.start), own.count);
            plan.receive(peer, out.plus(theirs.start), theirs.count);
            plan.await();
        }
        fold.leave(out, count);
    }

    /** Sends each share to the ranks that want part of it. The start of what this rank wants belongs at {@code out}. */
    private void deliver(BufferOffset share, IntFunction<Slice> wantedBy, BufferOffset out) {
        Slice own = shareOf(plan.rank);
        Slice wanted = wantedBy.apply(plan.rank);
        for (int peer = 0; peer < plan.size; peer++) {
            Slice outgoing = own.overlap(wantedBy.apply(peer));
            Slice incoming = wanted.overlap(shareOf(peer));
            if (peer == plan.rank) {
                plan.copy(
                        share.plus(outgoing.start - own.start),
                        out.plus(incoming.start - wanted.start),
                        incoming.count);
                continue;
            }
            if (outgoing.count > 0) {
                plan.send(peer, share.plus(outgoing.start - own.start), outgoing.count);
            }
            if (incoming.count > 0) {
                plan.receive(peer, out.plus(incoming.start - wanted.start), incoming.count);
            }
        }
        plan.await();
    }

    private Slice shareOf(int rank) {
        return fold.isActive(rank) ? keptBy(fold.indexOf(rank), fold.size / 2) : new Slice(0, 0);
    }

    /** What a power-of-two rank has left after the round of {@code lastBit}. */
    private Slice keptBy(int index, int lastBit) {
        long start = 0;
        long left = count;
        for (int bit = 1; bit <= lastBit; bit *= 2) {
            long lower = left / 2;
            start += (index & bit) == 0 ? 0 : lower;
            left = (index & bit) == 0 ? lower : left - lower;
        }
        return new Slice(start, left);
    }
}
