package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_GROUP;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.comm.ContextIdAllocator;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Makes a communicator where the runtime has no call for it: without blocking, or without the ranks that are left out.
 */
public final class CommCreate {

    private CommCreate() {}

    /** Starts to make that many duplicates. The thread that finds them complete gives them to {@code result}. */
    static Pending startDups(Job job, Communicator parent, int count, Consumer<List<Communicator>> result) {
        ContextIdAllocator ids = RuntimeAccess.contextsOf(job.mpi);
        long[] own = LongStream.generate(ids::reserve).limit(count).toArray();
        long[] all = new long[count * parent.size()];
        Runnable giveUp = () -> LongStream.of(own).forEach(ids::giveUp);
        Runnable finish = () -> {
            List<Communicator> duplicates = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                long[] contexts = IntStream.iterate(i, at -> at < all.length, at -> at + count)
                        .mapToLong(at -> all[at])
                        .toArray();
                duplicates.add(RuntimeAccess.assemble(job.mpi, RuntimeAccess.peersOf(parent), contexts));
            }
            result.accept(duplicates);
        };
        try {
            return new Pending(List.of(parent.iallGather(MpiBuffer.of(own), MpiBuffer.of(all))), finish, giveUp);
        } catch (RuntimeException e) {
            giveUp.run();
            throw e;
        }
    }

    /** Makes a communicator of a group that has the caller in it. The contexts go through its first member. */
    public static Communicator among(CommHandle parent, List<ProcessId> group, int tag) {
        MpiError.checkNotInterrupted("createGroup");
        Job job = parent.job;
        int[] peers = group.stream().mapToInt(job::peerOf).toArray();
        SubgroupChannel.Topic topic = SubgroupChannel.Topic.ofCreateGroup(parent.communicator, tag);
        long context = RuntimeAccess.contextsOf(job.mpi).reserve();
        try {
            long[] contexts = group.getFirst().equals(job.self())
                    ? lead(job.subgroupChannel, topic, peers, context)
                    : follow(job.subgroupChannel, topic, peers, context);
            if (contexts.length == 0) {
                throw ERR_GROUP.error(
                        "the ranks of createGroup with tag " + tag + " gave different groups; give all the same group,"
                                + " and give calls that run at the same time different tags");
            }
            return RuntimeAccess.assemble(job.mpi, peers, contexts);
        } catch (RuntimeException e) {
            RuntimeAccess.contextsOf(job.mpi).giveUp(context);
            throw e;
        }
    }

    /** Returns the contexts of all members, or none if they disagree on the group. So does {@link #follow}. */
    private static long[] lead(SubgroupChannel channel, SubgroupChannel.Topic topic, int[] peers, long context) {
        long[] contexts = new long[peers.length];
        contexts[0] = context;
        boolean agreed = true;
        for (int member = 1; member < peers.length; member++) {
            FieldReader request = new FieldReader(channel.receive(peers[member], topic));
            contexts[member] = request.getLong();
            agreed &= request.getInt() == Arrays.hashCode(peers);
        }
        long[] answer = agreed ? contexts : new long[0];
        FieldWriter encoded = new FieldWriter().putInt(answer.length);
        LongStream.of(answer).forEach(encoded::putLong);
        for (int member = 1; member < peers.length; member++) {
            channel.send(peers[member], topic, encoded.toByteArray());
        }
        return answer;
    }

    private static long[] follow(SubgroupChannel channel, SubgroupChannel.Topic topic, int[] peers, long context) {
        FieldWriter request = new FieldWriter().putLong(context).putInt(Arrays.hashCode(peers));
        channel.send(peers[0], topic, request.toByteArray());
        FieldReader answer = new FieldReader(channel.receive(peers[0], topic));
        return LongStream.generate(answer::getLong).limit(answer.getInt()).toArray();
    }
}
