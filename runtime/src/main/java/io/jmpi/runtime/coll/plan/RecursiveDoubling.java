package io.jmpi.runtime.coll.plan;

/**
 * Recursive doubling, for short vectors: log2(size) rounds, in each of which a rank passes on its whole partial result.
 */
final class RecursiveDoubling {
    private RecursiveDoubling() {}

    /**
     * With 5 ranks, 1 hands its vector to 0; then (0 2) and (3 4) swap, and (0 3) and (2 4); and 0 hands the result to
     * 1.
     */
    static void allReduce(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        PowerOfTwoFold fold = new PowerOfTwoFold(plan, 0);
        plan.inPasses(count, plan.segment(), (skipped, part) -> {
            BufferOffset landing = plan.partials(part);
            BufferOffset sum = plan.partials(part);
            BufferOffset value = fold.enter(in.plus(skipped), landing, sum, part);
            for (int bit = 1; bit < fold.size && fold.isActive(plan.rank); bit *= 2) {
                int peer = fold.rankOf(fold.index ^ bit);
                plan.send(peer, value, part);
                plan.receive(peer, landing, part);
                plan.await();
                BufferOffset result = 2 * bit == fold.size ? out.plus(skipped) : sum;
                plan.combine(peer < plan.rank ? landing : value, peer < plan.rank ? value : landing, result, part);
                value = sum;
            }
            fold.leave(out.plus(skipped), part);
        });
    }

    /** With 5 ranks, rank 4 takes in the result so far of rank 3, then of 2, which covers 1 and 2, and then of 0. */
    static void scan(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        plan.inPasses(count, plan.segment(), (skipped, part) -> {
            BufferOffset landing = plan.partials(part);
            BufferOffset sum = plan.partials(part);
            BufferOffset value = plan.working(in.plus(skipped), part);
            for (int distance = 1; distance < plan.size; distance *= 2) {
                if (plan.rank + distance < plan.size) {
                    plan.send(plan.rank + distance, value, part);
                }
                if (plan.rank >= distance) {
                    plan.receive(plan.rank - distance, landing, part);
                    plan.await();
                    plan.combine(landing, value, sum, part);
                    value = sum;
                }
            }
            plan.await();
            plan.copy(value, out.plus(skipped), part);
        });
    }
}
