package io.jmpi.it.random;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import io.jmpi.it.random.Step.Blocks;
import io.jmpi.it.random.Step.Collective;
import io.jmpi.it.random.Step.Mode;
import io.jmpi.it.random.Step.Send;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The four forms that {@code io.jmpi} has of one send or collective. */
record JmpiForms(
        Runnable blocking,
        Consumer<Duration> timed,
        Supplier<Request> nonblocking,
        Supplier<PersistentRequest> persistent) {
    static JmpiForms of(Communicator comm, Send send, Storage storage) {
        MpiBuffer out = JmpiTypes.view(storage);
        int to = send.to();
        int tag = send.tag();
        return send.mode() == Mode.SYNCHRONOUS
                ? new JmpiForms(
                        () -> comm.ssend(out, to, tag),
                        limit -> comm.ssend(out, to, tag, limit),
                        () -> comm.issend(out, to, tag),
                        () -> comm.ssendInit(out, to, tag))
                : new JmpiForms(
                        () -> comm.send(out, to, tag),
                        limit -> comm.send(out, to, tag, limit),
                        () -> comm.isend(out, to, tag),
                        () -> comm.sendInit(out, to, tag));
    }

    static JmpiForms of(Communicator comm, Collective call, Storage input, Storage output, boolean throwing) {
        Blocks inBlocks = call.in().get(comm.rank());
        Blocks outBlocks = call.out().get(comm.rank());
        MpiBuffer in = JmpiTypes.joined(input, inBlocks);
        MpiBuffer out = JmpiTypes.joined(output, outBlocks);
        Op op = JmpiTypes.of(call.operator(), input.spec, throwing);
        return call.varying()
                ? varying(comm, call, in, out, op, JmpiTypes.views(input, inBlocks), JmpiTypes.views(output, outBlocks))
                : even(comm, call, in, out, op);
    }

    private static JmpiForms even(Communicator comm, Collective call, MpiBuffer in, MpiBuffer out, Op op) {
        int root = call.root();
        return switch (call.pattern()) {
            case BARRIER ->
                new JmpiForms(
                        () -> comm.barrier(),
                        limit -> comm.barrier(limit),
                        () -> comm.ibarrier(),
                        () -> comm.barrierInit());
            case BROADCAST ->
                new JmpiForms(
                        () -> comm.broadcast(out, root),
                        limit -> comm.broadcast(out, root, limit),
                        () -> comm.ibroadcast(out, root),
                        () -> comm.broadcastInit(out, root));
            case GATHER ->
                new JmpiForms(
                        () -> comm.gather(in, out, root),
                        limit -> comm.gather(in, out, root, limit),
                        () -> comm.igather(in, out, root),
                        () -> comm.gatherInit(in, out, root));
            case SCATTER ->
                new JmpiForms(
                        () -> comm.scatter(in, out, root),
                        limit -> comm.scatter(in, out, root, limit),
                        () -> comm.iscatter(in, out, root),
                        () -> comm.scatterInit(in, out, root));
            case ALL_GATHER ->
                new JmpiForms(
                        () -> comm.allGather(in, out),
                        limit -> comm.allGather(in, out, limit),
                        () -> comm.iallGather(in, out),
                        () -> comm.allGatherInit(in, out));
            case ALL_TO_ALL ->
                new JmpiForms(
                        () -> comm.allToAll(in, out),
                        limit -> comm.allToAll(in, out, limit),
                        () -> comm.iallToAll(in, out),
                        () -> comm.allToAllInit(in, out));
            case REDUCE ->
                new JmpiForms(
                        () -> comm.reduce(in, out, op, root),
                        limit -> comm.reduce(in, out, op, root, limit),
                        () -> comm.ireduce(in, out, op, root),
                        () -> comm.reduceInit(in, out, op, root));
            case ALL_REDUCE ->
                new JmpiForms(
                        () -> comm.allReduce(in, out, op),
                        limit -> comm.allReduce(in, out, op, limit),
                        () -> comm.iallReduce(in, out, op),
                        () -> comm.allReduceInit(in, out, op));
            case REDUCE_SCATTER ->
                new JmpiForms(
                        () -> comm.reduceScatter(in, out, op),
                        limit -> comm.reduceScatter(in, out, op, limit),
                        () -> comm.ireduceScatter(in, out, op),
                        () -> comm.reduceScatterInit(in, out, op));
            case SCAN ->
                new JmpiForms(
                        () -> comm.scan(in, out, op),
                        limit -> comm.scan(in, out, op, limit),
                        () -> comm.iscan(in, out, op),
                        () -> comm.scanInit(in, out, op));
            case EXCLUSIVE_SCAN ->
                new JmpiForms(
                        () -> comm.exclusiveScan(in, out, op),
                        limit -> comm.exclusiveScan(in, out, op, limit),
                        () -> comm.iexclusiveScan(in, out, op),
                        () -> comm.exclusiveScanInit(in, out, op));
        };
    }

    private static JmpiForms varying(
            Communicator comm,
            Collective call,
            MpiBuffer in,
            MpiBuffer out,
            Op op,
            List<MpiBuffer> ins,
            List<MpiBuffer> outs) {
        int root = call.root();
        long[] counts = ins.stream().mapToLong(MpiBuffer::count).toArray();
        return switch (call.pattern()) {
            case GATHER ->
                new JmpiForms(
                        () -> comm.gatherv(in, outs, root),
                        limit -> comm.gatherv(in, outs, root, limit),
                        () -> comm.igatherv(in, outs, root),
                        () -> comm.gathervInit(in, outs, root));
            case SCATTER ->
                new JmpiForms(
                        () -> comm.scatterv(ins, out, root),
                        limit -> comm.scatterv(ins, out, root, limit),
                        () -> comm.iscatterv(ins, out, root),
                        () -> comm.scattervInit(ins, out, root));
            case ALL_GATHER ->
                new JmpiForms(
                        () -> comm.allGatherv(in, outs),
                        limit -> comm.allGatherv(in, outs, limit),
                        () -> comm.iallGatherv(in, outs),
                        () -> comm.allGathervInit(in, outs));
            case ALL_TO_ALL ->
                new JmpiForms(
                        () -> comm.allToAllv(ins, outs),
                        limit -> comm.allToAllv(ins, outs, limit),
                        () -> comm.iallToAllv(ins, outs),
                        () -> comm.allToAllvInit(ins, outs));
            case REDUCE_SCATTER ->
                new JmpiForms(
                        () -> comm.reduceScatter(in, out, counts, op),
                        limit -> comm.reduceScatter(in, out, counts, op, limit),
                        () -> comm.ireduceScatter(in, out, counts, op),
                        () -> comm.reduceScatterInit(in, out, counts, op));
            default -> throw new IllegalArgumentException(call.pattern() + " has no v form");
        };
    }
}
