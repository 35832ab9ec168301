package io.jmpi;

import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Send;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.runtime.p2p.Operations;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.runtime.window.Pscw;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.net.InetAddress;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link RuntimeAccess}. */
final class CompatAccess implements RuntimeAccess {
    @Override
    public TypeMap mapOf(Datatype type) {
        return type.named.map;
    }

    @Override
    public Datatype derive(String name, TypeMap map) {
        return Datatype.derive(name, () -> map);
    }

    @Override
    public boolean overlap(MpiBuffer one, MpiBuffer other) {
        return Aliasing.overlap(one.ref, other.ref);
    }

    @Override
    public void pack(MpiBuffer buffer, long position, MemorySegment packed) {
        Objects.checkFromIndexSize(position, packed.byteSize(), buffer.byteSize());
        buffer.ref.checkReadable();
        try {
            buffer.ref.memory.copyTo(buffer.ref.offset + position, packed.address(), packed.byteSize());
        } finally {
            Reference.reachabilityFence(packed);
        }
    }

    @Override
    public void unpack(MemorySegment packed, MpiBuffer buffer, long position) {
        Objects.checkFromIndexSize(position, packed.byteSize(), buffer.byteSize());
        buffer.ref.checkWritable();
        try {
            buffer.ref.memory.copyFrom(packed.address(), buffer.ref.offset + position, packed.byteSize());
        } finally {
            Reference.reachabilityFence(packed);
        }
    }

    @Override
    public void combine(Op op, Datatype type, MemorySegment left, MemorySegment right) {
        TypedOp arithmetic = op.arithmetic(type);
        long count = right.byteSize() / arithmetic.elementBytes();
        switch (arithmetic) {
            case BuiltInOp builtIn -> builtIn.combine(left, 0, right, 0, right, 0, count);
            case UserOp function -> function.combine(left, right, count);
        }
    }

    @Override
    public boolean isCopyable(MpiBuffer buffer) {
        return buffer.ref.memory.isCopyable();
    }

    @Override
    public boolean trySend(Communicator ranks, MpiBuffer message, int destination, int tag) {
        return ranks.calls.trySend(message.ref, destination, tag);
    }

    @Override
    public Request requestOfSent(Communicator ranks, MpiBuffer message, int tag) {
        return new Request(ranks.calls, message, true, tag, null);
    }

    @Override
    public void checkReceive(Communicator ranks, MpiBuffer room, int source, int tag) {
        ranks.calls.checkReceive(room.ref, source, tag);
    }

    @Override
    public boolean awaitBriefly(Request request, long nanos) {
        return Operations.awaitBriefly(request.calls, request.operation(), nanos, System.nanoTime());
    }

    @Override
    public Error stopAfter(Communicator ranks, Error error) {
        return ranks.calls.engine.stopAfter(error);
    }

    @Override
    public void detach(Request request) {
        request.detach();
    }

    @Override
    public void cancelAndWait(Request request) {
        Operation operation = request.operation();
        if (operation != null && !operation.isDone()) {
            request.calls.waiter.cancelAndWait(operation);
        }
        detach(request);
    }

    @Override
    public void markInternal(Communicator communicator) {
        communicator.owner.leftovers().ignore(communicator.calls.comm);
    }

    @Override
    public @Nullable Operation operationOf(Request request) {
        return request.operation();
    }

    @Override
    public CommunicatorId idOf(Communicator communicator) {
        return communicator.calls.comm.id();
    }

    @Override
    public boolean isDone(Request request) {
        return request.isDone();
    }

    @Override
    public BooleanSupplier completionOf(Request send) {
        Operation operation = send.operation();
        return () -> operation == null
                || operation.isDone()
                || (operation instanceof Send refusable && refusable.refusal() != null);
    }

    @Override
    public void poll(Request request) {
        request.poll();
    }

    @Override
    public boolean hasLostItsPeer(Request request) {
        Operation operation = request.operation();
        return operation != null && !operation.isDone() && request.calls.failureOf(operation) != null;
    }

    @Override
    public boolean areOfOneJob(Request one, Request other) {
        return one.calls.engine.equals(other.calls.engine);
    }

    @Override
    public int[] peersOf(Communicator communicator) {
        return communicator.calls.members.peers().toArray();
    }

    @Override
    public long reserveContext(Mpi job) {
        return job.world().owner.contexts().reserve();
    }

    @Override
    public void giveUpContext(Mpi job, long context) {
        job.world().owner.contexts().giveUp(context);
    }

    @Override
    public Communicator assemble(Mpi job, int[] peers, long[] contexts) {
        Communicator world = job.world();
        return new Communicator(world.owner, new CommContext(world.calls.members.with(peers), contexts), false);
    }

    @Override
    public Pscw pscwOf(Window window) {
        return window.core.pscw;
    }

    @Override
    public boolean reachesDirectly(Window window, int rank) {
        return window.core.reachesDirectly(rank);
    }

    @Override
    public InetAddress listeningAddress(Mpi job) {
        return job.world().owner.listeningAddress();
    }
}
