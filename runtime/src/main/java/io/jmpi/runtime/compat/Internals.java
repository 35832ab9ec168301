package io.jmpi.runtime.compat;

import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.runtime.type.TypeMap;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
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

    public abstract boolean mayOverlap(MpiBuffer one, MpiBuffer other);

    /** Fills native memory with a buffer's packed bytes, from {@code position} on. */
    public abstract void pack(MpiBuffer buffer, long position, MemorySegment packed);

    /** The reverse of {@link #pack}. */
    public abstract void unpack(MemorySegment packed, MpiBuffer buffer, long position);

    /** Sets {@code right} to {@code left op right}. Both are packed elements in native memory. */
    public abstract void combine(Op op, Datatype type, MemorySegment left, MemorySegment right);

    /** Unlike {@link Request#test}, neither makes progress nor reports the request. */
    public abstract boolean isDone(Request request);

    /** Makes some progress in the job of a request. */
    public abstract void poll(Request request);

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
