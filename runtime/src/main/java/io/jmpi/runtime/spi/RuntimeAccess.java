package io.jmpi.runtime.spi;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.mtl.Operation;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.window.Pscw;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What the package {@code mpi} and {@code jmpi info} need of the runtime beyond its API. The implementation lies in
 * {@code io.jmpi}, where it can see what is private to that package.
 */
public interface RuntimeAccess {
    /** A constant, so that the JIT compiler inlines the calls. */
    RuntimeAccess RUNTIME = RuntimeAccessHolder.load();

    TypeMap mapOf(Datatype type);

    Datatype derive(String name, TypeMap map);

    boolean overlap(MpiBuffer one, MpiBuffer other);

    /** Fills native memory with a buffer's packed bytes, from {@code position} on. */
    void pack(MpiBuffer buffer, long position, MemorySegment packed);

    /** The reverse of {@link #pack}. */
    void unpack(MemorySegment packed, MpiBuffer buffer, long position);

    /** Sets {@code right} to {@code left op right}. Both are packed elements in native memory. */
    void combine(Op op, Datatype type, MemorySegment left, MemorySegment right);

    /** Whether jmpi is able to copy the buffer's memory, which it is not for some devices. */
    boolean isCopyable(MpiBuffer buffer);

    /** Sends a message if that needs no waiting at all. Returns false if it does, and then nothing has been sent. */
    boolean trySend(Communicator ranks, MpiBuffer message, int destination, int tag);

    /** A request for a message that {@link #trySend} has sent. */
    Request requestOfSent(Communicator ranks, MpiBuffer message, int tag);

    /** Throws what a receive with these arguments would throw at its start. */
    void checkReceive(Communicator ranks, MpiBuffer room, int source, int tag);

    /** Waits for a request for at most that long, or until an interrupt, and returns whether it is done. */
    boolean awaitBriefly(Request request, long nanos);

    /** Stops a communicator's job after an error at an unknown point of a call, and returns the error to throw. */
    Error stopAfter(Communicator ranks, Error error);

    /** Declares that nobody will await a request. It goes on, and is not reported when its job closes. */
    void detach(Request request);

    /** Withdraws a message's request if it is unmatched, and otherwise finishes it. It is detached either way. */
    void cancelAndWait(Request request);

    /** Declares that messages which are never received on a communicator are no mistake of the program's. */
    void markInternal(Communicator communicator);

    /** What the engine does for a request, or null if there was nothing to wait for. */
    @Nullable
    Operation operationOf(Request request);

    /** Names a communicator within its job, the same at all of its ranks. */
    CommunicatorId idOf(Communicator communicator);

    /** Unlike {@link Request#test}, neither makes progress nor reports the request. */
    boolean isDone(Request request);

    /** Tells whether a send is done. Unlike the request, it then no longer keeps the buffer alive. */
    BooleanSupplier completionOf(Request send);

    /** Makes some progress in the job of a request. */
    void poll(Request request);

    /** Whether a request is pending, and waits for a rank that has closed or failed. */
    boolean hasLostItsPeer(Request request);

    boolean areOfOneJob(Request one, Request other);

    /** The world rank of each rank. */
    int[] peersOf(Communicator communicator);

    /** Reserves this rank's context id for a new communicator, which must then be assembled or given up. */
    long reserveContext(Mpi job);

    void giveUpContext(Mpi job, long context);

    /** Makes a communicator of those world ranks, out of the context that each has reserved. Involves no other rank. */
    Communicator assemble(Mpi job, int[] peers, long[] contexts);

    /** The post, start, complete and wait calls of a window. */
    Pscw pscwOf(Window window);

    /** Whether a transport reaches that rank's part of a window, so that puts and gets need no active messages. */
    boolean reachesDirectly(Window window, int rank);

    /** Where to listen for other jobs: loopback, unless this one has several hosts or the setting {@code address}. */
    InetAddress listeningAddress(Mpi job);
}
