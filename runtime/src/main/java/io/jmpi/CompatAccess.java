package io.jmpi;

import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.Interfaces;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.runtime.window.Pscw;
import io.jmpi.runtime.wireup.Addresses;
import io.jmpi.runtime.wireup.Locality;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.net.InetAddress;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Opens this package's private parts to the package {@code mpi}. */
final class CompatAccess implements RuntimeAccess {
    @Override
    public TypeMap mapOf(Datatype type) {
        return type.map;
    }

    @Override
    public Datatype derive(String name, TypeMap map) {
        return Datatype.derive(name, () -> map);
    }

    @Override
    public boolean overlap(MpiBuffer one, MpiBuffer other) {
        return Aliasing.overlap(one, other);
    }

    @Override
    public void pack(MpiBuffer buffer, long position, MemorySegment packed) {
        Objects.checkFromIndexSize(position, packed.byteSize(), buffer.byteSize());
        buffer.checkReadable();
        try {
            buffer.memory.copyTo(buffer.offset + position, packed.address(), packed.byteSize());
        } finally {
            Reference.reachabilityFence(packed);
        }
    }

    @Override
    public void unpack(MemorySegment packed, MpiBuffer buffer, long position) {
        Objects.checkFromIndexSize(position, packed.byteSize(), buffer.byteSize());
        buffer.checkWritable();
        try {
            buffer.memory.copyFrom(packed.address(), buffer.offset + position, packed.byteSize());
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
        return buffer.memory.isCopyable();
    }

    @Override
    public boolean trySend(Communicator ranks, MpiBuffer message, int destination, int tag) {
        return ranks.calls.trySend(message, destination, tag);
    }

    @Override
    public Request requestOfSent(Communicator ranks, MpiBuffer message, int tag) {
        return new Request(ranks.calls, message, true, tag, null);
    }

    @Override
    public void checkReceive(Communicator ranks, MpiBuffer room, int source, int tag) {
        ranks.calls.checkReceive(room, source, tag);
    }

    @Override
    public boolean awaitBriefly(Request request, long nanos) {
        return request.awaitBriefly(nanos, System.nanoTime());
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
        communicator.calls.markInternal();
    }

    @Override
    public CommunicatorId idOf(Communicator communicator) {
        return communicator.conductor.scope().id();
    }

    @Override
    public boolean isDone(Request request) {
        return request.isDone();
    }

    @Override
    public BooleanSupplier completionOf(Request send) {
        Awaitable operation = send.awaitable();
        return () -> operation.isDone() || (operation instanceof Send refusable && refusable.refusal() != null);
    }

    @Override
    public void poll(Request request) {
        request.checkThread();
        request.calls.engine.poll();
    }

    @Override
    public boolean hasLostItsPeer(Request request) {
        return request.absence() != null;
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
        return Pscw.of(window);
    }

    @Override
    public InetAddress listeningAddress(Mpi job) {
        Settings settings = Settings.resolve(Map.of());
        if (settings.get(Setting.ADDRESS).isPresent()) {
            return Addresses.bySetting(settings, Interfaces.ofThisHost());
        }
        Locality placement = job.world().owner.locality();
        if (IntStream.range(0, job.world().size()).allMatch(rank -> placement.hostOf(rank) == placement.hostOf(0))) {
            return InetAddress.getLoopbackAddress();
        }
        return Interfaces.ofThisHost().stream()
                .map(Interfaces.Assigned::address)
                .filter(address -> !address.isLoopbackAddress())
                .findFirst()
                .orElseGet(InetAddress::getLoopbackAddress);
    }
}
