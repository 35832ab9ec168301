package io.jmpi.runtime.rank;

import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import io.jmpi.runtime.trace.Recorder;
import java.util.function.Consumer;

/** Passes what the coordinator tells a rank on to the part of the rank that acts on it. */
@SuppressWarnings("IfChainToSwitch") // Linking a pattern switch would slow every rank.
record JobListener(Rank rank, Membership membership) implements Consumer<ServerMessage> {
    @Override
    public void accept(ServerMessage message) {
        if (message instanceof ServerMessage.Left left) {
            for (int peer : left.ranks()) {
                rank.onPeerLeft(peer);
                rank.idleDetector().onDeparture();
            }
        } else if (message instanceof ServerMessage.Failed failed) {
            rank.engine().peerFailed(failed.rank(), failed.cause());
            rank.idleDetector().onDeparture();
        } else if (message instanceof ServerMessage.Decided decided) {
            rank.ftClient().onDecision(decided.decision());
        } else if (message instanceof ServerMessage.Reminder reminder) {
            rank.ftClient().onReminder(reminder.round(), reminder.context());
        } else if (message instanceof ServerMessage.Revoked revoked) {
            rank.ftClient().onRevoked(revoked.members(), revoked.byRank());
        } else if (message instanceof ServerMessage.Deadlocked deadlocked) {
            rank.idleDetector().onDeadlocked(deadlocked.now());
        } else if (message instanceof ServerMessage.SnapshotRequest request) {
            membership.send(new ClientMessage.Snapshot(request.number(), snapshot()));
        } else if (message instanceof ServerMessage.Report report) {
            rank.hangReports().onReport(report.number(), report.text());
        } else if (message instanceof ServerMessage.Ended ended) {
            rank.engine().stop(ended.cause());
            rank.hangReports().close();
        }
    }

    private RankSnapshot snapshot() {
        Recorder recorder = rank.recorder();
        if (recorder != null) {
            recorder.flush();
        }
        return rank.waits().snapshot();
    }
}
