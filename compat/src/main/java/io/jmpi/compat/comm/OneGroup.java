package io.jmpi.compat.comm;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.compat.Fault;
import io.jmpi.compat.data.Blocks;
import io.jmpi.compat.data.Operands;
import io.jmpi.compat.data.Region;
import io.jmpi.compat.data.Views;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The collectives of an intracommunicator, which are the runtime's. */
record OneGroup(Communicator ranks, Forewarning warned) implements Team {
    OneGroup(Communicator ranks) {
        this(ranks, new Forewarning(ranks));
    }

    @Override
    public Pending barrier(Mode mode) {
        return mode.pick(ranks::barrier, ranks::ibarrier);
    }

    @Override
    public Pending broadcast(Region data, int root, Mode mode) {
        Link.checkRoot(root, ranks.size());
        MpiBuffer bytes = data.bytes();
        return mode.pick(() -> warned.broadcast(bytes, root), () -> ranks.ibroadcast(bytes, root));
    }

    @Override
    public Pending gather(@Nullable Region in, Blocks out, int root, Mode mode) {
        boolean atRoot = isRoot(root);
        if (out instanceof Region even) {
            MpiBuffer all = atRoot ? even.bytes(ranks.size()) : null;
            MpiBuffer own = in == null
                    ? even.get(atRoot ? root : 0)
                    : Views.apartFrom(in.alongside(atRoot ? even : null).bytes(), all);
            return mode.pick(() -> ranks.gather(own, all, root), () -> ranks.igather(own, all, root));
        }
        List<MpiBuffer> all = atRoot ? out.first(ranks.size()) : null;
        MpiBuffer own = in == null ? out.get(ranks.rank()) : Views.apartFromAll(in.bytes(), all);
        return mode.pick(() -> warned.gather(own, all, root), () -> ranks.igatherv(own, all, root));
    }

    @Override
    public Pending scatter(Blocks in, @Nullable Region out, int root, Mode mode) {
        boolean atRoot = isRoot(root);
        if (in instanceof Region even) {
            MpiBuffer own = out == null
                    ? even.get(atRoot ? root : 0)
                    : out.alongside(atRoot ? even : null).bytes();
            MpiBuffer all = atRoot ? Views.apartFrom(even.bytes(ranks.size()), out == null ? null : own) : null;
            return mode.pick(() -> ranks.scatter(all, own, root), () -> ranks.iscatter(all, own, root));
        }
        MpiBuffer own = out == null ? in.get(ranks.rank()) : out.bytes();
        List<MpiBuffer> all = atRoot
                ? in.first(ranks.size()).stream()
                        .map(block -> Views.apartFrom(block, out == null ? null : own))
                        .toList()
                : null;
        return mode.pick(() -> warned.scatter(all, own, root), () -> ranks.iscatterv(all, own, root));
    }

    @Override
    public Pending allGather(@Nullable Region in, Blocks out, Mode mode) {
        if (out instanceof Region even) {
            MpiBuffer all = even.alongside(in).bytes(ranks.size());
            MpiBuffer own = in == null
                    ? even.get(ranks.rank())
                    : Views.apartFrom(in.alongside(even).bytes(), all);
            return mode.pick(() -> ranks.allGather(own, all), () -> ranks.iallGather(own, all));
        }
        List<MpiBuffer> all = out.first(ranks.size());
        MpiBuffer own = in == null ? all.get(ranks.rank()) : Views.apartFromAll(in.bytes(), all);
        return mode.pick(() -> ranks.allGatherv(own, all), () -> ranks.iallGatherv(own, all));
    }

    @Override
    public Pending allToAll(Blocks in, Blocks out, Mode mode) {
        if (in instanceof Region evenIn && out instanceof Region evenOut) {
            MpiBuffer incoming = evenOut.alongside(evenIn).bytes(ranks.size());
            MpiBuffer outgoing = Views.apartFrom(evenIn.alongside(evenOut).bytes(ranks.size()), incoming);
            return mode.pick(() -> ranks.allToAll(outgoing, incoming), () -> ranks.iallToAll(outgoing, incoming));
        }
        List<MpiBuffer> outgoing = in.first(ranks.size());
        List<MpiBuffer> incoming = out.first(ranks.size());
        return mode.pick(() -> ranks.allToAllv(outgoing, incoming), () -> ranks.iallToAllv(outgoing, incoming));
    }

    @Override
    public Pending reduce(Operands operands, int count, int root, Mode mode) {
        MpiBuffer in = operands.input(Fault.checkCount(count));
        MpiBuffer out = isRoot(root) ? operands.output(count) : null;
        Op op = operands.op();
        return finish(
                operands,
                mode,
                mode.pick(() -> ranks.reduce(in, out, op, root), () -> ranks.ireduce(in, out, op, root)));
    }

    @Override
    public Pending allReduce(Operands operands, int count, Mode mode) {
        MpiBuffer in = operands.input(Fault.checkCount(count));
        MpiBuffer out = operands.output(count);
        Op op = operands.op();
        return finish(
                operands, mode, mode.pick(() -> ranks.allReduce(in, out, op), () -> ranks.iallReduce(in, out, op)));
    }

    @Override
    public Pending reduceScatter(Operands operands, int[] counts, Mode mode) {
        long[] shares = IntStream.range(0, ranks.size())
                .mapToLong(rank -> Blocks.countAt(counts, rank))
                .toArray();
        MpiBuffer in = operands.input(LongStream.of(shares).sum());
        MpiBuffer out = operands.output(shares[ranks.rank()]);
        Op op = operands.op();
        return finish(
                operands,
                mode,
                mode.pick(
                        () -> ranks.reduceScatter(in, out, shares, op),
                        () -> ranks.ireduceScatter(in, out, shares, op)));
    }

    @Override
    public Pending reduceScatterBlock(Operands operands, int count, Mode mode) {
        MpiBuffer in = operands.input((long) Fault.checkCount(count) * ranks.size());
        MpiBuffer out = operands.output(count);
        Op op = operands.op();
        return finish(
                operands,
                mode,
                mode.pick(() -> ranks.reduceScatter(in, out, op), () -> ranks.ireduceScatter(in, out, op)));
    }

    @Override
    public Pending scan(Operands operands, int count, Mode mode) {
        MpiBuffer in = operands.input(Fault.checkCount(count));
        MpiBuffer out = operands.output(count);
        Op op = operands.op();
        return finish(operands, mode, mode.pick(() -> ranks.scan(in, out, op), () -> ranks.iscan(in, out, op)));
    }

    @Override
    public Pending exclusiveScan(Operands operands, int count, Mode mode) {
        MpiBuffer in = operands.input(Fault.checkCount(count));
        // Rank 0 gets no result, and so needs no buffer for one.
        MpiBuffer out = ranks.rank() == 0 ? in : operands.output(count);
        Op op = operands.op();
        return finish(
                operands,
                mode,
                mode.pick(() -> ranks.exclusiveScan(in, out, op), () -> ranks.iexclusiveScan(in, out, op)));
    }

    private static Pending finish(Operands operands, Mode mode, Pending reduction) {
        Runnable copyBack = operands.copyBack();
        return copyBack == null ? reduction : mode.settle(reduction.then(copyBack));
    }

    private boolean isRoot(int root) {
        return Link.checkRoot(root, ranks.size()) == ranks.rank();
    }
}
