package io.jmpi.runtime.coll.plan;

/**
 * Brings a team down to a power of two of <em>players</em>, by pairing its first ranks. The players then combine as a
 * balanced tree, so 6 ranks reduce as ((0 1)(2 3))(4 5) under every algorithm that starts from here.
 */
final class PowerOfTwoFold {
    final int players;

    /** This rank's number as a player, or that of the partner who plays for it. */
    final int player;

    private final ScheduleBuilder plan;
    private final int pairs;
    private final int favourite;

    /** The even rank of each pair plays, unless the other is the {@code favourite}. */
    PowerOfTwoFold(ScheduleBuilder plan, int favourite) {
        this.plan = plan;
        this.players = Integer.highestOneBit(plan.size);
        this.pairs = plan.size - players;
        this.favourite = favourite;
        this.player = playerOf(plan.rank);
    }

    int playerOf(int rank) {
        return rank < 2 * pairs ? rank / 2 : rank - pairs;
    }

    int rankOf(int somePlayer) {
        return somePlayer == playerOf(favourite) ? favourite : somePlayer < pairs ? 2 * somePlayer : somePlayer + pairs;
    }

    boolean plays(int rank) {
        return rankOf(playerOf(rank)) == rank;
    }

    /** Hands this rank's elements to its partner, or takes the partner's in. Returns where a player's value then is. */
    BufferOffset enter(BufferOffset in, BufferOffset landing, BufferOffset sum, long count) {
        BufferOffset value = plan.working(in, count);
        if (player >= pairs) {
            return value;
        }
        if (plays(plan.rank)) {
            plan.receiveAndCombine(plan.rank ^ 1, landing, value, sum, count);
        } else {
            plan.send(plan.rank ^ 1, value, count);
        }
        plan.await();
        return sum;
    }

    /** Passes a player's result on to its partner. */
    void leave(BufferOffset out, long count) {
        if (!plays(plan.rank)) {
            plan.receive(plan.rank ^ 1, out, count);
        } else if (player < pairs) {
            plan.send(plan.rank ^ 1, out, count);
        }
        plan.await();
    }
}
