package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_COMM;
import static io.jmpi.compat.base.ErrorClass.ERR_RANK;
import static io.jmpi.compat.base.ErrorClass.ERR_ROOT;
import static io.jmpi.compat.base.ErrorClass.ERR_TAG;
import static io.jmpi.compat.base.ErrorClass.ERR_TOPOLOGY;
import static io.jmpi.runtime.spi.RuntimeAccess.RUNTIME;

import io.jmpi.Communicator;
import io.jmpi.compat.base.ErrorClass;
import io.jmpi.compat.base.MpiError;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What an MPI communicator stands for: one of the runtime's, in a job. That of an intercommunicator holds both groups,
 * one after the other. Thread-safe.
 */
public final class CommHandle {
    private final Job job;
    private final Communicator communicator;
    private final Ranks local;

    /** Those that ranks in arguments refer to: the local ones again, unless this is an intercommunicator. */
    private final Ranks remote;

    private final CollOps team;
    private final AtomicInteger users = new AtomicInteger(1);
    private final @Nullable Neighborhood neighborhood;

    /** Consecutive ranks of the runtime's communicator. */
    public record Ranks(int first, int size) {
        boolean contains(int rank) {
            return rank >= first && rank < first + size;
        }
    }

    private CommHandle(
            Job job, Communicator communicator, Ranks local, Ranks remote, @Nullable Neighborhood neighborhood) {
        this.job = job;
        this.communicator = communicator;
        this.local = local;
        this.remote = remote;
        this.team = isInter() ? new InterColl(communicator, local, remote) : new IntraColl(communicator);
        this.neighborhood = neighborhood;
        job.retain();
        // Finalize waits for no other world, so a topology that spans several is not checked.
        if (neighborhood != null
                && group().stream()
                        .allMatch(member -> member.world() == job.self().world())) {
            job.neighborChecks().add(neighborhood);
        }
    }

    public static CommHandle intra(Job job, Communicator communicator) {
        return intra(job, communicator, null);
    }

    private static CommHandle intra(Job job, Communicator communicator, @Nullable Neighborhood neighborhood) {
        Ranks all = new Ranks(0, communicator.size());
        return new CommHandle(job, communicator, all, all, neighborhood);
    }

    /** Joins the ranks below {@code boundary} to the rest. */
    public static CommHandle inter(Job job, Communicator both, int boundary) {
        Ranks low = new Ranks(0, boundary);
        Ranks high = new Ranks(boundary, both.size() - boundary);
        return low.contains(both.rank())
                ? new CommHandle(job, both, low, high, null)
                : new CommHandle(job, both, high, low, null);
    }

    public Job job() {
        return job;
    }

    public Communicator communicator() {
        return communicator;
    }

    public CollOps team() {
        return team;
    }

    public Neighborhood neighborhood() {
        if (neighborhood == null) {
            throw new MpiError(
                    ERR_TOPOLOGY,
                    "this communicator has no neighbours; use one from createCart, createGraph or createDistGraph");
        }
        return neighborhood;
    }

    public boolean isInter() {
        return !local.equals(remote);
    }

    public int rank() {
        return communicator.rank() - local.first;
    }

    public int size() {
        return local.size;
    }

    public int remoteSize() {
        return remote.size;
    }

    public List<ProcessId> group() {
        return processesOf(local);
    }

    public List<ProcessId> remoteGroup() {
        return processesOf(remote);
    }

    /** The runtime's rank for a destination or a target. */
    public int destination(int rank) {
        if (rank >= 0 && rank < remote.size) {
            return remote.first + rank;
        }
        if (rank != Communicator.PROC_NULL) {
            throw badRank(ERR_RANK, "rank", rank, remote.size);
        }
        return rank;
    }

    /** The runtime's rank for a source. */
    public int source(int rank) {
        return rank == Communicator.ANY_SOURCE ? rank : destination(rank);
    }

    /** The reverse of {@link #source}. */
    public int rankOfSource(int source) {
        return source < 0 ? source : source - remote.first;
    }

    public static int sendTag(int tag) {
        if (tag < 0) {
            throw new MpiError(ERR_TAG, "tag " + tag + " is negative; give 0 to " + Integer.MAX_VALUE);
        }
        return tag;
    }

    public static int receiveTag(int tag) {
        return tag == Communicator.ANY_TAG ? tag : sendTag(tag);
    }

    public static int checkRoot(int root, int size) {
        if (root < 0 || root >= size) {
            throw badRank(ERR_ROOT, "root", root, size);
        }
        return root;
    }

    public static MpiError badRank(ErrorClass errorClass, String role, int rank, int size) {
        return new MpiError(
                errorClass, role + " " + rank + " is not in this group of " + size + "; give 0 to " + (size - 1));
    }

    /** Throws unless this is an intracommunicator, which the named call needs. */
    public CommHandle intraFor(String call) {
        if (isInter()) {
            throw new MpiError(ERR_COMM, call + " needs an intracommunicator; merge this intercommunicator first");
        }
        return this;
    }

    /**
     * For a call that may have started an operation when an error such as a full heap struck it. Stops the job, so that
     * nothing touches the call's buffers again, and returns the error to throw.
     */
    public Error stopAfter(Error error) {
        return RUNTIME.stopAfter(communicator, error);
    }

    /** An intracommunicator of the same job. */
    public CommHandle sibling(Communicator other) {
        return intra(job, other);
    }

    /** As {@link #sibling}, with a topology. Collective over the new communicator. */
    public CommHandle sibling(Communicator other, Neighborhood.Edges edges) {
        return intra(job, other, new Neighborhood(other.dup(), edges));
    }

    public CommHandle dup() {
        return new CommHandle(
                job,
                communicator.dup(),
                local,
                remote,
                neighborhood == null ? null : neighborhood.on(communicator.dup()));
    }

    /** Starts a {@link #dup}, whose result the last step hands over. */
    public Pending startDup(Consumer<CommHandle> result) {
        CommCreate main = new CommCreate(job, communicator);
        if (neighborhood == null) {
            return Pending.of(main.exchange())
                    .orElse(main::giveUp)
                    .then(() -> result.accept(new CommHandle(job, main.finish(), local, remote, null)));
        }
        CommCreate side = new CommCreate(job, communicator);
        return Pending.of(List.of(main.exchange(), side.exchange()))
                .orElse(() -> List.of(main, side).forEach(CommCreate::giveUp))
                .then(() -> result.accept(
                        new CommHandle(job, main.finish(), local, remote, neighborhood.on(side.finish()))));
    }

    /** Makes one group of both. The one that is not {@code high} comes first. */
    public CommHandle merge(boolean high) {
        return sibling(communicator.split(0, high ? 1 : 0));
    }

    /** Keeps messages possible after {@link #free}, until {@link #release}, as a persistent request needs. */
    public void retain() {
        users.incrementAndGet();
    }

    public void release() {
        if (users.decrementAndGet() == 0) {
            communicator.close();
        }
    }

    /** Pending operations go on. */
    public void free() {
        release();
        if (neighborhood != null) {
            job.neighborChecks().start(neighborhood);
            neighborhood.channel().close();
        }
        job.release();
    }

    /** Frees it together with the other ranks, and leaves its job if nothing else needs that. */
    public void disconnect() {
        communicator.barrier();
        job.leaveWhenUnused();
        free();
    }

    private List<ProcessId> processesOf(Ranks ranks) {
        return Arrays.stream(RUNTIME.peersOf(communicator), ranks.first, ranks.first + ranks.size)
                .mapToObj(job::processOf)
                .toList();
    }
}
