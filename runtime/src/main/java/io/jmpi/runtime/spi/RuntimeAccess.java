package io.jmpi.runtime.spi;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Send;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bridge.ApiBridge;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.CommCore;
import io.jmpi.runtime.comm.ContextIdAllocator;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import io.jmpi.runtime.p2p.Operations;
import io.jmpi.runtime.window.WindowCore;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.net.InetAddress;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What {@code mpi}, {@code io.jmpi.train} and {@code jmpi info} need of the runtime beyond its API. */
public final class RuntimeAccess {
    /** A constant, so that the JIT compiler inlines the calls. */
    private static final ApiBridge<MpiBuffer, Datatype, Op, Communicator, Request, Window> API = bridge();

    private RuntimeAccess() {}

    public static TypeMap mapOf(Datatype type) {
        return API.mapOf(type);
    }

    public static Datatype derive(String name, TypeMap map) {
        return API.newDatatype(name, map);
    }

    public static BufferRef refOf(MpiBuffer buffer) {
        return API.refOf(buffer);
    }

    /** The same bytes, for a caller that has followed their stream itself. */
    public static MpiBuffer withoutStream(MpiBuffer buffer) {
        return API.withoutStream(buffer);
    }

    public static boolean overlap(MpiBuffer one, MpiBuffer other) {
        return Aliasing.overlap(API.refOf(one), API.refOf(other));
    }

    /** Fills native memory with a buffer's packed bytes, from {@code position} on. */
    public static void pack(MpiBuffer buffer, long position, MemorySegment packed) {
        Objects.checkFromIndexSize(position, packed.byteSize(), buffer.byteSize());
        BufferRef ref = API.refOf(buffer);
        ref.checkReadable();
        ref.awaitStream();
        try {
            ref.memory.copyTo(ref.offset + position, packed.address(), packed.byteSize());
        } finally {
            Reference.reachabilityFence(packed);
        }
    }

    /** The reverse of {@link #pack}. */
    public static void unpack(MemorySegment packed, MpiBuffer buffer, long position) {
        Objects.checkFromIndexSize(position, packed.byteSize(), buffer.byteSize());
        BufferRef ref = API.refOf(buffer);
        ref.checkWritable();
        ref.awaitStream();
        try {
            ref.memory.copyFrom(packed.address(), ref.offset + position, packed.byteSize());
        } finally {
            Reference.reachabilityFence(packed);
        }
    }

    /** Sets {@code right} to {@code left op right}. Both are packed elements in native memory. */
    public static void combine(Op op, Datatype type, MemorySegment left, MemorySegment right) {
        TypedOp typedOp = API.typedOp(op, type);
        long count = right.byteSize() / typedOp.elementBytes();
        switch (typedOp) {
            case BuiltInOp builtIn -> builtIn.combine(left, 0, right, 0, right, 0, count);
            case UserOp function -> function.combine(left, right, count);
        }
    }

    /** Whether jmpi is able to copy the buffer's memory, which it is not for some devices. */
    public static boolean isCopyable(MpiBuffer buffer) {
        return API.refOf(buffer).memory.isCopyable();
    }

    /** Sends a message if that needs no waiting at all. Returns false if it does, and then nothing has been sent. */
    public static boolean trySend(Communicator ranks, MpiBuffer message, int destination, int tag) {
        return API.p2pOf(ranks).trySend(API.refOf(message), destination, tag);
    }

    /** A request for a message that {@link #trySend} has sent. */
    public static Request requestOfSent(Communicator ranks, MpiBuffer message, int tag) {
        return API.newRequest(ranks, message, tag);
    }

    /** Throws what a receive with these arguments would throw at its start. */
    public static void checkReceive(Communicator ranks, MpiBuffer room, int source, int tag) {
        API.p2pOf(ranks).checkReceive(API.refOf(room), source, tag);
    }

    /** Stops a communicator's job after an error at an unknown point of a call, and returns the error to throw. */
    public static Error stopAfter(Communicator ranks, Error error) {
        return API.p2pOf(ranks).engine.stopAfter(error);
    }

