package io.jmpi.runtime.bootstrap.server;

import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A job's open polls. Each is decided once all of its electorate have voted, abstained or gone. The coordinator alone
 * says who has gone, and it alone counts, so no failure of a rank can leave two others with different results.
 *
 * <p>Closing a communicator sends nothing. Instead, a voter that has to wait has the other ranks reminded of the poll,
 * and those that have closed the communicator abstain.
 */
final class Agreements {
    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(250).toNanos();
    private static final int FEW_POLLS = 16;

    private final JobState.NoticeSink courier;
    private final BitSet present;
    private final Map<Vote.Poll, Box> open = new LinkedHashMap<>();

    /** With this many polls open, all are followed up, since their voters may have given up and sent no reminders. */
    private int sweepAt = FEW_POLLS;

    private static final class Box {
        final ContextMap electorate;
        final BitSet awaited;
        final List<Decision.Ballot> ballots = new ArrayList<>();
        final long openedAt = System.nanoTime();
        long nextReminder = openedAt;

        Box(ContextMap electorate) {
            this.electorate = electorate;
            this.awaited = (BitSet) electorate.ranks().clone();
        }
    }

    /** {@code present} is the job's own set of the ranks that are in it, which the job keeps up to date. */
    Agreements(JobState.NoticeSink courier, BitSet present) {
        this.courier = courier;
        this.present = present;
    }

    void cast(int rank, Vote vote) {
        if (open.size() >= sweepAt) {
            sweepAt = 2 * open.size();
            open.forEach(this::sendReminders);
        }
        Box box = open.computeIfAbsent(vote.poll(), _ -> new Box(vote.electorate()));
        if (box.awaited.get(rank)) {
            box.awaited.clear(rank);
            box.ballots.add(new Decision.Ballot(rank, vote.motion(), vote.value()));
        }
    }

    void abstain(int rank, Vote.Poll poll) {
        Box box = open.get(poll);
        if (box != null) {
            box.awaited.clear(rank);
        }
    }

    /** Reminds the ranks that have not voted, unless another voter has just had that done. */
    void remind(Vote.Poll poll) {
        Box box = open.get(poll);
        long now = System.nanoTime();
        if (box != null && now - box.nextReminder >= 0) {
            box.nextReminder = now + Math.min((now - box.openedAt) / 4, LONGEST_PAUSE_NANOS);
            sendReminders(poll, box);
        }
    }

    /** Closes the polls that wait for nobody who is present. Votes of the others do not count. */
    List<Decision> close() {
        List<Decision> verdicts = new ArrayList<>();
        open.forEach((poll, box) -> {
            if (!box.awaited.intersects(present)) {
                verdicts.add(verdictOf(poll, box));
            }
        });
        verdicts.forEach(verdict -> open.remove(verdict.poll()));
        sweepAt = Math.clamp(2L * open.size(), FEW_POLLS, sweepAt);
        return verdicts;
    }

    /** For each rank that has voted in an open poll, the ranks whose votes its latest such poll lacks. */
    Map<Integer, BitSet> missingByVoter() {
        Map<Integer, BitSet> missing = new HashMap<>();
        for (Box box : open.values()) {
            BitSet absent = (BitSet) box.awaited.clone();
            absent.and(present);
            box.ballots.forEach(ballot -> missing.put(ballot.rank(), absent));
        }
        return missing;
    }

    private Decision verdictOf(Vote.Poll poll, Box box) {
        List<Decision.Ballot> counted = box.ballots.stream()
                .filter(ballot -> present.get(ballot.rank()))
                .sorted(Comparator.comparingInt(Decision.Ballot::rank))
                .toList();
        BitSet outside = (BitSet) present.clone();
        outside.andNot(box.electorate.ranks());
        return new Decision(poll, counted, outside.nextSetBit(0), null);
    }

    private void sendReminders(Vote.Poll poll, Box box) {
        BitSet ranks = box.electorate.ranks();
        Map<Long, BitSet> byContext = new HashMap<>();
        for (int rank = ranks.nextSetBit(0), index = 0; rank >= 0; rank = ranks.nextSetBit(rank + 1), index++) {
            if (box.awaited.get(rank) && present.get(rank)) {
                byContext
                        .computeIfAbsent(box.electorate.contexts()[index], _ -> new BitSet())
                        .set(rank);
            }
        }
        byContext.forEach((context, absent) -> courier.deliver(new ServerMessage.Reminder(poll, context), absent));
    }
}
