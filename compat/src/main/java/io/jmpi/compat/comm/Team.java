package io.jmpi.compat.comm;

import io.jmpi.compat.data.Blocks;
import io.jmpi.compat.data.Operands;
import io.jmpi.compat.data.Region;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of a communicator. A null {@link Region} means in place. {@link Blocks} that are a region are of one
 * length, and any others make the call a v form.
 */
public sealed interface Team permits OneGroup, TwoGroups {
    Pending broadcast(Region data, int root, Mode mode);

    Pending gather(@Nullable Region in, Blocks out, int root, Mode mode);

    Pending scatter(Blocks in, @Nullable Region out, int root, Mode mode);

    Pending allGather(@Nullable Region in, Blocks out, Mode mode);

    Pending allToAll(Blocks in, Blocks out, Mode mode);

    Pending barrier(Mode mode);

    Pending reduce(Operands operands, int count, int root, Mode mode);

    Pending allReduce(Operands operands, int count, Mode mode);

    Pending reduceScatter(Operands operands, int[] counts, Mode mode);

    Pending reduceScatterBlock(Operands operands, int count, Mode mode);

    Pending scan(Operands operands, int count, Mode mode);

    Pending exclusiveScan(Operands operands, int count, Mode mode);
}
