package io.jmpi.runtime.coll;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.SignalListener;
import io.jmpi.runtime.rank.Members;
import io.jmpi.runtime.rank.Scope;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Turns a disagreement between the ranks of a communicator into an error on all of them, where it would be a hang.
 *
 * <p>Most disagreements show in the {@link Signature} of a message. Where nobody sends, a rank that has waited long
 * tells its peer what it is in, and the peer compares that with its own history. Whoever finds a disagreement, or
 * abandons a collective, tells every rank, and the communicator's collectives are over from that one on.
 */
final class Agreement implements SignalListener {
    private static final int HISTORY = 128;
    private static final byte WAITING = 1;
    private static final byte ABANDONED = 2;
    private static final int PREFIX_BYTES = 1 + Long.BYTES;
    private static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);

    private final Engine engine;
    private final Scope scope;
    private final Members members;

    /** Recent signatures, and in the last slot how many collectives have begun. Signals read these on any thread. */
    private final long[] history = new long[HISTORY + 1];

    private final AtomicReference<@Nullable Breach> breach = new AtomicReference<>();

    private record Breach(long sequence, String reason) {}

    Agreement(Engine engine, Scope scope) {
        this.engine = engine;
        this.scope = scope;
        this.members = scope.members();
    }

    /** Records the start of a collective, and returns its number. */
    long begin(long signature) {
        long sequence = history[HISTORY];
        LONGS.setRelease(history, (int) (sequence % HISTORY), signature);
        LONGS.setRelease(history, HISTORY, sequence + 1);
        return sequence;
    }

    /** Why that collective cannot be carried out, or null. */
    @Nullable
    String breachAt(long sequence) {
        Breach known = breach.get();
        return known != null && known.sequence <= sequence ? known.reason : null;
    }

    void tellWaiting(int peer, long sequence, long signature) {
        engine.signal(
                peer,
                scope.collectiveContext(members.rankOf(peer)),
                message(WAITING, sequence, Long.BYTES).putLong(signature).array());
    }

    /** Ends the communicator's collectives over a disagreement, and returns its description. */
    String disagree(long sequence, long own, int peer, long theirs) {
        return disagree(
                sequence,
                "rank " + members.peer(members.rank()) + " called " + Signature.describe(own) + ", but rank " + peer
                        + " called " + Signature.describe(theirs));
    }

    String disagree(long sequence, String how) {
        String reason = "the ranks disagree on collective number " + (sequence + 1) + ": " + how;
        abandon(sequence, reason);
        return reason;
    }

    void abandon(long sequence, String reason) {
        // After a failure the others have the news already, and a better explanation.
        if (record(new Breach(sequence, reason)) && members.failure(engine) == null) {
            byte[] text = reason.getBytes(UTF_8);
            int length = Math.min(text.length, Engine.MAX_SIGNAL_BYTES - PREFIX_BYTES);
            byte[] signal =
                    message(ABANDONED, sequence, length).put(text, 0, length).array();
            for (int member = 0; member < members.size(); member++) {
                engine.signal(members.peer(member), scope.collectiveContext(member), signal);
            }
        }
    }

    @Override
    public void onSignal(int peer, long ignoredContext, byte[] bytes) {
        if (bytes.length < PREFIX_BYTES) {
            return;
        }
        ByteBuffer signal = ByteBuffer.wrap(bytes);
        byte type = signal.get();
        long sequence = signal.getLong();
        if (type == ABANDONED) {
            record(new Breach(sequence, UTF_8.decode(signal).toString()));
        } else if (type == WAITING && sequence >= 0 && signal.remaining() == Long.BYTES) {
            compare(sequence, peer, signal.getLong());
        }
    }

    private void compare(long sequence, int peer, long theirs) {
        long begun = (long) LONGS.getAcquire(history, HISTORY);
        long own = (long) LONGS.getAcquire(history, (int) (sequence % HISTORY));
        boolean overwritten = (long) LONGS.getAcquire(history, HISTORY) - sequence >= HISTORY;
        if (sequence < begun && !overwritten && !Signature.agree(own, theirs)) {
            disagree(sequence, own, peer, theirs);
        }
    }

    /** Keeps the earliest breach, and returns whether this is it. */
    private boolean record(Breach found) {
        Breach before = breach.getAndUpdate(known -> known == null || found.sequence < known.sequence ? found : known);
        return before == null || found.sequence < before.sequence;
    }

    private static ByteBuffer message(byte type, long sequence, int bodyBytes) {
        return ByteBuffer.allocate(PREFIX_BYTES + bodyBytes).put(type).putLong(sequence);
    }
}
