package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static io.jmpi.compat.base.ErrorClass.ERR_COMM;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.Constants;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.Operands;
import io.jmpi.compat.data.TypedBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of an intercommunicator. Each is one allToAllv over both groups, whose blocks within a group are
 * empty. So one that is nonblocking needs no call to go on. A reduction gathers its operands and folds them locally.
 */
record InterColl(Communicator both, CommHandle.Ranks local, CommHandle.Ranks remote) implements CollOps {
    private static final BlockedBuffer NOTHING = _ -> BufferViewCache.EMPTY;

    @Override
    public Pending barrier(Mode mode) {
        return mode.pick(both::barrier, both::ibarrier);
    }

    @Override
    public Pending broadcast(TypedBuffer data, int root, Mode mode) {
        return checked(distribute(data.repeated(), data, root, mode), "bcast", mode);
    }

    @Override
    public Pending gather(@Nullable TypedBuffer in, BlockedBuffer out, int root, Mode mode) {
        Pending exchange = root == Constants.ROOT
                ? exchange(NOTHING, out, mode)
                : exchange(onlyFor(root, () -> given(in).bytes()), NOTHING, mode);
        return checked(exchange, "gather", mode);
    }

    @Override
    public Pending scatter(BlockedBuffer in, @Nullable TypedBuffer out, int root, Mode mode) {
        return checked(distribute(in, out, root, mode), "scatter", mode);
    }

    @Override
    public Pending allGather(@Nullable TypedBuffer in, BlockedBuffer out, Mode mode) {
        return checked(exchange(given(in).repeated(), out, mode), "allGather", mode);
    }

    @Override
    public Pending allToAll(BlockedBuffer in, BlockedBuffer out, Mode mode) {
        return checked(exchange(in, out, mode), "allToAll", mode);
    }

    @Override
    public Pending reduce(Operands operands, int count, int root, Mode mode) {
        Pending exchange = root == Constants.ROOT
                ? collect(NOTHING, operands, MpiError.checkCount(count), 0, count, mode)
                : exchange(onlyFor(root, () -> operands.input(MpiError.checkCount(count))), NOTHING, mode);
        return root == Communicator.PROC_NULL
                ? mode.settle(CallCheck.abstain(both).and(exchange))
                : checked(exchange, "reduce " + operands, mode);
    }

    @Override
    public Pending allReduce(Operands operands, int count, Mode mode) {
        Pending exchange = collect(_ -> operands.input(count), operands, MpiError.checkCount(count), 0, count, mode);
        return checked(exchange, "allReduce " + operands, mode);
    }

    @Override
    public Pending reduceScatter(Operands operands, int[] counts, Mode mode) {
        long[] shares = IntStream.range(0, local.size())
                .mapToLong(rank -> BlockedBuffer.countAt(counts, rank))
                .toArray();
        int rank = both.rank() - local.first();
        long total = LongStream.of(shares).sum();
        long first = Arrays.stream(shares, 0, rank).sum();
        Pending exchange = collect(_ -> operands.input(total), operands, total, first, shares[rank], mode);
        return checked(exchange, "reduceScatter " + operands, mode);
    }

    @Override
    public Pending reduceScatterBlock(Operands operands, int count, Mode mode) {
        int[] counts = new int[local.size()];
        Arrays.fill(counts, count);
        return reduceScatter(operands, counts, mode);
    }

    @Override
    public Pending scan(Operands operands, int count, Mode mode) {
        throw new MpiError(ERR_COMM, "an intercommunicator has no scan; merge it first");
    }

    @Override
    public Pending exclusiveScan(Operands operands, int count, Mode mode) {
        return scan(operands, count, mode);
    }

    /**
     * Receives {@code total} elements from each remote rank, and reduces {@code count} of them from {@code first} on.
     */
    private Pending collect(BlockedBuffer outgoing, Operands operands, long total, long first, long count, Mode mode) {
        long width = operands.type().byteSize();
        MpiBuffer result = operands.output(count);
        Arena arena = Arena.ofAuto();
        List<MemorySegment> vectors = Stream.generate(() -> Operands.allocate(total * width, arena))
                .limit(remote.size())
                .toList();
        List<MemorySegment> shares = vectors.stream()
                .map(vector -> vector.asSlice(first * width, count * width))
                .toList();
        return exchange(outgoing, rank -> MpiBuffer.of(vectors.get(rank), Datatype.BYTE), mode)
                .then(() -> operands.fold(shares, result));
    }

    private Pending distribute(BlockedBuffer in, @Nullable TypedBuffer out, int root, Mode mode) {
        return root == Constants.ROOT
                ? exchange(in, NOTHING, mode)
                : exchange(NOTHING, onlyFor(root, () -> given(out).bytes()), mode);
    }

    private Pending exchange(BlockedBuffer in, BlockedBuffer out, Mode mode) {
        List<MpiBuffer> outgoing = spread(in);
        List<MpiBuffer> incoming = spread(out);
        return mode.pick(() -> both.allToAllv(outgoing, incoming), () -> both.iallToAllv(outgoing, incoming));
    }

    /** The runtime compares only the lengths of an exchange, so the ranks also compare what it stands for. */
    private Pending checked(Pending exchange, String call, Mode mode) {
        return mode.settle(CallCheck.start(both, call).and(exchange));
    }

    private BlockedBuffer onlyFor(int root, Supplier<MpiBuffer> block) {
        if (root != Communicator.PROC_NULL) {
            CommHandle.checkRoot(root, remote.size());
        }
        return rank -> rank == root ? block.get() : BufferViewCache.EMPTY;
    }

    private List<MpiBuffer> spread(BlockedBuffer byRemoteRank) {
        return IntStream.range(0, both.size())
                .mapToObj(
                        rank -> remote.contains(rank) ? byRemoteRank.get(rank - remote.first()) : BufferViewCache.EMPTY)
                .toList();
    }

    private static TypedBuffer given(@Nullable TypedBuffer region) {
        if (region == null) {
            throw new MpiError(
                    ERR_ARG, "an intercommunicator's collectives cannot work in place; call the form with two buffers");
        }
        return region;
    }
}
