package io.jmpi;

import io.jmpi.runtime.coll.CallCache;
import io.jmpi.runtime.coll.CollArgs;
import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollRequest;
import io.jmpi.runtime.coll.CollVArgs;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.sys.DontInline;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The collective calls of a {@link Communicator} on buffers. A <em>collective</em> is a call that every rank of the
 * communicator must make. {@link DataMovement} describes the collectives that copy data between ranks, and
 * {@link Reductions} describes those that combine it.
 *
 * {@snippet :
 * double[] weights = new double[1000];
 * MpiBuffer buffer = MpiBuffer.of(weights);
 * world.broadcast(buffer, 0); // every rank now has the weights of rank 0
 * world.allReduce(buffer, Op.SUM); // and now the sum over all ranks
 * }
 *
 * <h2>Forms</h2>
 *
 * <p>Each collective has four forms. The plain form blocks until this rank's part is done. A second form also takes a
 * timeout. The form whose name starts with {@code i} returns a {@link Request} at once. The form whose name ends in
 * {@code Init} returns a {@link PersistentRequest}, which can be started many times.
 *
 * <p>All ranks must start the same collectives in the same order. One rank may use a blocking form while another uses
 * the {@code i} form. A persistent request, however, matches only the requests that the other ranks prepared at the
 * same point of the program.
 *
 * <h2>Buffers</h2>
 *
 * <p>The <em>root</em> is the one rank that a collective's data comes from or goes to. All ranks must name the same
 * root. A buffer that only the root needs is ignored at the other ranks, and may be null there.
 *
 * <p>A <em>block</em> is the data that comes from one rank or goes to one rank. A buffer with a block for each rank
 * holds equal blocks back to back, in the order of the ranks. The calls whose names end in {@code v} take a list of
 * blocks instead. Those blocks may have any lengths and types, and {@link MpiBuffer#slices} cuts them out of one
 * buffer.
 *
 * <p>A collective works <em>in place</em> if its input and output share memory. To ask for that, pass the same buffer
 * twice. If one argument is a single block, pass this rank's own slice of the other argument.
 *
 * <h2>Exceptions</h2>
 *
 * <p>Every collective can throw these, besides the exceptions that {@link Communicator} lists:
 *
 * <ul>
 *   <li>{@link IllegalArgumentException} if the root is not a rank, or passes null for a buffer that it needs. The same
 *       goes for buffers whose lengths or types do not fit together, buffers that overlap without being in place, and a
 *       list that does not have one block for each rank.
 *   <li>{@link MpiException} if the ranks disagree, for example about the root or a length. The message says how. It
 *       comes from that collective, from a later one, or at the latest from {@link Mpi#close}.
 * </ul>
 *
 * <p>A collective that fails, times out or is interrupted while it runs is abandoned. jmpi does not touch its buffers
 * after it has thrown, and later collectives on the communicator throw too. If the thread was interrupted before the
 * call, the call throws without beginning, and you can make it again.
 */
public abstract sealed class Collectives extends ValueCalls implements DataMovement, Reductions permits ScalarCalls {
    private final CallCache<MpiBuffer, Op> recent = new CallCache<>();

    Collectives(Rank owner, CommContext commContext) {
        super(owner, commContext);
    }

    @Override
    public final void barrier() {
        run(Collective.BARRIER, null, null, null, 0);
    }

    @Override
    public final void barrier(Duration timeout) {
        run(call(Collective.BARRIER, null, null, null, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request ibarrier() {
        return start(call(Collective.BARRIER, null, null, null, 0));
    }

    @Override
    public final PersistentRequest barrierInit() {
        return prepare(call(Collective.BARRIER, null, null, null, 0));
    }

    @Override
    public final void broadcast(MpiBuffer buffer, int root) {
        run(Collective.BROADCAST, buffer, null, null, root);
    }

    @Override
    public final void broadcast(MpiBuffer buffer, int root, Duration timeout) {
        run(call(Collective.BROADCAST, buffer, null, null, root), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request ibroadcast(MpiBuffer buffer, int root) {
        return start(call(Collective.BROADCAST, buffer, null, null, root));
    }

    @Override
    public final PersistentRequest broadcastInit(MpiBuffer buffer, int root) {
        return prepare(call(Collective.BROADCAST, buffer, null, null, root));
    }

    @Override
    public final void reduce(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root) {
        run(Collective.REDUCE, in, out, op, root);
    }

    @Override
    public final void reduce(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root, Duration timeout) {
        run(call(Collective.REDUCE, in, out, op, root), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request ireduce(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root) {
        return start(call(Collective.REDUCE, in, out, op, root));
    }

    @Override
    public final PersistentRequest reduceInit(MpiBuffer in, @Nullable MpiBuffer out, Op op, int root) {
        return prepare(call(Collective.REDUCE, in, out, op, root));
    }

    @Override
    public final void allReduce(MpiBuffer in, MpiBuffer out, Op op) {
        run(Collective.ALL_REDUCE, in, out, op, 0);
    }

    @Override
    public final void allReduce(MpiBuffer in, MpiBuffer out, Op op, Duration timeout) {
        run(call(Collective.ALL_REDUCE, in, out, op, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iallReduce(MpiBuffer in, MpiBuffer out, Op op) {
        return start(call(Collective.ALL_REDUCE, in, out, op, 0));
    }

    @Override
    public final PersistentRequest allReduceInit(MpiBuffer in, MpiBuffer out, Op op) {
        return prepare(call(Collective.ALL_REDUCE, in, out, op, 0));
    }

    @Override
    public final void allReduce(MpiBuffer buffer, Op op) {
        run(Collective.ALL_REDUCE, buffer, buffer, op, 0);
    }

    @Override
    public final void allReduce(MpiBuffer buffer, Op op, Duration timeout) {
        run(call(Collective.ALL_REDUCE, buffer, buffer, op, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iallReduce(MpiBuffer buffer, Op op) {
        return start(call(Collective.ALL_REDUCE, buffer, buffer, op, 0));
    }

    @Override
    public final PersistentRequest allReduceInit(MpiBuffer buffer, Op op) {
        return prepare(call(Collective.ALL_REDUCE, buffer, buffer, op, 0));
    }

    @Override
    public final void reduceScatter(MpiBuffer in, MpiBuffer out, Op op) {
        run(Collective.REDUCE_SCATTER, in, out, op, 0);
    }

    @Override
    public final void reduceScatter(MpiBuffer in, MpiBuffer out, Op op, Duration timeout) {
        run(call(Collective.REDUCE_SCATTER, in, out, op, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request ireduceScatter(MpiBuffer in, MpiBuffer out, Op op) {
        return start(call(Collective.REDUCE_SCATTER, in, out, op, 0));
    }

    @Override
    public final PersistentRequest reduceScatterInit(MpiBuffer in, MpiBuffer out, Op op) {
        return prepare(call(Collective.REDUCE_SCATTER, in, out, op, 0));
    }

    @Override
    public final void reduceScatter(MpiBuffer in, MpiBuffer out, long[] counts, Op op) {
        run(reduceScatterCall(in, out, counts, op), Waiter.FOREVER);
    }

    @Override
    public final void reduceScatter(MpiBuffer in, MpiBuffer out, long[] counts, Op op, Duration timeout) {
        run(reduceScatterCall(in, out, counts, op), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request ireduceScatter(MpiBuffer in, MpiBuffer out, long[] counts, Op op) {
        return start(reduceScatterCall(in, out, counts, op));
    }

    @Override
    public final PersistentRequest reduceScatterInit(MpiBuffer in, MpiBuffer out, long[] counts, Op op) {
        return prepare(reduceScatterCall(in, out, counts, op));
    }

    @Override
    public final void gather(MpiBuffer in, @Nullable MpiBuffer out, int root) {
        run(Collective.GATHER, in, out, null, root);
    }

    @Override
    public final void gather(MpiBuffer in, @Nullable MpiBuffer out, int root, Duration timeout) {
        run(call(Collective.GATHER, in, out, null, root), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request igather(MpiBuffer in, @Nullable MpiBuffer out, int root) {
        return start(call(Collective.GATHER, in, out, null, root));
    }

    @Override
    public final PersistentRequest gatherInit(MpiBuffer in, @Nullable MpiBuffer out, int root) {
        return prepare(call(Collective.GATHER, in, out, null, root));
    }

    @Override
    public final void gatherv(MpiBuffer in, @Nullable List<MpiBuffer> out, int root) {
        run(gathervCall(in, out, root), Waiter.FOREVER);
    }

    @Override
    public final void gatherv(MpiBuffer in, @Nullable List<MpiBuffer> out, int root, Duration timeout) {
        run(gathervCall(in, out, root), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request igatherv(MpiBuffer in, @Nullable List<MpiBuffer> out, int root) {
        return start(gathervCall(in, out, root));
    }

    @Override
    public final PersistentRequest gathervInit(MpiBuffer in, @Nullable List<MpiBuffer> out, int root) {
        return prepare(gathervCall(in, out, root));
    }

    @Override
    public final void scatter(@Nullable MpiBuffer in, MpiBuffer out, int root) {
        run(Collective.SCATTER, in, out, null, root);
    }

    @Override
    public final void scatter(@Nullable MpiBuffer in, MpiBuffer out, int root, Duration timeout) {
        run(call(Collective.SCATTER, in, out, null, root), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iscatter(@Nullable MpiBuffer in, MpiBuffer out, int root) {
        return start(call(Collective.SCATTER, in, out, null, root));
    }

    @Override
    public final PersistentRequest scatterInit(@Nullable MpiBuffer in, MpiBuffer out, int root) {
        return prepare(call(Collective.SCATTER, in, out, null, root));
    }

    @Override
    public final void scatterv(@Nullable List<MpiBuffer> in, MpiBuffer out, int root) {
        run(scattervCall(in, out, root), Waiter.FOREVER);
    }

    @Override
    public final void scatterv(@Nullable List<MpiBuffer> in, MpiBuffer out, int root, Duration timeout) {
        run(scattervCall(in, out, root), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iscatterv(@Nullable List<MpiBuffer> in, MpiBuffer out, int root) {
        return start(scattervCall(in, out, root));
    }

    @Override
    public final PersistentRequest scattervInit(@Nullable List<MpiBuffer> in, MpiBuffer out, int root) {
        return prepare(scattervCall(in, out, root));
    }

    @Override
    public final void allGather(MpiBuffer in, MpiBuffer out) {
        run(Collective.ALL_GATHER, in, out, null, 0);
    }

    @Override
    public final void allGather(MpiBuffer in, MpiBuffer out, Duration timeout) {
        run(call(Collective.ALL_GATHER, in, out, null, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iallGather(MpiBuffer in, MpiBuffer out) {
        return start(call(Collective.ALL_GATHER, in, out, null, 0));
    }

    @Override
    public final PersistentRequest allGatherInit(MpiBuffer in, MpiBuffer out) {
        return prepare(call(Collective.ALL_GATHER, in, out, null, 0));
    }

    @Override
    public final void allGatherv(MpiBuffer in, List<MpiBuffer> out) {
        run(allGathervCall(in, out), Waiter.FOREVER);
    }

    @Override
    public final void allGatherv(MpiBuffer in, List<MpiBuffer> out, Duration timeout) {
        run(allGathervCall(in, out), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iallGatherv(MpiBuffer in, List<MpiBuffer> out) {
        return start(allGathervCall(in, out));
    }

    @Override
    public final PersistentRequest allGathervInit(MpiBuffer in, List<MpiBuffer> out) {
        return prepare(allGathervCall(in, out));
    }

    @Override
    public final void allToAll(MpiBuffer in, MpiBuffer out) {
        run(Collective.ALL_TO_ALL, in, out, null, 0);
    }

    @Override
    public final void allToAll(MpiBuffer in, MpiBuffer out, Duration timeout) {
        run(call(Collective.ALL_TO_ALL, in, out, null, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iallToAll(MpiBuffer in, MpiBuffer out) {
        return start(call(Collective.ALL_TO_ALL, in, out, null, 0));
    }

    @Override
    public final PersistentRequest allToAllInit(MpiBuffer in, MpiBuffer out) {
        return prepare(call(Collective.ALL_TO_ALL, in, out, null, 0));
    }

    @Override
    public final void allToAllv(List<MpiBuffer> in, List<MpiBuffer> out) {
        run(allToAllvCall(in, out), Waiter.FOREVER);
    }

    @Override
    public final void allToAllv(List<MpiBuffer> in, List<MpiBuffer> out, Duration timeout) {
        run(allToAllvCall(in, out), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iallToAllv(List<MpiBuffer> in, List<MpiBuffer> out) {
        return start(allToAllvCall(in, out));
    }

    @Override
    public final PersistentRequest allToAllvInit(List<MpiBuffer> in, List<MpiBuffer> out) {
        return prepare(allToAllvCall(in, out));
    }

    @Override
    public final void scan(MpiBuffer in, MpiBuffer out, Op op) {
        run(Collective.SCAN, in, out, op, 0);
    }

    @Override
    public final void scan(MpiBuffer in, MpiBuffer out, Op op, Duration timeout) {
        run(call(Collective.SCAN, in, out, op, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iscan(MpiBuffer in, MpiBuffer out, Op op) {
        return start(call(Collective.SCAN, in, out, op, 0));
    }

    @Override
    public final PersistentRequest scanInit(MpiBuffer in, MpiBuffer out, Op op) {
        return prepare(call(Collective.SCAN, in, out, op, 0));
    }

    @Override
    public final void exclusiveScan(MpiBuffer in, MpiBuffer out, Op op) {
        run(Collective.EXCLUSIVE_SCAN, in, out, op, 0);
    }

    @Override
    public final void exclusiveScan(MpiBuffer in, MpiBuffer out, Op op, Duration timeout) {
        run(call(Collective.EXCLUSIVE_SCAN, in, out, op, 0), Waiter.nanosOf(timeout));
    }

    @Override
    public final Request iexclusiveScan(MpiBuffer in, MpiBuffer out, Op op) {
        return start(call(Collective.EXCLUSIVE_SCAN, in, out, op, 0));
    }

    @Override
    public final PersistentRequest exclusiveScanInit(MpiBuffer in, MpiBuffer out, Op op) {
        return prepare(call(Collective.EXCLUSIVE_SCAN, in, out, op, 0));
    }

    /** An argument is null, or 0, if the collective has no such thing. */
    @DontInline
    final CollCall call(
            Collective collective, @Nullable MpiBuffer in, @Nullable MpiBuffer out, @Nullable Op op, int root) {
        calls.checkOpen();
        CollCall call = recent.find(collective, in, out, op, root);
        if (call == null) {
            calls.checkRank("root", root);
            TypedOp typedOp = op == null || in == null ? null : op.arithmetic(in.datatype());
            call = CollArgs.check(coll, collective, refOf(in), refOf(out), typedOp, root);
            recent.add(collective, in, out, op, root, call);
        }
        return call;
    }

    private CollCall reduceScatterCall(MpiBuffer in, MpiBuffer out, long[] counts, Op op) {
        return uneven(Collective.REDUCE_SCATTER, 0)
                .reduceScatter(in.ref, out.ref, counts, op.arithmetic(in.datatype()));
    }

    private CollCall gathervCall(MpiBuffer in, @Nullable List<MpiBuffer> out, int root) {
        return uneven(Collective.GATHER, root).gather(in.ref, refsOf(out));
    }

    private CollCall scattervCall(@Nullable List<MpiBuffer> in, MpiBuffer out, int root) {
        return uneven(Collective.SCATTER, root).scatter(refsOf(in), out.ref);
    }

    private CollCall allGathervCall(MpiBuffer in, List<MpiBuffer> out) {
        return uneven(Collective.ALL_GATHER, 0).allGather(in.ref, refsOf(out));
    }

    private CollCall allToAllvCall(List<MpiBuffer> in, List<MpiBuffer> out) {
        return uneven(Collective.ALL_TO_ALL, 0).allToAll(refsOf(in), refsOf(out));
    }

    private CollVArgs uneven(Collective collective, int root) {
        calls.checkOpen();
        calls.checkRank("root", root);
        return new CollVArgs(coll, collective, root);
    }

    private static @Nullable BufferRef refOf(@Nullable MpiBuffer buffer) {
        return buffer == null ? null : buffer.ref;
    }

    private static @Nullable List<@Nullable BufferRef> refsOf(@Nullable List<MpiBuffer> buffers) {
        return buffers == null
                ? null
                : buffers.stream().<@Nullable BufferRef>map(Collectives::refOf).toList();
    }

    private void run(
            Collective collective, @Nullable MpiBuffer in, @Nullable MpiBuffer out, @Nullable Op op, int root) {
        if (!tryRun(collective, in, out, op, root)) {
            run(call(collective, in, out, op, root), Waiter.FOREVER);
        }
    }

    /** Runs a blocking call without a timeout if a fast path takes it. Otherwise nothing has happened. */
    final boolean tryRun(
            Collective collective, @Nullable MpiBuffer in, @Nullable MpiBuffer out, @Nullable Op op, int root) {
        calls.checkOpen();
        Reduction reduction = op == null ? null : op.reduction;
        try {
            return (reduction != null) == collective.reduces()
                    && coll.tryRun(collective, refOf(in), refOf(out), reduction, root);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    final void run(CollCall call, long timeoutNanos) {
        try {
            call.checkBuffers();
            coll.run(call, timeoutNanos);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    private Request start(CollCall call) {
        CollRequest started = launch(call, 0);
        try {
            return new Request(calls, null, false, 0, started);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    private PersistentRequest prepare(CollCall call) {
        call.checkBuffers();
        calls.checkNonblocking(call.isConfined());
        int preparation = coll.prepare();
        return new PersistentRequest(calls, null, false, 0, () -> {
            calls.checkOpen();
            return launch(call, preparation);
        });
    }

    private CollRequest launch(CollCall call, int preparation) {
        calls.checkNonblocking(call.isConfined());
        call.checkBuffers();
        try {
            return coll.start(call, preparation);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }
}
