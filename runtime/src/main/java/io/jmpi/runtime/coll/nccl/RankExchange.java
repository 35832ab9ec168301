package io.jmpi.runtime.coll.nccl;

import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.schedule.ScheduleSelector;
import java.nio.ByteBuffer;

/** An allGather of a few bytes within a run, which can be repeated. Each rank's part starts with its vote. */
final class RankExchange {
    /** Carries out one exchange. Its user releases it before the next. */
    final CollExecutor messages;

    private final byte[] all;
    private final int partBytes;
    private final int rank;

    RankExchange(ScheduleSelector schedules, CollRun run, int partBytes) {
        this.all = new byte[run.comm.members.size() * partBytes];
        this.partBytes = partBytes;
        this.rank = run.comm.members.rank();
        this.messages = schedules.planExchange(all).newExecutor(run);
    }

    /** Sets this rank's vote for the next exchange, and returns the rest of its part. */
    ByteBuffer vote(byte vote) {
        all[rank * partBytes] = vote;
        return detailsOf(rank);
    }

    /** What follows a rank's vote. */
    ByteBuffer detailsOf(int member) {
        return ByteBuffer.wrap(all, member * partBytes + 1, partBytes - 1);
    }

    boolean allVoted(byte vote) {
        return count(vote) == all.length / partBytes;
    }

    boolean anyVoted(byte vote) {
        return count(vote) > 0;
    }

    private int count(byte vote) {
        int count = 0;
        for (int at = 0; at < all.length; at += partBytes) {
            count += all[at] == vote ? 1 : 0;
        }
        return count;
    }
}
