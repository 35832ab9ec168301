package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.mtl.Absence;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Outcome;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.SendMode;
import io.jmpi.mtl.memory.Memory;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.rank.Waiter;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one communicator's collectives, one collective at a time. Algorithms are written against this, and
 * leave deadlines, failures and disagreements to it. Offsets and lengths are in bytes.
 */
final class Exchange {
    final int rank;
    final int size;

    private final Engine engine;
    private final Waiter waiter;
    private final long context;
    private final Agreement agreement;
    private final ReentrantLock turn = new ReentrantLock();
    private long sequence;
    private long signature;
    private long timeoutNanos;
    private long start;

    Exchange(Rank owner, long context) {
        this.rank = owner.rank();
        this.size = owner.size();
        this.engine = owner.engine();
        this.waiter = new Waiter(owner);
        this.context = context;
        this.agreement = new Agreement(engine, context, rank, size);
        owner.listen(context, agreement);
    }

    /** Starts a collective. Unless this throws, {@link #end} must follow. */
    void begin(long nextSignature, long timeout) {
        long now = Waiter.startOf(timeout);
        if (!turn.tryLock()) {
            awaitTurn(nextSignature, timeout);
        }
        signature = nextSignature;
        timeoutNanos = timeout;
        start = now;
        sequence = agreement.begin(signature);
        if (!engine.isHealthy() || agreement.breachAt(sequence) != null) {
            MpiException refusal = refusal();
            turn.unlock();
            throw refusal;
        }
    }

    void end() {
        turn.unlock();
    }

    /** Tells the other ranks that this one has left the collective half done. */
    void abandon(Throwable cause) {
        agreement.abandon(sequence, "rank " + rank + " abandoned " + call() + " (" + cause + ")");
    }

    void send(int to, Memory memory, long offset, long length) {
        finish(startSend(to, memory, offset, length));
    }

    void receive(int from, Memory memory, long offset, long length) {
        if (engine.tryReceiveNext(from, context, tag(), signature, memory, offset, length) == Engine.NOT_RECEIVED) {
            finish(engine.receive(from, context, tag(), memory, offset, length, true));
        }
    }

    void sendReceive(
            int to, Memory out, long outOffset, long outLength, int from, Memory in, long inOffset, long inLength) {
        Send send = startSend(to, out, outOffset, outLength);
        try {
            receive(from, in, inOffset, inLength);
        } catch (RuntimeException | Error e) {
            if (send != null) {
                waiter.settle(send);
            }
            throw e;
        }
        finish(send);
    }

    private @Nullable Send startSend(int to, Memory memory, long offset, long length) {
        return engine.send(to, context, tag(), signature, memory, offset, length, SendMode.BLOCKING);
    }

    private void finish(@Nullable Operation operation) {
        if (operation == null) {
            return;
        }
        if (!operation.isDone() && !waiter.awaitBriefly(operation, timeoutNanos, start)) {
            awaitRest(operation);
        }
        if (operation.outcome() != Outcome.DONE) {
            MpiException failure = waiter.failureOf(operation, call());
            if (failure != null) {
                throw failure;
            }
        }
        if (operation instanceof Receive receive && receive.note() != signature) {
            throw new MpiException(agreement.disagree(sequence, signature, receive.peer(), receive.note()));
        }
        operation.recycle();
    }

    private void awaitRest(Operation operation) {
        int peer = operation.peer();
        try {
            waiter.awaitRest(operation, timeoutNanos, start, this::call, () -> {
                if (!engine.isHealthy() || agreement.breachAt(sequence) != null) {
                    throw refusal();
                }
                agreement.tellWaiting(peer, sequence, signature);
                return engine.absenceOf(peer);
            });
        } catch (RuntimeException | Error e) {
            waiter.settle(operation);
            throw e;
        }
    }

    private void awaitTurn(long nextSignature, long timeout) {
        try {
            if (!turn.tryLock(timeout, TimeUnit.NANOSECONDS)) {
                throw waiter.timedOut(Signature.describe(nextSignature), timeout);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw waiter.interrupted(Signature.describe(nextSignature));
        }
    }

    private MpiException refusal() {
        String breach = agreement.breachAt(sequence);
        Absence failure = engine.absenceOf(Engine.ANY_SOURCE);
        return failure != null
                ? waiter.explain(failure, call())
                : new MpiException(waiter.subject(call())
                        + " cannot finish, nor can any later collective on this communicator: " + breach);
    }

    private String call() {
        return Signature.describe(signature);
    }

    private int tag() {
        return (int) sequence & Integer.MAX_VALUE;
    }
}
