package io.jmpi.compat.comm;

import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.Operands;
import io.jmpi.compat.data.TypedBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of a communicator, in one {@link Mode}. A null {@link TypedBuffer} means that the call is in place. A
 * {@link BlockedBuffer} that is a {@code TypedBuffer} has blocks of one length, and any other makes the call a v form.
 */
public sealed interface CollOps permits IntraColl, InterColl {
    /** Throws unless the named reduction may work in place. */
    CollOps inPlace(String call);

    Pending broadcast(TypedBuffer data, int root);

    Pending gather(@Nullable TypedBuffer in, BlockedBuffer out, int root);

    Pending scatter(BlockedBuffer in, @Nullable TypedBuffer out, int root);

    Pending allGather(@Nullable TypedBuffer in, BlockedBuffer out);

    Pending allToAll(BlockedBuffer in, BlockedBuffer out);

    Pending barrier();

    Pending reduce(Operands operands, int count, int root);

    Pending allReduce(Operands operands, int count);

    Pending reduceScatter(Operands operands, int[] counts);

    Pending reduceScatterBlock(Operands operands, int count);

    Pending scan(Operands operands, int count);

    Pending exclusiveScan(Operands operands, int count);
}
