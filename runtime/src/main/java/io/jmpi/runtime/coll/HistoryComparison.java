package io.jmpi.runtime.coll;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Revocation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compares all the collectives that a rank has called on one communicator with those of the ranks before and after it.
 * That finds a disagreement which no later collective could show. Used under the engine's lock.
 *
 * <p>A rank that closes the communicator sends both neighbours a summary, and does not wait. Of two neighbours, at
 * least one has both summaries before it leaves the job, because leaving ends with a flush of each channel.
 *
 * <p>A rank that called no collective on the world sends nothing for it, so that a program without collectives opens no
 * connections when it closes. Its neighbours treat its departure as a summary of no calls.
 */
final class HistoryComparison {
    private final MismatchDetector detector;
    private final Engine engine;
    private final CommContext commContext;
    private final RankMap members;
    private final Revocation revocation;
    private final int lossesAtStart;
    private final List<Neighbour> neighbours;
    private @Nullable Summary own;

    /** Whether a failure or a revocation explains why the ranks stopped at different calls. */
    private boolean disrupted;

    /**
     * What a rank has called on a communicator.
     *
     * @param last meaningless if the count is 0
     * @param comparable false if an error, which the program knows of, may have changed the rank's calls
     */
    record Summary(long count, long digest, CallId last, boolean comparable) {
        static final int BYTES = 3 * Long.BYTES + Integer.BYTES + 1;
        static final Summary NO_CALLS = new Summary(0, 0, new CallId(0, 0), true);

        static Summary read(ByteBuffer from) {
            return new Summary(
                    from.getLong(), from.getLong(), new CallId(from.getLong(), from.getInt()), from.get() != 0);
        }

        ByteBuffer write(ByteBuffer to) {
            return to.putLong(count)
                    .putLong(digest)
                    .putLong(last.signature())
                    .putInt(last.preparation())
                    .put((byte) (comparable ? 1 : 0));
        }

        String describe() {
            return count == 0 ? "none" : count + ", the last being " + last.describe();
        }
    }

    private static final class Neighbour {
        final int peer;

        @Nullable
        Summary summary;

        boolean departed;

        Neighbour(int peer) {
            this.peer = peer;
        }
    }

    HistoryComparison(MismatchDetector detector, Engine engine, CommContext commContext, Revocation revocation) {
        this.detector = detector;
        this.engine = engine;
        this.commContext = commContext;
        this.members = commContext.members();
        this.revocation = revocation;
        this.lossesAtStart = engine.losses();
        this.neighbours = IntStream.of(-1, 1)
                .map(step -> Math.floorMod(members.rank() + step, members.size()))
                .filter(member -> member != members.rank())
                .distinct()
                .mapToObj(member -> new Neighbour(members.peer(member)))
                .toList();
    }

    /** Sends this rank's summary, once. */
    void close() {
        if (own != null) {
            return;
        }
        noteDepartures();
        History history = detector.history;
        long count = history.begun();
        CallId last = count == 0 ? null : history.find(count - 1);
        Summary summary = new Summary(
                count,
                history.digest(),
                last == null ? Summary.NO_CALLS.last : last,
                !disrupted && !detector.hasReportedError());
        own = summary;
        compare();
        if (!commContext.isWorld() || count > 0 || detector.hasReportedError() || revocation.isRevoked()) {
            neighbours.forEach(neighbour -> detector.tellSummary(neighbour.peer, summary));
        }
    }

    void onSummary(int peer, Summary summary) {
        for (Neighbour neighbour : neighbours) {
            if (neighbour.peer == peer) {
                neighbour.summary = summary;
            }
        }
        noteDepartures();
        compare();
    }

    /** Looks for ranks that have left or failed. The failure of any rank may have changed the program's course. */
    void noteDepartures() {
        disrupted |= engine.losses() != lossesAtStart || members.failure(engine) != null || revocation.isRevoked();
        for (Neighbour neighbour : neighbours) {
            Failure departure = neighbour.summary == null ? engine.failureOf(neighbour.peer) : null;
            neighbour.departed |= departure != null;
            if (departure != null && departure.status() == CompletionStatus.PEER_LEFT && commContext.isWorld()) {
                neighbour.summary = Summary.NO_CALLS;
            }
        }
    }

    /** Whether nothing more is to come from the neighbours. */
    boolean isComplete() {
        return neighbours.stream().allMatch(neighbour -> neighbour.summary != null || neighbour.departed);
    }

    /** The disagreement that no call has reported to the program, or null. */
    @Nullable
    String finding() {
        compare();
        String disagreement = detector.disagreement();
        return disagreement == null || disrupted || detector.hasReportedError()
                ? null
                : "rank " + members.peer(members.rank()) + ": the collectives on " + commContext.name()
                        + " may have given wrong results: " + disagreement;
    }

    private void compare() {
        Summary mine = own;
        if (mine == null || !mine.comparable || disrupted) {
            return;
        }
        for (Neighbour neighbour : neighbours) {
            Summary theirs = neighbour.summary;
            if (theirs != null && theirs.comparable && (mine.count != theirs.count || mine.digest != theirs.digest)) {
                report(mine, neighbour.peer, theirs);
            }
        }
    }

    private void report(Summary mine, int peer, Summary theirs) {
        int self = members.peer(members.rank());
        if (mine.count != theirs.count) {
            detector.disagreeFrom(
                    Math.min(mine.count, theirs.count),
                    "the ranks disagree on the number of collectives: rank " + self + " called " + mine.describe()
                            + ", but rank " + peer + " called " + theirs.describe());
        } else if (mine.last.agreesWith(theirs.last)) {
            detector.disagreeOnHistory(mine.count - 1, peer);
        } else {
            detector.disagree(mine.count - 1, mine.last, peer, theirs.last);
        }
    }
}
