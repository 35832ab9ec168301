package io.jmpi.compat.comm;

import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.Operands;
import io.jmpi.compat.data.TypedBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of a communicator. A null {@link TypedBuffer} means in place. {@link BlockedBuffer} that are a region
 * are of one length, and any others make the call a v form.
 */
public sealed interface CollOps permits IntraColl, InterColl {
    Pending broadcast(TypedBuffer data, int root, Mode mode);

    Pending gather(@Nullable TypedBuffer in, BlockedBuffer out, int root, Mode mode);

    Pending scatter(BlockedBuffer in, @Nullable TypedBuffer out, int root, Mode mode);

    Pending allGather(@Nullable TypedBuffer in, BlockedBuffer out, Mode mode);

    Pending allToAll(BlockedBuffer in, BlockedBuffer out, Mode mode);

    Pending barrier(Mode mode);

    Pending reduce(Operands operands, int count, int root, Mode mode);

    Pending allReduce(Operands operands, int count, Mode mode);

    Pending reduceScatter(Operands operands, int[] counts, Mode mode);

    Pending reduceScatterBlock(Operands operands, int count, Mode mode);

    Pending scan(Operands operands, int count, Mode mode);

    Pending exclusiveScan(Operands operands, int count, Mode mode);
}
