package io.jmpi.runtime.coll.plan;

/**
 * A barrier in log2(size) rounds of one empty message. In round k a rank sends to the rank 2^k after it, so with 5
 * ranks, rank 0 hears from 4, then 3, then 1, and through them from everyone.
 */
final class Dissemination {
    private Dissemination() {}

    static void barrier(ScheduleBuilder plan) {
        for (int distance = 1; distance < plan.size; distance *= 2) {
            plan.send(plan.after(distance), BufferOffset.NOWHERE, 0);
            plan.receive(plan.after(-distance), BufferOffset.NOWHERE, 0);
            plan.await();
        }
    }
}
