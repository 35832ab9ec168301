package io.jmpi.runtime.coll.plan;

/**
 * Folds a group into its <em>power-of-two ranks</em>. The first ranks pair up, and one of each pair acts for both. The
 * ranks that remain combine as a balanced tree, so 6 ranks reduce as ((0 1)(2 3))(4 5) under every algorithm that
 * starts from here.
 */
final class PowerOfTwoFold {
    /** The number of power-of-two ranks. */
    final int size;

    /** This rank's index among the power-of-two ranks, or that of the partner that acts for it. */
    final int index;

    private final ScheduleBuilder plan;
    private final int pairs;
    private final int root;

    /** The even rank of each pair acts for both, unless the other is the {@code root}. */
    PowerOfTwoFold(ScheduleBuilder plan, int root) {
        this.plan = plan;
        this.size = Integer.highestOneBit(plan.size);
        this.pairs = plan.size - size;
        this.root = root;
        this.index = indexOf(plan.rank);
    }

    int indexOf(int rank) {
        return rank < 2 * pairs ? rank / 2 : rank - pairs;
    }

    int rankOf(int someIndex) {
        return someIndex == indexOf(root) ? root : someIndex < pairs ? 2 * someIndex : someIndex + pairs;
    }

    boolean isActive(int rank) {
        return rankOf(indexOf(rank)) == rank;
    }

    /** Sends this rank's elements to its partner, or adds the partner's. Returns where an active rank's sum is. */
    BufferOffset enter(BufferOffset in, BufferOffset landing, BufferOffset sum, long count) {
        BufferOffset value = plan.working(in, count);
        if (pairs == 0) {
            return value;
        }
        if (index >= pairs) {
            plan.await();
            return value;
        }
        if (isActive(plan.rank)) {
            plan.receiveAndCombine(plan.rank ^ 1, landing, value, sum, count);
        } else {
            plan.send(plan.rank ^ 1, value, count);
        }
        plan.await();
        return sum;
    }

    /** Passes an active rank's result on to its partner. */
    void leave(BufferOffset out, long count) {
        if (pairs == 0) {
            return;
        }
        if (!isActive(plan.rank)) {
            plan.receive(plan.rank ^ 1, out, count);
        } else if (index < pairs) {
            plan.send(plan.rank ^ 1, out, count);
        }
        plan.await();
    }
}
