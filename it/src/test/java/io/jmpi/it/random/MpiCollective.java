package io.jmpi.it.random;

import io.jmpi.it.random.Step.Blocks;
import io.jmpi.it.random.Step.Collective;
import java.util.List;
import java.util.function.Supplier;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.Op;
import mpi.Request;

/** One rank's arguments for a collective of the package {@code mpi}, and the call that takes them. */
final class MpiCollective {
    private final Intracomm comm;
    private final Collective call;
    private final boolean inPlace;
    private final Object in;
    private final Object out;
    private final Datatype inType;
    private final Datatype outType;
    private final int[] inCounts;
    private final int[] outCounts;
    private final int[] inOffsets;
    private final int[] outOffsets;
    private final int inCount;
    private final int outCount;
    private final Op op;
    private final int root;

    record Forms(Runnable blocking, Supplier<Request> nonblocking) {}

    MpiCollective(Intracomm comm, Collective call, Storage input, Storage output, boolean throwing) {
        Blocks inBlocks = call.in().get(comm.getRank());
        Blocks outBlocks = call.out().get(comm.getRank());
        this.comm = comm;
        this.call = call;
        inPlace = input == output;
        in = input.argument();
        out = output.argument();
        inType = MpiTypes.of(input);
        outType = MpiTypes.of(output);
        inCounts = scaled(input, inBlocks.counts());
        outCounts = scaled(output, outBlocks.counts());
        inOffsets = scaled(input, inBlocks.offsets());
        outOffsets = scaled(output, outBlocks.offsets());
        inCount = inCounts[0];
        outCount = outCounts[0];
        op = MpiTypes.of(call.operator(), input.spec, throwing);
        root = call.root();
    }

    Forms forms() {
        return inPlace ? withOneBuffer() : withTwoBuffers();
    }

    private Forms withTwoBuffers() {
        return switch (call.pattern()) {
            case BARRIER -> new Forms(() -> comm.barrier(), () -> comm.iBarrier());
            case BROADCAST ->
                new Forms(
                        () -> comm.bcast(out, outCount, outType, root),
                        () -> comm.iBcast(out, outCount, outType, root));
            case GATHER ->
                call.varying()
                        ? new Forms(
                                () -> comm.gatherv(in, inCount, inType, out, outCounts, outOffsets, outType, root),
                                () -> comm.iGatherv(in, inCount, inType, out, outCounts, outOffsets, outType, root))
                        : new Forms(
                                () -> comm.gather(in, inCount, inType, out, outCount, outType, root),
                                () -> comm.iGather(in, inCount, inType, out, outCount, outType, root));
            case SCATTER ->
                call.varying()
                        ? new Forms(
                                () -> comm.scatterv(in, inCounts, inOffsets, inType, out, outCount, outType, root),
                                () -> comm.iScatterv(in, inCounts, inOffsets, inType, out, outCount, outType, root))
                        : new Forms(
                                () -> comm.scatter(in, inCount, inType, out, outCount, outType, root),
                                () -> comm.iScatter(in, inCount, inType, out, outCount, outType, root));
            case ALL_GATHER ->
                call.varying()
                        ? new Forms(
                                () -> comm.allGatherv(in, inCount, inType, out, outCounts, outOffsets, outType),
                                () -> comm.iAllGatherv(in, inCount, inType, out, outCounts, outOffsets, outType))
                        : new Forms(
                                () -> comm.allGather(in, inCount, inType, out, outCount, outType),
                                () -> comm.iAllGather(in, inCount, inType, out, outCount, outType));
            case ALL_TO_ALL ->
                call.varying()
                        ? new Forms(
                                () -> comm.allToAllv(
                                        in, inCounts, inOffsets, inType, out, outCounts, outOffsets, outType),
                                () -> comm.iAllToAllv(
                                        in, inCounts, inOffsets, inType, out, outCounts, outOffsets, outType))
                        : new Forms(
                                () -> comm.allToAll(in, inCount, inType, out, outCount, outType),
                                () -> comm.iAllToAll(in, inCount, inType, out, outCount, outType));
            case REDUCE ->
                new Forms(
                        () -> comm.reduce(in, out, inCount, inType, op, root),
                        () -> comm.iReduce(in, out, inCount, inType, op, root));
            case ALL_REDUCE ->
                new Forms(
                        () -> comm.allReduce(in, out, inCount, inType, op),
                        () -> comm.iAllReduce(in, out, inCount, inType, op));
            case REDUCE_SCATTER ->
                call.varying()
                        ? new Forms(
                                () -> comm.reduceScatter(in, out, inCounts, inType, op),
                                () -> comm.iReduceScatter(in, out, inCounts, inType, op))
                        : new Forms(
                                () -> comm.reduceScatterBlock(in, out, inCount, inType, op),
                                () -> comm.iReduceScatterBlock(in, out, inCount, inType, op));
            case SCAN ->
                new Forms(
                        () -> comm.scan(in, out, inCount, inType, op), () -> comm.iScan(in, out, inCount, inType, op));
            case EXCLUSIVE_SCAN ->
                new Forms(
                        () -> comm.exScan(in, out, inCount, inType, op),
                        () -> comm.iExScan(in, out, inCount, inType, op));
        };
    }

