package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_RANK;

import io.jmpi.Communicator;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.SubgroupChannel;
import io.jmpi.runtime.spi.RuntimeAccess;

/** The connection between the leaders of two groups that are about to be joined. */
public interface LeaderChannel extends AutoCloseable {
    /** Sends bytes, and returns those that the other leader has sent. */
    byte[] swap(byte[] own);

    @Override
    default void close() {}

    /** For a communicator that has both leaders. No receive of the program on it can match their messages. */
    static LeaderChannel through(CommHandle comm, int leader, int tag) {
        Communicator ranks = comm.communicator;
        CommHandle.checkRank(ERR_RANK, "the remote leader", leader, comm.remoteSize());
        int peer = RuntimeAccess.peersOf(ranks)[comm.destination(leader)];
        SubgroupChannel subgroupChannel = comm.job.subgroupChannel;
        SubgroupChannel.Topic topic = SubgroupChannel.Topic.ofCreateIntercomm(ranks, CommHandle.sendTag(tag));
        return own -> {
            subgroupChannel.send(peer, topic, own);
            return subgroupChannel.receive(peer, topic);
        };
    }
}
