package io.jmpi.compat.comm;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Status;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.DontInline;
import org.jspecify.annotations.Nullable;

/**
 * MPI's standard mode. A message goes out at once if the runtime can send it eagerly, and otherwise from one of the
 * {@link SendBuffers} if it is short. Only a long one waits for its receive. Ranks are the runtime's.
 */
public final class StandardSends {
    private StandardSends() {}

    public static void send(CommHandle comm, MpiBuffer message, int to, int tag) {
        Pending sent = tryBuffered(comm, message, to, tag);
        if (sent == null) {
            comm.communicator.send(message, to, tag);
        } else if (!sent.equals(Pending.DONE)) {
            sent.await();
        }
    }

    public static Pending start(CommHandle comm, MpiBuffer message, int to, int tag) {
        Communicator ranks = comm.communicator;
        if (trySendEagerly(ranks, message, to, tag)) {
            return Pending.of(RuntimeAccess.requestOfSent(ranks, message, tag));
        }
        SendBuffers.CopySend copy = comm.job.sendBuffers.trySend(ranks, message, to, tag, false);
        return copy == null ? Pending.of(ranks.isend(message, to, tag)) : Pending.of(copy);
    }

    /** The two buffers may overlap. */
    @DontInline
    public static Status sendAndReceive(
            CommHandle comm, MpiBuffer message, int to, int sendTag, MpiBuffer room, int from, int receiveTag) {
        Communicator ranks = comm.communicator;
        RuntimeAccess.checkReceive(ranks, room, from, receiveTag);
        Pending sent = tryBuffered(comm, message, to, sendTag);
        if (sent == null) {
            return ranks.sendRecv(BufferViewCache.apartFrom(message, room), to, sendTag, room, from, receiveTag);
        }
        boolean pending = !sent.equals(Pending.DONE);
        if (pending) {
            sent.detach();
        }
        Status status;
        try {
            status = ranks.recv(room, from, receiveTag);
        } catch (RuntimeException e) {
            e.addSuppressed(new MpiException("the send of this sendRecv did finish"));
            throw e;
        }
        if (pending) {
            sent.await();
        }
        return status;
    }

    /** Sends a message without waiting for its receive, or else returns null and sends nothing. */
    @DontInline
    static @Nullable Pending tryBuffered(CommHandle comm, MpiBuffer message, int to, int tag) {
        Communicator ranks = comm.communicator;
        if (trySendEagerly(ranks, message, to, tag)) {
            return Pending.DONE;
        }
        SendBuffers.CopySend copy = comm.job.sendBuffers.trySend(ranks, message, to, tag, true);
        return copy == null ? null : Pending.of(copy);
    }

    private static boolean trySendEagerly(Communicator ranks, MpiBuffer message, int to, int tag) {
        return message.byteSize() <= SendBuffers.MAX_MESSAGE_BYTES && RuntimeAccess.trySend(ranks, message, to, tag);
    }
}
