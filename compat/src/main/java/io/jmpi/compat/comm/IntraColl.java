package io.jmpi.compat.comm;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.data.BlockedBuffer;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.Operands;
import io.jmpi.compat.data.TypedBuffer;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The collectives of an intracommunicator, which are the runtime's. */
record IntraColl(Communicator ranks, CountExchange counted, Mode mode) implements CollOps {
    @Override
    public CollOps inPlace(String call) {
        return this;
    }

    @Override
    public Pending barrier() {
        return mode.pick(ranks::barrier, ranks::ibarrier);
    }

    @Override
    public Pending broadcast(TypedBuffer data, int root) {
        CommHandle.checkRoot(root, ranks.size());
        MpiBuffer bytes = data.bytes();
        return mode.pick(() -> counted.broadcast(bytes, root), () -> ranks.ibroadcast(bytes, root));
    }

    @Override
    public Pending gather(@Nullable TypedBuffer in, BlockedBuffer out, int root) {
        boolean atRoot = isRoot(root);
        if (out instanceof TypedBuffer even) {
            MpiBuffer all = atRoot ? even.bytes(ranks.size()) : null;
            MpiBuffer own = in == null
                    ? even.get(atRoot ? root : 0)
                    : BufferViewCache.apartFrom(
                            in.alongside(atRoot ? even : null).bytes(), all);
            return mode.pick(() -> ranks.gather(own, all, root), () -> ranks.igather(own, all, root));
        }
        List<MpiBuffer> all = atRoot ? out.first(ranks.size()) : null;
        MpiBuffer own = in == null ? out.get(ranks.rank()) : BufferViewCache.apartFromAll(in.bytes(), all);
        return mode.pick(() -> counted.gather(own, all, root), () -> ranks.igatherv(own, all, root));
    }

    @Override
    public Pending scatter(BlockedBuffer in, @Nullable TypedBuffer out, int root) {
        boolean atRoot = isRoot(root);
        if (in instanceof TypedBuffer even) {
            MpiBuffer own = out == null
                    ? even.get(atRoot ? root : 0)
                    : out.alongside(atRoot ? even : null).bytes();
            MpiBuffer all =
                    atRoot ? BufferViewCache.apartFrom(even.bytes(ranks.size()), out == null ? null : own) : null;
            return mode.pick(() -> ranks.scatter(all, own, root), () -> ranks.iscatter(all, own, root));
        }
        MpiBuffer own = out == null ? in.get(ranks.rank()) : out.bytes();
        List<MpiBuffer> all = atRoot
                ? in.first(ranks.size()).stream()
                        .map(block -> BufferViewCache.apartFrom(block, out == null ? null : own))
                        .toList()
                : null;
        return mode.pick(() -> counted.scatter(all, own, root), () -> ranks.iscatterv(all, own, root));
    }

    @Override
    public Pending allGather(@Nullable TypedBuffer in, BlockedBuffer out) {
        if (out instanceof TypedBuffer even) {
            MpiBuffer all = even.alongside(in).bytes(ranks.size());
            MpiBuffer own = in == null
                    ? even.get(ranks.rank())
                    : BufferViewCache.apartFrom(in.alongside(even).bytes(), all);
            return mode.pick(() -> ranks.allGather(own, all), () -> ranks.iallGather(own, all));
        }
        List<MpiBuffer> all = out.first(ranks.size());
        MpiBuffer own = in == null ? all.get(ranks.rank()) : BufferViewCache.apartFromAll(in.bytes(), all);
        return mode.pick(() -> ranks.allGatherv(own, all), () -> ranks.iallGatherv(own, all));
    }

    @Override
    public Pending allToAll(BlockedBuffer in, BlockedBuffer out) {
        if (in instanceof TypedBuffer evenIn && out instanceof TypedBuffer evenOut) {
            MpiBuffer incoming = evenOut.alongside(evenIn).bytes(ranks.size());
            MpiBuffer outgoing =
                    BufferViewCache.apartFrom(evenIn.alongside(evenOut).bytes(ranks.size()), incoming);
            return mode.pick(() -> ranks.allToAll(outgoing, incoming), () -> ranks.iallToAll(outgoing, incoming));
        }
        List<MpiBuffer> outgoing = in.first(ranks.size());
        List<MpiBuffer> incoming = out.first(ranks.size());
        return mode.pick(() -> ranks.allToAllv(outgoing, incoming), () -> ranks.iallToAllv(outgoing, incoming));
    }

    @Override
    public Pending reduce(Operands operands, int count, int root) {
        MpiBuffer in = operands.input(MpiError.checkCount(count));
        MpiBuffer out = isRoot(root) ? operands.output(count) : null;
        Op op = operands.op;
        return reduction(operands, () -> ranks.reduce(in, out, op, root), () -> ranks.ireduce(in, out, op, root));
    }

    @Override
    public Pending allReduce(Operands operands, int count) {
        MpiBuffer in = operands.input(MpiError.checkCount(count));
        MpiBuffer out = operands.output(count);
        Op op = operands.op;
        return reduction(operands, () -> ranks.allReduce(in, out, op), () -> ranks.iallReduce(in, out, op));
    }

    @Override
    public Pending reduceScatter(Operands operands, int[] counts) {
        long[] shares = BlockedBuffer.counts(counts, ranks.size());
        MpiBuffer in = operands.input(LongStream.of(shares).sum());
        MpiBuffer out = operands.output(shares[ranks.rank()]);
        Op op = operands.op;
        return reduction(
                operands,
                () -> ranks.reduceScatter(in, out, shares, op),
                () -> ranks.ireduceScatter(in, out, shares, op));
    }

    @Override
    public Pending reduceScatterBlock(Operands operands, int count) {
        MpiBuffer in = operands.input((long) MpiError.checkCount(count) * ranks.size());
        MpiBuffer out = operands.output(count);
        Op op = operands.op;
        return reduction(operands, () -> ranks.reduceScatter(in, out, op), () -> ranks.ireduceScatter(in, out, op));
    }

    @Override
    public Pending scan(Operands operands, int count) {
        MpiBuffer in = operands.input(MpiError.checkCount(count));
        MpiBuffer out = operands.output(count);
        Op op = operands.op;
        return reduction(operands, () -> ranks.scan(in, out, op), () -> ranks.iscan(in, out, op));
    }

    @Override
    public Pending exclusiveScan(Operands operands, int count) {
        MpiBuffer in = operands.input(MpiError.checkCount(count));
        // Rank 0 gets no result, and so needs no buffer for one.
        MpiBuffer out = ranks.rank() == 0 ? in : operands.output(count);
        Op op = operands.op;
        return reduction(operands, () -> ranks.exclusiveScan(in, out, op), () -> ranks.iexclusiveScan(in, out, op));
    }

    private Pending reduction(Operands operands, Runnable blocking, Supplier<Request> nonblocking) {
        Pending reduction = mode.pick(blocking, nonblocking);
        Runnable copyBack = operands.copyBack();
        return copyBack == null ? reduction : mode.awaitIfBlocking(reduction.then(copyBack));
    }

    private boolean isRoot(int root) {
        return CommHandle.checkRoot(root, ranks.size()) == ranks.rank();
    }
}
