package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.bootstrap.server.JobState;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Queue;
import org.junit.jupiter.api.Test;

/** A coordinator's memory must not grow with the number of communicators that its job has ever had. */
class ForgettingTest {
    private static final int COMMUNICATORS = 10_000;
    private static final ContextMap BOTH = new ContextMap(BitSet.valueOf(new long[] {0b11}), new long[2]);

    private final Queue<ServerMessage> sent = new ArrayDeque<>();
    private final JobState job = new JobState(2, (notice, _) -> sent.add(notice));

    ForgettingTest() {
        for (int rank = 0; rank < 2; rank++) {
            job.admit(rank);
            job.accept(rank, new ClientMessage.ModexPut(new byte[0]));
        }
        sent.clear();
    }

    /** Rank 0 votes and gives up at once, so it sends no reminder. Rank 1 has closed each communicator. */
    @Test
    void roundsThatEveryRankHasAbandonedAreClosed() {
        int decided = 0;
        for (int context = 0; context < COMMUNICATORS; context++) {
            Vote.RoundId round = new Vote.RoundId(new CommunicatorId(0, context), 0);
            job.accept(0, new ClientMessage.CastVote(new Vote(round, BOTH, new BitSet(), Vote.Motion.AGREE, 1)));
            for (ServerMessage notice; (notice = sent.poll()) != null; ) {
                if (notice instanceof ServerMessage.Reminder reminder) {
                    job.accept(1, new ClientMessage.Abstain(reminder.round()));
                } else if (notice instanceof ServerMessage.Decided) {
                    decided++;
                }
            }
        }

        assertThat(COMMUNICATORS - decided).isLessThan(100);
    }

    @Test
    void onlyRecentRevocationsAreRemembered() {
        for (int context = 0; context < COMMUNICATORS; context++) {
            job.accept(0, new ClientMessage.Revoke(new CommunicatorId(0, context), BOTH));
        }
        sent.clear();

        job.accept(1, new ClientMessage.Revoke(new CommunicatorId(0, COMMUNICATORS - 1), BOTH));
        assertThat(sent).isEmpty();
        job.accept(1, new ClientMessage.Revoke(new CommunicatorId(0, 0), BOTH));
        assertThat(sent).singleElement().isInstanceOf(ServerMessage.Revoked.class);
    }
}
