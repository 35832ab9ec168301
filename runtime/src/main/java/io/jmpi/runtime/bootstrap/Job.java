package io.jmpi.runtime.bootstrap;

import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A coordinator's record of who is in a job, and its rules for who is told what. Does no I/O; not thread-safe. */
final class Job {
    static final int MAX_SIZE = 1 << 20;
    static final String LEFT_EARLY = "it left before all ranks had joined";

    private static final int MAX_RANKS_NAMED = 16;

    /** Carries notices to ranks, in order. It neither calls back into the job nor keeps {@code ranks}. */
    interface Courier {
        void deliver(Notice notice, BitSet ranks);
    }

    private final int size;
    private final Courier courier;
    private final byte[][] cards;
    private final BitSet admitted = new BitSet();
    private final BitSet present = new BitSet();
    private final BitSet published = new BitSet();
    private final List<Integer> unannouncedDepartures = new ArrayList<>();

    /** Whether the first round of cards is complete. */
    private boolean formed;

    /** Why the job is over, kept for ranks that arrive afterwards. */
    private @Nullable Notice ending;

    Job(int size, Courier courier) {
        this.size = checkSize(size);
        this.courier = courier;
        this.cards = new byte[size][];
    }

    static int checkSize(int size) {
        if (size < 1 || size > MAX_SIZE) {
            throw new IllegalArgumentException("a job has 1 to " + MAX_SIZE + " ranks, not " + size);
        }
        return size;
    }

    /** Lets a rank in and returns null, or returns why it may not come in. */
    @Nullable
    Notice admit(int rank) {
        if (rank < 0 || rank >= size) {
            return new Notice.Ended("rank " + rank + " is outside this job, whose ranks are 0 to " + (size - 1));
        }
        if (ending != null) {
            return ending;
        }
        if (admitted.get(rank)) {
            return new Notice.Ended("rank " + rank + " has already joined this job; each rank can join only once");
        }
        admitted.set(rank);
        present.set(rank);
        return null;
    }

    /** Takes a report from an admitted rank. Those of a rank that has gone are ignored. */
    void accept(int rank, Report report) {
        if (!present.get(rank)) {
            return;
        }
        if (report instanceof Report.Card card) {
            publish(rank, card.bytes());
            return;
        }
        present.clear(rank);
        if (report instanceof Report.Abort abort) {
            end(new Notice.Ended(Aborts.describe("rank " + rank, abort.exitCode(), abort.reason())));
        } else if (report instanceof Report.Fail fail) {
            fail(rank, fail.cause());
        } else if (formed) {
            unannouncedDepartures.add(rank);
        } else {
            fail(rank, LEFT_EARLY);
        }
    }

    /** Tells of all ranks that left since the last call in one notice, so that N ranks need not cost N² notices. */
    void announceDepartures() {
        if (!unannouncedDepartures.isEmpty()) {
            courier.deliver(new Notice.Left(List.copyOf(unannouncedDepartures)), present);
            unannouncedDepartures.clear();
        }
    }

    /** Ends the job if it still lacks a rank. */
    void deadlinePassed(Duration deadline) {
        if (!formed) {
            int absent = size - published.cardinality();
            end(new Notice.TimedOut((absent == 1 ? "rank " : "ranks ") + nameAbsent(absent) + " of a job of " + size
                    + " did not join within " + deadline.toMillis() / 1000.0 + " s of the first;"
                    + " start every rank, or give the Rendezvous a longer deadline"
                    + " (under a scheduler, jmpi.join.seconds)"));
        }
    }

    void end(Notice why) {
        if (ending == null) {
            ending = why;
            announceDepartures();
            courier.deliver(why, present);
            present.clear();
        }
    }

    private void publish(int rank, byte[] card) {
        cards[rank] = card;
        published.set(rank);
        if (published.nextClearBit(0) == size) {
            formed = true;
            published.clear();
            courier.deliver(new Notice.Cards(List.of(cards)), present);
        }
    }

    private void fail(int rank, String cause) {
        Notice failure = new Notice.Failed(rank, cause);
        if (formed) {
            announceDepartures();
            courier.deliver(failure, present);
        } else {
            end(failure);
        }
    }

    private String nameAbsent(int absent) {
        StringJoiner names = new StringJoiner(", ");
        int rank = -1;
        for (int named = 0; named < Math.min(absent, MAX_RANKS_NAMED); named++) {
            rank = published.nextClearBit(rank + 1);
            names.add(Integer.toString(rank));
        }
        return absent > MAX_RANKS_NAMED ? names + " and " + (absent - MAX_RANKS_NAMED) + " more" : names.toString();
    }
}
