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
 * The collectives of an intercommunicator. Each is a single allToAllv over both groups, with empty blocks within a
 * group, so a nonblocking one goes on without further calls. A reduction gathers its operands and reduces them locally.
 */
record InterColl(Communicator both, CommHandle.RankRange local, CommHandle.RankRange remote, Mode mode)
        implements CollOps {
    private static final BlockedBuffer NOTHING = _ -> BufferViewCache.EMPTY;

    @Override
    public CollOps inPlace(String call) {
        throw CommHandle.needsIntra(call + " in place");
    }

    @Override
    public Pending barrier() {
        return mode.pick(both::barrier, both::ibarrier);
    }

    @Override
    public Pending broadcast(TypedBuffer data, int root) {
        return checked(distribute(data.repeated(), data, root), "bcast");
    }

    @Override
    public Pending gather(@Nullable TypedBuffer in, BlockedBuffer out, int root) {
        Pending exchange = root == Constants.ROOT
                ? exchange(NOTHING, out)
                : exchange(onlyFor(root, () -> given(in).bytes()), NOTHING);
        return checked(exchange, "gather");
    }

    @Override
    public Pending scatter(BlockedBuffer in, @Nullable TypedBuffer out, int root) {
        return checked(distribute(in, out, root), "scatter");
    }

    @Override
    public Pending allGather(@Nullable TypedBuffer in, BlockedBuffer out) {
        return checked(exchange(given(in).repeated(), out), "allGather");
    }

    @Override
    public Pending allToAll(BlockedBuffer in, BlockedBuffer out) {
        return checked(exchange(in, out), "allToAll");
    }

    @Override
    public Pending reduce(Operands operands, int count, int root) {
        Pending exchange = root == Constants.ROOT
                ? collect(NOTHING, operands, MpiError.checkCount(count), 0, count)
                : exchange(onlyFor(root, () -> operands.input(MpiError.checkCount(count))), NOTHING);
        return root == Communicator.PROC_NULL
                ? mode.awaitIfBlocking(CallCheck.abstain(both).and(exchange))
                : checked(exchange, "reduce " + operands);
    }

    @Override
    public Pending allReduce(Operands operands, int count) {
        Pending exchange = collect(_ -> operands.input(count), operands, MpiError.checkCount(count), 0, count);
        return checked(exchange, "allReduce " + operands);
    }

    @Override
    public Pending reduceScatter(Operands operands, int[] counts) {
        long[] shares = BlockedBuffer.counts(counts, local.size());
        int rank = both.rank() - local.first();
        long total = LongStream.of(shares).sum();
        long first = Arrays.stream(shares, 0, rank).sum();
        Pending exchange = collect(_ -> operands.input(total), operands, total, first, shares[rank]);
        return checked(exchange, "reduceScatter " + operands);
    }

    @Override
    public Pending reduceScatterBlock(Operands operands, int count) {
        int[] counts = new int[local.size()];
        Arrays.fill(counts, count);
        return reduceScatter(operands, counts);
    }

    @Override
    public Pending scan(Operands operands, int count) {
        throw ERR_COMM.error("an intercommunicator has no scan; merge it first");
    }

    @Override
    public Pending exclusiveScan(Operands operands, int count) {
        return scan(operands, count);
    }

    /**
     * Receives {@code total} elements from each remote rank, and reduces {@code count} of them from {@code first} on.
     */
    private Pending collect(BlockedBuffer outgoing, Operands operands, long total, long first, long count) {
        long width = operands.type.byteSize();
        MpiBuffer result = operands.output(count);
        Arena arena = Arena.ofAuto();
        List<MemorySegment> vectors = Stream.generate(() -> Operands.allocate(total * width, arena))
                .limit(remote.size())
                .toList();
        List<MemorySegment> shares = vectors.stream()
                .map(vector -> vector.asSlice(first * width, count * width))
                .toList();
        return exchange(outgoing, rank -> MpiBuffer.of(vectors.get(rank), Datatype.BYTE))
                .then(() -> operands.fold(shares, result));
    }

    private Pending distribute(BlockedBuffer in, @Nullable TypedBuffer out, int root) {
        return root == Constants.ROOT
                ? exchange(in, NOTHING)
                : exchange(NOTHING, onlyFor(root, () -> given(out).bytes()));
    }

    private Pending exchange(BlockedBuffer in, BlockedBuffer out) {
        List<MpiBuffer> outgoing = spread(in);
        List<MpiBuffer> incoming = spread(out);
        return mode.pick(() -> both.allToAllv(outgoing, incoming), () -> both.iallToAllv(outgoing, incoming));
    }

    /** The runtime compares only the lengths of an exchange, so the ranks also compare what it stands for. */
    private Pending checked(Pending exchange, String call) {
        return mode.awaitIfBlocking(CallCheck.start(both, call).and(exchange));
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

    private static TypedBuffer given(@Nullable TypedBuffer buffer) {
        if (buffer == null) {
            throw ERR_ARG.error(
                    "an intercommunicator's collectives cannot work in place; call the form with two buffers");
        }
        return buffer;
    }
}
