package io.jmpi.compat.job;

import static mpi.MPI.ERR_RANK;

import io.jmpi.Communicator;
import io.jmpi.compat.Backstage;
import io.jmpi.compat.comm.Link;

/** The line between the leaders of two groups that are about to be joined. */
public interface Liaison extends AutoCloseable {
    /** Sends bytes, and returns those that the other leader has sent. */
    byte[] swap(byte[] own);

    @Override
    default void close() {}

    /** For a communicator that has both leaders. No receive of the program on it can match their messages. */
    static Liaison through(Link link, int leader, int tag) {
        Communicator ranks = link.communicator();
        if (leader == Communicator.PROC_NULL) {
            throw Link.badRank(ERR_RANK, "the remote leader", leader, link.remoteSize());
        }
        int peer = Backstage.RUNTIME.peersOf(ranks)[link.destination(leader)];
        Mailbox mailbox = link.job().mailbox();
        Mailbox.Topic topic = Mailbox.Topic.ofCreateIntercomm(ranks, Link.sendTag(tag));
        return own -> {
            mailbox.send(peer, topic, own);
            return mailbox.receive(peer, topic);
        };
    }
}
