package io.jmpi.compat.comm;

import static mpi.MPI.ERR_GROUP;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Makes a communicator where the runtime has no call for it: without blocking, or without the ranks that are left out.
 */
public final class CommCreate {
    private final Job job;
    private final Communicator parent;
    private final long[] contexts;

    /** Prepares a duplicate. */
    CommCreate(Job job, Communicator parent) {
        this.job = job;
        this.parent = parent;
        this.contexts = new long[parent.size()];
        contexts[parent.rank()] = RuntimeAccess.RUNTIME.reserveContext(job.mpi());
    }

    Request exchange() {
        MpiBuffer all = MpiBuffer.of(contexts);
        return parent.iallGather(all.slice(parent.rank(), 1), all);
    }

    Communicator finish() {
        return RuntimeAccess.RUNTIME.assemble(job.mpi(), RuntimeAccess.RUNTIME.peersOf(parent), contexts);
    }

    void giveUp() {
        RuntimeAccess.RUNTIME.giveUpContext(job.mpi(), contexts[parent.rank()]);
    }

    /** Makes a communicator of a group that has the caller in it. The contexts go through its first member. */
    public static Communicator among(CommHandle parent, List<ProcessId> group, int tag) {
        MpiError.checkNotInterrupted("createGroup");
        Job job = parent.job();
        int[] peers = group.stream().mapToInt(job::peerOf).toArray();
        SubgroupChannel.Topic topic = SubgroupChannel.Topic.ofCreateGroup(parent.communicator(), tag);
        long context = RuntimeAccess.RUNTIME.reserveContext(job.mpi());
        try {
            long[] contexts = group.getFirst().equals(job.self())
                    ? lead(job.mailbox(), topic, peers, context)
                    : follow(job.mailbox(), topic, peers, context);
            if (contexts.length == 0) {
                throw new MpiError(
                        ERR_GROUP,
                        "the ranks of createGroup with tag " + tag + " gave different groups; give all the same group,"
                                + " and give calls that run at the same time different tags");
            }
            return RuntimeAccess.RUNTIME.assemble(job.mpi(), peers, contexts);
        } catch (RuntimeException e) {
            RuntimeAccess.RUNTIME.giveUpContext(job.mpi(), context);
            throw e;
        }
    }

    /** Returns the contexts of all members, or none if they disagree on the group. So does {@link #follow}. */
    private static long[] lead(SubgroupChannel mailbox, SubgroupChannel.Topic topic, int[] peers, long context) {
        long[] contexts = new long[peers.length];
        contexts[0] = context;
        boolean agreed = true;
        for (int member = 1; member < peers.length; member++) {
            long[] offer = decode(mailbox.receive(peers[member], topic));
            contexts[member] = offer[0];
            agreed &= offer[1] == Arrays.hashCode(peers);
        }
        long[] answer = agreed ? contexts : new long[0];
        byte[] encoded = encode(answer);
        for (int member = 1; member < peers.length; member++) {
            mailbox.send(peers[member], topic, encoded);
        }
        return answer;
    }

    private static long[] follow(SubgroupChannel mailbox, SubgroupChannel.Topic topic, int[] peers, long context) {
        mailbox.send(peers[0], topic, encode(context, Arrays.hashCode(peers)));
        return decode(mailbox.receive(peers[0], topic));
    }

    private static byte[] encode(long... numbers) {
        ByteBuffer bytes = ByteBuffer.allocate(numbers.length * Long.BYTES);
        bytes.asLongBuffer().put(numbers);
        return bytes.array();
    }

    private static long[] decode(byte[] bytes) {
        long[] numbers = new long[bytes.length / Long.BYTES];
        ByteBuffer.wrap(bytes).asLongBuffer().get(numbers);
        return numbers;
    }
}
