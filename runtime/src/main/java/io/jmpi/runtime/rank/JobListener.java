package io.jmpi.runtime.rank;

import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import io.jmpi.runtime.trace.Recorder;

/** Passes what the coordinator tells a rank on to the part of the rank that acts on it. */
final class JobListener implements Membership.Listener {
    private final Rank rank;

    JobListener(Rank rank) {
        this.rank = rank;
    }

    @Override
    public void rankLeft(int peer) {
        rank.onPeerLeft(peer);
        rank.idleDetector().onDeparture();
    }

    @Override
    public void rankFailed(int peer, String cause) {
        rank.engine().peerFailed(peer, cause);
        rank.idleDetector().onDeparture();
    }

    @Override
    public void decided(Decision decision) {
        rank.ftClient().onDecision(decision);
    }

    @Override
    public void reminded(Vote.Poll round, long context) {
        rank.ftClient().onReminder(round, context);
    }

    @Override
    public void revoked(ContextMap members, int byRank) {
        rank.ftClient().onRevoked(members, byRank);
    }

    @Override
    public void deadlocked(boolean now) {
        rank.idleDetector().onDeadlocked(now);
    }

    @Override
    public RankSnapshot statement() {
        Recorder recorder = rank.recorder();
        if (recorder != null) {
            recorder.flush();
        }
        return rank.waits().snapshot();
    }

    @Override
    public void reported(int number, String report) {
        rank.hangReports().onReport(number, report);
    }

    @Override
    public void jobEnded(String cause) {
        rank.engine().stop(cause);
        rank.hangReports().close();
    }
}
