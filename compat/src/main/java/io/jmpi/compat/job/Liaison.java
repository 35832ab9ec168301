package io.jmpi.compat.job;

import static mpi.MPI.ERR_RANK;

import io.jmpi.Communicator;
import io.jmpi.Message;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.compat.comm.Link;

/** The line between the leaders of two groups that are about to be joined. */
public interface Liaison extends AutoCloseable {
    /** Sends bytes, and returns those that the other leader has sent. */
    byte[] swap(byte[] own);

    @Override
    default void close() {}

    /** Through a communicator that has both leaders. */
    static Liaison through(Link link, int leader, int tag) {
        Communicator ranks = link.communicator();
        if (leader == Communicator.PROC_NULL) {
            throw Link.badRank(ERR_RANK, "the remote leader", leader, link.remoteSize());
        }
        int peer = link.destination(leader);
        return own -> {
            Request send = ranks.isend(MpiBuffer.of(own), peer, Link.sendTag(tag));
            Message message = ranks.mprobe(peer, tag);
            byte[] theirs = new byte[Math.toIntExact(message.status().byteSize())];
            message.recv(MpiBuffer.of(theirs));
            send.await();
            return theirs;
        };
    }
}
