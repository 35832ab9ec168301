package io.jmpi.runtime.comm;

import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;

/**
 * Who is in a communicator, and in which contexts each receives: one for messages and the next for collectives. Each
 * rank picks its own, so making a communicator needs no agreement, and threads can make several at once.
 *
 * @param contexts by rank
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record CommContext(RankMap members, long[] contexts) {
    public CommunicatorId id() {
        return new CommunicatorId(members.peer(0), contexts[0]);
    }

    /** For reports. It is the same at all ranks. */
    public String name() {
        return contexts[0] == 0
                ? "the world"
                : "communicator " + members.peer(0) + "." + contexts[0] / 2 + " of size " + members.size();
    }

    static boolean isCollective(long context) {
        return context % 2 == 1;
    }

    /** In which this rank receives messages. */
    public long ownContext() {
        return contexts[members.rank()];
    }

    public long messageContext(int member) {
        return contexts[member];
    }

    public long collectiveContext(int member) {
        return contexts[member] + 1;
    }
}
