package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_RANK;
import static io.jmpi.runtime.spi.RuntimeAccess.RUNTIME;

import io.jmpi.Communicator;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.SubgroupChannel;

/** The line between the leaders of two groups that are about to be joined. */
public interface LeaderChannel extends AutoCloseable {
    /** Sends bytes, and returns those that the other leader has sent. */
    byte[] swap(byte[] own);

    @Override
    default void close() {}

    /** For a communicator that has both leaders. No receive of the program on it can match their messages. */
    static LeaderChannel through(CommHandle link, int leader, int tag) {
        Communicator ranks = link.communicator();
        if (leader == Communicator.PROC_NULL) {
            throw CommHandle.badRank(ERR_RANK, "the remote leader", leader, link.remoteSize());
        }
        int peer = RUNTIME.peersOf(ranks)[link.destination(leader)];
        SubgroupChannel mailbox = link.job().mailbox();
        SubgroupChannel.Topic topic = SubgroupChannel.Topic.ofCreateIntercomm(ranks, CommHandle.sendTag(tag));
        return own -> {
            mailbox.send(peer, topic, own);
            return mailbox.receive(peer, topic);
        };
    }
}