    /**
     * Gives up a call that is made of several collectives, after it has failed between two of them. All later
     * collectives on the communicator then fail, at all ranks. Returns the exception to throw.
     */
    public static RuntimeException abandonCall(Communicator ranks, String call, RuntimeException cause) {
        return API.collOf(ranks).abandonCall(call, cause);
    }

    /** Declares that messages which are never received on a communicator are no mistake of the program's. */
    public static void markInternal(Communicator ranks) {
        API.rankOf(ranks).leftovers.ignore(API.p2pOf(ranks).comm);
    }

    /** Names a communicator within its job, the same at all of its ranks. */
    public static CommunicatorId idOf(Communicator ranks) {
        return API.p2pOf(ranks).comm.id();
    }

    /** The world rank of each rank. */
    public static int[] peersOf(Communicator ranks) {
        return API.p2pOf(ranks).members.peers().toArray();
    }

    /** What the engine does for a request, or null if there was nothing to wait for. */
    public static @Nullable Operation operationOf(Request request) {
        return API.operationOf(request);
    }

    /** Unlike {@link Request#test}, neither makes progress nor reports the request. */
    public static boolean isDone(Request request) {
        Operation operation = operationOf(request);
        return operation == null || operation.isDone();
    }

    /** Tells whether a send is done. Unlike the request, it then no longer keeps the buffer alive. */
    public static BooleanSupplier completionOf(Request send) {
        Operation operation = operationOf(send);
        return () -> operation == null
                || operation.isDone()
                || (operation instanceof Send refusable && refusable.refusal() != null);
    }

    /** Makes some progress in the job of a request. */
    public static void poll(Request request) {
        Operations.checkThread(operationOf(request));
        Operations.poll(API.p2pOfRequest(request));
    }

    /** Waits for a request for at most that long, or until an interrupt, and returns whether it is done. */
    public static boolean awaitBriefly(Request request, long nanos) {
        return Operations.awaitBriefly(API.p2pOfRequest(request), operationOf(request), nanos, System.nanoTime());
    }

    /** Declares that nobody will await a request. It goes on, and is not reported when its job closes. */
    public static void detach(Request request) {
        API.detach(request);
    }

    /** Cancels a message's request if it is unmatched, and otherwise finishes it. It is detached either way. */
    public static void cancelAndWait(Request request) {
        Operation operation = operationOf(request);
        if (operation != null && !operation.isDone()) {
            API.p2pOfRequest(request).waiter.cancelAndWait(operation);
        }
        detach(request);
    }

    /** Whether a request is pending, and waits for a rank that has closed or failed. */
    public static boolean hasLostItsPeer(Request request) {
        Operation operation = operationOf(request);
        return operation != null
                && !operation.isDone()
                && API.p2pOfRequest(request).failureOf(operation) != null;
    }

    public static boolean areOfOneJob(Request one, Request other) {
        return API.p2pOfRequest(one).engine.equals(API.p2pOfRequest(other).engine);
    }

    /** This rank's context ids. One that is reserved must then be {@linkplain #assemble assembled} or given up. */
    public static ContextIdAllocator contextsOf(Mpi job) {
        return API.rankOf(job.world()).contexts;
    }

    /** Makes a communicator of those world ranks, out of the context that each has reserved. Involves no other rank. */
    public static Communicator assemble(Mpi job, int[] peers, long[] contexts) {
        CommContext context = new CommContext(API.p2pOf(job.world()).members.with(peers), contexts);
        return API.newCommunicator(API.rankOf(job.world()), context);
    }

    /** Where to listen for other jobs: loopback, unless this one has several hosts or the setting {@code address}. */
    public static InetAddress listeningAddress(Mpi job) {
        return API.rankOf(job.world()).listeningAddress();
    }

    public static CommCore coreOf(Communicator ranks) {
        return API.p2pOf(ranks);
    }

    public static WindowCore coreOf(Window window) {
        return API.coreOf(window);
    }

    @SuppressWarnings("unchecked") // The one bridge is the API's.
    private static ApiBridge<MpiBuffer, Datatype, Op, Communicator, Request, Window> bridge() {
        // Reading a constant of Datatype initialises that class, which installs the bridge.
        var _ = Datatype.BYTE;
        return (ApiBridge<MpiBuffer, Datatype, Op, Communicator, Request, Window>) ApiBridge.installed();
    }
}
