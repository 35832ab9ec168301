package io.jmpi.runtime.coll;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.MpiException;
import io.jmpi.PeerFailedException;
import io.jmpi.mtl.ActiveMessageHandler;
import io.jmpi.mtl.Engine;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.comm.Revocation;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Turns a disagreement between the ranks of a communicator into an error on all of them, where it would be a hang.
 *
 * <p>Most disagreements show in the {@link CallSignature} of a message, which also covers all earlier collectives.
 * If no message arrives, a rank that has waited long tells its peer which call it is in. The peer compares that with
 * its own history, or says that it is past that collective. Any other disagreement shows in the {@link
 * HistoryComparison} at close. Whoever finds a disagreement, or abandons a collective, tells every rank, and that
 * collective and all later ones on the communicator fail.
 */
final class MismatchDetector implements ActiveMessageHandler {
    // An active message starts with one of these and a collective's number. WAITING adds a reply context and a CallId.
    private static final byte WAITING = 1;
    private static final byte ABANDONED = 2;
    private static final byte FINISHED = 3;
    private static final byte CLOSED = 4;
    private static final byte DISAGREED = 5;
    private static final byte SUMMARY = 6;
    private static final int NO_RANK = -1;
    private static final int PREFIX_BYTES = 1 + Long.BYTES;
    private static final int WAITING_BYTES = 2 * Long.BYTES + Integer.BYTES;

    final History history = new History();
    final HistoryComparison comparison;

    private final Engine engine;
    private final CommContext commContext;
    private final RankMap members;
    private final Revocation revocation;
    private final AtomicReference<@Nullable FirstFailure> firstFailure = new AtomicReference<>();
    private final Map<Integer, Absence> absences = new ConcurrentHashMap<>(0);

    private final Runnable onChange;

    /** Kept separately, because the first failure may be an earlier collective that was merely abandoned. */
    private volatile @Nullable String disagreement;

    private volatile boolean errorReported;

    /** How many collectives had begun when one last threw without beginning. */
    private volatile long refusedAt = -1;

    /**
     * The first collective that cannot finish, and why.
     *
     * @param lostRank the rank whose departure is the cause, or {@link #NO_RANK}
     */
    record FirstFailure(long sequence, int lostRank, String reason) {
        /** Its type does not depend on whether this rank or another was the first to notice a departure. */
        MpiException toException(String subject) {
            String message = subject + " cannot finish, nor can any later collective on this communicator: " + reason;
            return lostRank == NO_RANK ? new MpiException(message) : new PeerFailedException(lostRank, message);
        }
    }

    /** A peer will take no more part in that collective. */
    private record Absence(long sequence, boolean closed) {}

    /** {@code onChange} runs under the engine's lock whenever an active message may have ended a pending collective. */
    MismatchDetector(Engine engine, CommContext commContext, Revocation revocation, Runnable onChange) {
        this.revocation = revocation;
        this.engine = engine;
        this.commContext = commContext;
        this.members = commContext.members();
        this.onChange = onChange;
        this.comparison = new HistoryComparison(this, engine, commContext, revocation);
    }

    /** Answers WAITING for a communicator that this rank has closed. Returns false for any other message. */
    static boolean answerForClosed(Engine engine, int peer, byte[] bytes) {
        if (bytes.length != PREFIX_BYTES + WAITING_BYTES || bytes[0] != WAITING) {
            return false;
        }
        ByteBuffer message = ByteBuffer.wrap(bytes);
        engine.sendActiveMessage(
                peer,
                message.getLong(PREFIX_BYTES),
                encode(CLOSED, message.getLong(1), 0).array());
        return true;
    }

    /** Learns that a collective has thrown its failure to the program. */
    void noteReportedError() {
        errorReported = true;
    }

    /** Learns that a collective was interrupted or timed out before it began. The program may call it again. */
    void noteRefusedCall() {
        refusedAt = history.begun();
    }

    /** Whether the program knows that this rank's collectives did not all take place. */
    boolean hasReportedError() {
        return errorReported || refusedAt == history.begun();
    }

    /** The first disagreement that this rank has found or heard of, or null. */
    @Nullable
    String disagreement() {
        return disagreement;
    }

    /** Why that collective cannot be carried out, or null. */
    @Nullable
    FirstFailure failureAt(long sequence) {
        FirstFailure known = firstFailure.get();
        return known != null && known.sequence <= sequence ? known : null;
    }

    /** What a peer has done instead of going on with that collective, or null. Its last messages came before this. */
    @Nullable
    String absenceOf(int peer, long sequence) {
        Absence absence = absences.get(peer);
        if (absence == null || (!absence.closed && absence.sequence != sequence)) {
            return null;
        }
        return absence.closed ? "closed this communicator" : "gone on to later collectives";
    }

    /** This is repeated for as long as the wait lasts, so it is left out while the peer's channel is full. */
    void tellWaiting(int peer, long sequence, CallId call) {
        if (engine.isBacklogged(peer)) {
            return;
        }
        tell(
                peer,
                encode(WAITING, sequence, WAITING_BYTES)
                        .putLong(commContext.collectiveContext(members.rank()))
                        .putLong(call.signature())
                        .putInt(call.preparation()));
    }

