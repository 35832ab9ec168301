package io.jmpi.runtime.comm;

import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import java.util.stream.IntStream;

/**
 * The members of a communicator, and their context ids. A member receives messages in its context, and collectives in
 * the next one. Each rank picks its own id, so making a communicator needs no agreement, and threads can make several
 * at once.
 *
 * @param contexts by rank
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record CommContext(RankMap members, long[] contexts) {
    public CommunicatorId id() {
        return new CommunicatorId(members.peer(0), contexts[0]);
    }

    public boolean isWorld() {
        return contexts[0] == 0;
    }

    /** The name that reports use, which is the same at all ranks. */
    public String name() {
        return isWorld()
                ? "the world"
                : "communicator " + members.peer(0) + "." + contexts[0] / 2 + " of size " + members.size();
    }

    static boolean isCollective(long context) {
        return context % 2 == 1;
    }

    /** The context in which this rank receives messages. */
    public long ownContext() {
        return contexts[members.rank()];
    }

    public long messageContext(int member) {
        return contexts[member];
    }

    public long collectiveContext(int member) {
        return contexts[member] + 1;
    }

    /** The form in which the coordinator knows the communicator. */
    ContextMap contextMap() {
        IntStream ranks = members.peers().sorted().map(members::rankOf);
        return new ContextMap(
                members.peerSet(), ranks.mapToLong(this::messageContext).toArray());
    }
}
