package io.jmpi.runtime.spi;

import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.datatype.TypeMap;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What the package {@code mpi} needs of the runtime beyond its API. */
public abstract class Internals {
    private static volatile @Nullable Internals installed;

    /** Called by the one implementation as it is initialised. */
    protected static void install(Internals implementation) {
        installed = implementation;
    }

    /** The implementation lies in {@code io.jmpi}, to see what is private there, and only its users load it. */
    public static Internals load() {
        try {
            Class.forName("io.jmpi.CompatAccess");
        } catch (ClassNotFoundException e) {
            throw new LinkageError("the runtime's jar is incomplete", e);
        }
        return requireNonNull(installed);
    }

    public abstract TypeMap mapOf(Datatype type);

    public abstract Datatype derive(String name, TypeMap map);

    public abstract boolean overlap(MpiBuffer one, MpiBuffer other);

    /** Fills native memory with a buffer's packed bytes, from {@code position} on. */
    public abstract void pack(MpiBuffer buffer, long position, MemorySegment packed);

    /** The reverse of {@link #pack}. */
    public abstract void unpack(MemorySegment packed, MpiBuffer buffer, long position);

    /** Sets {@code right} to {@code left op right}. Both are packed elements in native memory. */
    public abstract void combine(Op op, Datatype type, MemorySegment left, MemorySegment right);

    /** Whether jmpi is able to copy the buffer's memory, which it is not for some devices. */
    public abstract boolean isCopyable(MpiBuffer buffer);

    /** Sends a message if that needs no waiting at all. Returns false if it does, and then nothing has been sent. */
    public abstract boolean trySend(Communicator ranks, MpiBuffer message, int destination, int tag);

    /** A request for a message that {@link #trySend} has sent. */
    public abstract Request requestOfSent(Communicator ranks, MpiBuffer message, int tag);

    /** Throws what a receive with these arguments would throw at its start. */
    public abstract void checkReceive(Communicator ranks, MpiBuffer room, int source, int tag);

    /** Waits for a request for at most that long, or until an interrupt, and returns whether it is done. */
    public abstract boolean awaitBriefly(Request request, long nanos);

    /** Stops a communicator's job after an error at an unknown point of a call, and returns the error to throw. */
    public abstract Error stopAfter(Communicator ranks, Error error);

    /** Declares that nobody will await a request. It goes on, and is not reported when its job closes. */
    public abstract void detach(Request request);

    /** Withdraws a message's request if it is unmatched, and otherwise finishes it. It is detached either way. */
    public abstract void settle(Request request);

    /** Declares that messages which are never received on a communicator are no mistake of the program's. */
    public abstract void markInternal(Communicator communicator);

    /** Names a communicator within its job, alike at all of its ranks. */
    public abstract CommunicatorId idOf(Communicator communicator);

    /** Unlike {@link Request#test}, neither makes progress nor reports the request. */
    public abstract boolean isDone(Request request);

    /** Tells whether a send is done. Unlike the request, it then no longer keeps the buffer alive. */
    public abstract BooleanSupplier completionOf(Request send);

    /** Makes some progress in the job of a request. */
    public abstract void poll(Request request);

    /** Whether a request is pending, and waits for a rank that has closed or failed. */
    public abstract boolean hasLostItsPeer(Request request);

    public abstract boolean areOfOneJob(Request one, Request other);

    /** The world rank of each rank. */
    public abstract int[] peersOf(Communicator communicator);

    /** Returns this rank's share of a communicator to come, which must be assembled or given up. */
    public abstract long reserveContext(Mpi job);

    public abstract void giveUpContext(Mpi job, long context);

    /** Makes a communicator of those world ranks, out of the context that each has reserved. Involves no other rank. */
    public abstract Communicator assemble(Mpi job, int[] peers, long[] contexts);

    /** Where to listen for other jobs: loopback, unless this one has several hosts or the setting {@code address}. */
    public abstract InetAddress listeningAddress(Mpi job);
}