    private Forms withOneBuffer() {
        return switch (call.pattern()) {
            case BARRIER, BROADCAST, ALL_TO_ALL -> withTwoBuffers();
            case GATHER ->
                call.varying()
                        ? new Forms(
                                () -> comm.gatherv(out, outCounts, outOffsets, outType, root),
                                () -> comm.iGatherv(out, outCounts, outOffsets, outType, root))
                        : new Forms(
                                () -> comm.gather(out, outCount, outType, root),
                                () -> comm.iGather(out, outCount, outType, root));
            case SCATTER ->
                call.varying()
                        ? new Forms(
                                () -> comm.scatterv(in, inCounts, inOffsets, inType, root),
                                () -> comm.iScatterv(in, inCounts, inOffsets, inType, root))
                        : new Forms(
                                () -> comm.scatter(in, inCount, inType, root),
                                () -> comm.iScatter(in, inCount, inType, root));
            case ALL_GATHER ->
                call.varying()
                        ? new Forms(
                                () -> comm.allGatherv(out, outCounts, outOffsets, outType),
                                () -> comm.iAllGatherv(out, outCounts, outOffsets, outType))
                        : new Forms(
                                () -> comm.allGather(out, outCount, outType),
                                () -> comm.iAllGather(out, outCount, outType));
            case REDUCE ->
                new Forms(
                        () -> comm.reduce(out, inCount, inType, op, root),
                        () -> comm.iReduce(out, inCount, inType, op, root));
            case ALL_REDUCE ->
                new Forms(
                        () -> comm.allReduce(out, inCount, inType, op),
                        () -> comm.iAllReduce(out, inCount, inType, op));
            case REDUCE_SCATTER ->
                call.varying()
                        ? new Forms(
                                () -> comm.reduceScatter(out, inCounts, inType, op),
                                () -> comm.iReduceScatter(out, inCounts, inType, op))
                        : new Forms(
                                () -> comm.reduceScatterBlock(out, inCount, inType, op),
                                () -> comm.iReduceScatterBlock(out, inCount, inType, op));
            case SCAN ->
                new Forms(() -> comm.scan(out, inCount, inType, op), () -> comm.iScan(out, inCount, inType, op));
            case EXCLUSIVE_SCAN ->
                new Forms(() -> comm.exScan(out, inCount, inType, op), () -> comm.iExScan(out, inCount, inType, op));
        };
    }

    private static int[] scaled(Storage storage, List<Integer> elements) {
        return elements.stream().mapToInt(storage.spec.layout()::scale).toArray();
    }
}