    void tellSummary(int peer, HistoryComparison.Summary summary) {
        tell(peer, summary.write(encode(SUMMARY, 0, HistoryComparison.Summary.BYTES)));
    }

    /** Ends the communicator's collectives over a disagreement. */
    void disagree(long sequence, CallId own, int peer, CallId theirs) {
        disagree(
                sequence,
                "rank " + members.peer(members.rank()) + " called " + own.describe() + ", but rank " + peer + " called "
                        + theirs.describe());
    }

    /** Ends the communicator's collectives over the signature that a peer has sent, which differs from ours. */
    void disagreeOnHeader(long sequence, CallId own, int peer, long theirs) {
        if (!CallSignature.isGarbled(theirs, own.signature(), members.size())) {
            disagree(sequence, own, peer, new CallId(theirs, own.preparation()));
            return;
        }
        try (var _ = engine.hold()) {
            disagreeOnHistory(sequence, peer);
        }
    }

    void disagree(long sequence, String how) {
        disagreeFrom(sequence, "the ranks disagree on collective number " + (sequence + 1) + ": " + how);
    }

    /** For a peer whose digest of the earlier collectives differs. A digest does not tell which of them differed. */
    void disagreeOnHistory(long sequence, int peer) {
        int self = members.peer(members.rank());
        CallId previous = sequence == 0 ? null : history.find(sequence - 1);
        disagreeFrom(
                sequence,
                "the ranks disagree on a collective up to number " + (sequence + 1) + ": rank " + self + " and rank "
                        + peer + " have made different calls, as when both act as the root of a broadcast"
                        + (previous == null
                                ? ""
                                : ". As number " + sequence + ", rank " + self + " called " + previous.describe())
                        + ". Set jmpi.coll.check to true to get the error in the call that differs");
    }

    void disagreeFrom(long sequence, String reason) {
        noteDisagreement(reason);
        announce(DISAGREED, new FirstFailure(sequence, NO_RANK, reason));
    }

    void abandon(long sequence, String reason, RuntimeException cause) {
        int lostRank = cause instanceof PeerFailedException lost ? lost.rank() : NO_RANK;
        announce(ABANDONED, new FirstFailure(sequence, lostRank, reason));
    }

    @Override
    public void onActiveMessage(int peer, long ignoredContext, byte[] bytes) {
        if (bytes.length < PREFIX_BYTES || !members.contains(peer)) {
            return;
        }
        ByteBuffer message = ByteBuffer.wrap(bytes);
        byte type = message.get();
        long sequence = message.getLong();
        if ((type == ABANDONED || type == DISAGREED) && message.remaining() >= Integer.BYTES) {
            int lostRank = message.getInt();
            String reason = UTF_8.decode(message).toString();
            if (type == DISAGREED) {
                noteDisagreement(reason);
            }
            record(new FirstFailure(sequence, lostRank, reason));
            onChange.run();
        } else if (type == FINISHED || type == CLOSED) {
            absences.put(peer, new Absence(sequence, type == CLOSED));
            onChange.run();
        } else if (type == SUMMARY && message.remaining() == HistoryComparison.Summary.BYTES) {
            comparison.onSummary(peer, HistoryComparison.Summary.read(message));
        } else if (type == WAITING && sequence >= 0 && message.remaining() == WAITING_BYTES) {
            message.position(PREFIX_BYTES + Long.BYTES);
            compare(sequence, peer, new CallId(message.getLong(), message.getInt()));
        }
    }

    private void compare(long sequence, int peer, CallId theirs) {
        if (history.hasBegun(sequence)) {
            CallId own = history.find(sequence);
            if (own == null) {
                tell(peer, encode(FINISHED, sequence, 0));
            } else if (!own.agreesWith(theirs)) {
                disagree(sequence, own, peer, theirs);
            }
        }
    }

    private void noteDisagreement(String reason) {
        if (disagreement == null) {
            disagreement = reason;
        }
    }

    private void announce(byte type, FirstFailure failure) {
        // After a failure or a revocation the other ranks know already, and have a better explanation.
        if (record(failure) && members.failure(engine) == null && !revocation.isRevoked()) {
            byte[] text = failure.reason.getBytes(UTF_8);
            int length = Math.min(text.length, Engine.MAX_ACTIVE_MESSAGE_BYTES - PREFIX_BYTES - Integer.BYTES);
            ByteBuffer message = encode(type, failure.sequence, Integer.BYTES + length)
                    .putInt(failure.lostRank)
                    .put(text, 0, length);
            members.peers().forEach(peer -> tell(peer, message));
        }
    }

    /** Keeps the earliest failure, and returns whether this is it. */
    private boolean record(FirstFailure found) {
        FirstFailure before =
                firstFailure.getAndUpdate(known -> known == null || found.sequence < known.sequence ? found : known);
        return before == null || found.sequence < before.sequence;
    }

    @SuppressWarnings("ByteBufferBackingArray") // It comes from encode(), which allocates it.
    private void tell(int peer, ByteBuffer message) {
        engine.sendActiveMessage(peer, commContext.collectiveContext(members.rankOf(peer)), message.array());
    }

    private static ByteBuffer encode(byte type, long sequence, int bodyBytes) {
        return ByteBuffer.allocate(PREFIX_BYTES + bodyBytes).put(type).putLong(sequence);
    }
}
