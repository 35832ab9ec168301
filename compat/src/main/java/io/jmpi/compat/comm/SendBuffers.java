package io.jmpi.compat.comm;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds copies of one job's short messages until their receivers take them, so that their sends need not wait. Open
 * MPI's tcp transport returns from any send of up to 64 KiB, and programs have come to rely on that. Thread-safe.
 */
final class SendBuffers {
    static final int MAX_MESSAGE_BYTES = 64 << 10;

    /** Once the copies take this much, a send waits for its receive as a long one does. */
    private static final long CAPACITY_BYTES =
            Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 4);

    /** Roughly what the objects of one pending send take on the heap. */
    private static final int OVERHEAD_BYTES = 512;

    /** Longer messages are copied to memory from {@link Mpi#allocate}, which travels fastest, while some is free. */
    private static final int MIN_POOLED_BYTES = 4 << 10;

    private static final int POOL_SIZE = 64;

    /** Long enough for a receive that is posted to answer, and too short to hold up two ranks that both send first. */
    private static final long LINGER_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    private final Mpi mpi;
    private final ArrayDeque<Reservation> outstanding = new ArrayDeque<>();
    private final ArrayDeque<MpiBuffer> pool = new ArrayDeque<>();
    private int allocated;
    private long usedBytes;

    /** How many more copies may be made before all outstanding ones are checked again. */
    private int untilSweep;

    /** The last copy whose receiver did not answer in time. */
    private volatile @Nullable CopySend late;

    /** The capacity that a copy uses. It does not refer to a copy on the heap, so that can be collected once sent. */
    private record Reservation(
            BooleanSupplier sent, long cost, @Nullable MpiBuffer pooled) {}

    /** A pending send of a copy. */
    final class CopySend {
        final Request request;
        private final Communicator ranks;
        private final int destination;

        private CopySend(Request request, Communicator ranks, int destination) {
            this.request = request;
            this.ranks = ranks;
            this.destination = destination;
        }

        /**
         * Gives the message a moment to leave, and returns whether it has. Otherwise a receiver that is waiting already
         * would depend on the sender's next call, or on the slow progress thread.
         */
        boolean linger() {
            CopySend before = late;
            if (before != null
                    && before.ranks.equals(ranks)
                    && before.destination == destination
                    && !RuntimeAccess.isDone(before.request)) {
                RuntimeAccess.poll(request);
                return RuntimeAccess.isDone(request);
            }
            if (RuntimeAccess.awaitBriefly(request, LINGER_NANOS)) {
                return true;
            }
            late = this;
            return false;
        }
    }

    SendBuffers(Mpi mpi) {
        this.mpi = mpi;
    }

    /**
     * Starts to send a copy of a message. Returns null, and sends nothing, if the message is too long or there is no
     * room.
     *
     * @param blocking whether the caller would otherwise wait, in which case all copies are checked for free room
     */
    @Nullable
    CopySend trySend(Communicator ranks, MpiBuffer message, int destination, int tag, boolean blocking) {
        return message.byteSize() <= MAX_MESSAGE_BYTES && RuntimeAccess.isCopyable(message)
                ? sendIfRoom(ranks, message, destination, tag, blocking)
                : null;
    }

    private synchronized @Nullable CopySend sendIfRoom(
            Communicator ranks, MpiBuffer message, int destination, int tag, boolean blocking) {
        long length = message.byteSize();
        long cost = length + OVERHEAD_BYTES;
        if (!makeRoom(cost, blocking)) {
            return null;
        }
        MpiBuffer pooled = length < MIN_POOLED_BYTES ? null : peekPool();
        MpiBuffer bytes = pooled == null ? BufferViewCache.copyOf(message) : pooled.slice(0, length);
        if (pooled != null) {
            message.copyTo(bytes);
        }
        CopySend copy = new CopySend(ranks.isend(bytes, destination, tag), ranks, destination);
        if (pooled != null) {
            pool.pop();
        }
        outstanding.add(new Reservation(RuntimeAccess.completionOf(copy.request), cost, pooled));
        usedBytes += cost;
        return copy;
    }

    private boolean makeRoom(long cost, boolean blocking) {
        while (!outstanding.isEmpty() && releaseIfDone(outstanding.getFirst())) {
            outstanding.removeFirst();
        }
        if (--untilSweep < 0 || (blocking && usedBytes + cost > CAPACITY_BYTES)) {
            for (int left = outstanding.size(); left > 0; left--) {
                Reservation reservation = outstanding.removeFirst();
                if (!releaseIfDone(reservation)) {
                    outstanding.add(reservation);
                }
            }
            untilSweep = outstanding.size();
        }
        return usedBytes + cost <= CAPACITY_BYTES;
    }

    private boolean releaseIfDone(Reservation reservation) {
        if (!reservation.sent.getAsBoolean()) {
            return false;
        }
        usedBytes -= reservation.cost;
        if (reservation.pooled != null) {
            pool.push(reservation.pooled);
        }
        return true;
    }

    private @Nullable MpiBuffer peekPool() {
        if (pool.isEmpty() && allocated < POOL_SIZE) {
            pool.push(mpi.allocate(Datatype.BYTE, MAX_MESSAGE_BYTES));
            allocated++;
        }
        return pool.peek();
    }
}
