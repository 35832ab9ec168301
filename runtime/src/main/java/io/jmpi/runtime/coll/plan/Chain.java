package io.jmpi.runtime.coll.plan;

import java.util.function.IntUnaryOperator;

/**
 * A pipeline, for the longest vectors: each rank passes every segment to the next, once. With 3 ranks, rank 2 takes the
 * first segment from rank 1 while rank 1 takes the second from rank 0.
 */
final class Chain {
    private Chain() {}

    static void broadcast(ScheduleBuilder plan, BufferOffset data, long count, int root) {
        IntUnaryOperator behind = Ring.behind(plan);
        plan.inPasses(count, plan.segment(), (skipped, part) -> {
            if (plan.rank != root) {
                plan.receive(behind.applyAsInt(1), data.plus(skipped), part);
            }
            plan.await();
            if (behind.applyAsInt(-1) != root) {
                plan.send(behind.applyAsInt(-1), data.plus(skipped), part);
            }
        });
        plan.await();
    }

    static void scan(ScheduleBuilder plan, BufferOffset in, BufferOffset out, long count) {
        plan.inPasses(count, plan.segment(), (skipped, part) -> {
            BufferOffset value = plan.rank == 0 ? plan.working(in.plus(skipped), part) : plan.partials(part);
            if (plan.rank > 0) {
                plan.receiveAndCombine(plan.rank - 1, plan.partials(part), in.plus(skipped), value, part);
                plan.await();
            }
            if (plan.rank + 1 < plan.size) {
                plan.send(plan.rank + 1, value, part);
            }
            plan.copy(value, out.plus(skipped), part);
            plan.await();
        });
    }
}
