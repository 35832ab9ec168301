package io.jmpi;

import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.FaultTolerance;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.rank.ElasticJoin;
import io.jmpi.runtime.rank.Rank;
import java.time.Duration;
import java.util.Optional;

/**
 * The calls of a {@link Communicator} with which a job goes on after it has lost a rank. The ranks that are left are
 * the <em>survivors</em>. These calls help only in a job that can outlive a rank, which is the job of a
 * {@link Rendezvous} or of {@code jmpirun --max-restarts}. Otherwise, a launcher ends the job when a rank fails.
 *
 * <p>A rank that notices a failure <em>revokes</em> the communicator, which makes the other ranks' calls throw too. The
 * survivors then <em>shrink</em> it to a new communicator without the failed ranks:
 *
 * {@snippet :
 * Communicator team = world;
 * boolean done = false;
 * while (!done) {
 *     try {
 *         team.allReduce(local, Op.SUM);
 *         done = team.agree(true); // true only if all survivors got this far
 *     } catch (MpiException e) {
 *         team.revoke();
 *         Communicator survivors = team.shrink();
 *         if (survivors.size() == team.size()) {
 *             throw e; // no rank was lost, so trying again would not help
 *         }
 *         team = survivors;
 *     }
 * }
 * }
 *
 * <p>{@link #agree}, {@link #shrink} and {@link #admit} are votes. All survivors must call them in the same order, and
 * each takes a round trip to the process that coordinates the job. A vote does not wait for a rank that has failed, has
 * left the job or has closed this communicator.
 *
 * <p>If a vote times out or is interrupted, it still counts. Call the same method again to wait for its result.
 * Starting a different vote before that throws {@link IllegalStateException}.
 */
public abstract sealed class RecoveryCalls extends ScalarCalls permits Communicator {
    final Rank owner;
    final FaultTolerance faultTolerance;

    RecoveryCalls(Rank owner, CommContext comm) {
        super(owner, comm);
        this.owner = owner;
        this.faultTolerance = new FaultTolerance(owner, comm, coll.revocation);
    }

    /**
     * {@return the ranks that this rank knows to have failed} Other ranks may know of more or of fewer. Use
     * {@link #shrink} to get an answer that all share.
     */
    public Group failed() {
        calls.checkNotClosed();
        return new Group(owner, calls.members.failed(owner.engine()));
    }

    /**
     * Ends the use of this communicator at all of its ranks, so that none of them waits for a rank that has begun to
     * recover. Any one rank may call this, and it does not wait.
     *
     * <p>Unmatched messages, pending collectives and later calls then throw {@link RevokedException}. The methods of
     * this class still work, and so do queries such as {@link Communicator#size}.
     *
     * <p>Communicators that were made from this one, directly or indirectly, are revoked too, unless they were made
     * through {@link #shrink}.
     */
    public void revoke() {
        faultTolerance().revoke();
    }

    /** {@return whether this rank knows that this communicator, or one that it was made from, has been revoked} */
    public boolean isRevoked() {
        return coll.revocation.isRevoked();
    }

    /**
     * Takes a vote among the survivors. All of them get the same answer, even if ranks fail before or during the call.
     * A rank that has called {@link #shrink} instead counts as a no.
     *
     * @param yes this rank's vote
     * @return whether every survivor voted yes, which does not mean that no rank was lost
     * @throws IllegalStateException if an earlier call timed out or was interrupted, and its vote was different
     */
    public boolean agree(boolean yes) {
        return agree(yes ? 1 : 0) != 0;
    }

    /**
     * Does the same as {@link #agree(boolean)}, with a timeout.
     *
     * @param yes this rank's vote
     * @param timeout how long to wait at most, zero or longer
     * @return whether every survivor voted yes, which does not mean that no rank was lost
     * @throws IllegalStateException if an earlier call timed out or was interrupted, and its vote was different
     * @throws MpiTimeoutException if the timeout passes first
     */
    public boolean agree(boolean yes, Duration timeout) {
        return agree(yes ? 1 : 0, timeout) != 0;
    }

    /**
     * Takes 32 votes at once, each as {@link #agree(boolean)} does.
     *
     * @param flags this rank's votes, one in each bit
     * @return the bitwise and of the survivors' flags
     * @throws IllegalStateException if an earlier call timed out or was interrupted, and its vote was different
     */
    public int agree(int flags) {
        return faultTolerance().agree(flags, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #agree(int)}, with a timeout.
     *
     * @param flags this rank's votes, one in each bit
     * @param timeout how long to wait at most, zero or longer
     * @return the bitwise and of the survivors' flags
     * @throws IllegalStateException if an earlier call timed out or was interrupted, and its vote was different
     * @throws MpiTimeoutException if the timeout passes first
     */
    public int agree(int flags, Duration timeout) {
        return faultTolerance().agree(flags, Waiter.nanosOf(timeout));
    }

    /**
     * Makes a new communicator of the survivors, in their present order. It leaves out the ranks that have failed, and
     * those that have closed this communicator or their {@link Mpi}.
     *
     * <p>All survivors must call this, and all get the same ranks, even if more ranks fail meanwhile. A rank that fails
     * at the last moment may still be included. The next call that needs that rank then throws.
     *
     * @return the new communicator, which the caller should close
     */
    public Communicator shrink() {
        return new Communicator(owner, faultTolerance().shrink(Waiter.FOREVER), false);
    }

    /**
     * Does the same as {@link #shrink()}, with a timeout.
     *
     * @param timeout how long to wait at most, zero or longer
     * @return the new communicator, which the caller should close
     * @throws MpiTimeoutException if the timeout passes first
     */
    public Communicator shrink(Duration timeout) {
        return new Communicator(owner, faultTolerance().shrink(Waiter.nanosOf(timeout)), false);
    }

    /**
     * Revokes and shrinks this communicator, and {@linkplain #expel expels} the ranks that are too slow to take part.
     * Use it if a rank may be stuck but not dead. A rank takes part by calling this method or {@link #shrink}.
     *
     * <p>The time starts to count once half of the survivors have called. Until then the call waits, so a minority
     * never expels the others.
     *
     * @param patience how long to wait for the other ranks. Make it longer than a healthy rank may take to reach its
     *     next call of jmpi
     * @return the new communicator, which the caller should close
     * @throws MpiException if this rank has itself been expelled
     * @throws IllegalArgumentException if the patience is not positive
     */
    public Communicator shrinkExpelling(Duration patience) {
        if (!patience.isPositive()) {
            throw new IllegalArgumentException("the patience must be positive, not " + patience);
        }
        return new Communicator(owner, faultTolerance().shrinkExpelling(Waiter.nanosOf(patience)), false);
    }

    /**
     * Removes a rank from the whole job, as if it had failed. Any one rank may call this. It returns once this rank
     * knows that the other is gone.
     *
     * <p>The calls of the expelled rank throw {@link MpiException}, and its {@link Mpi#isExpelled} returns true. If two
     * ranks expel each other, the one that asked first stays. In a job that cannot outlive a rank, such as a job under
     * a scheduler, this call ends the job.
     *
     * @param rank the rank to remove, as numbered in this communicator
     * @throws IllegalArgumentException if {@code rank} is the caller's own, or is not a rank of this communicator
     * @throws IllegalStateException if this rank would have expelled more of the job's ranks than are left, since its
     *     last {@link #agree}, {@link #shrink} or {@link #admit} with another rank
     * @throws MpiException if this rank has itself been expelled
     */
    public void expel(int rank) {
        calls.checkRank("rank", rank);
        if (rank == calls.members.rank()) {
            throw new IllegalArgumentException("rank " + rank + " cannot expel itself; close its Mpi to leave the job");
        }
        faultTolerance().expel(calls.members.peer(rank));
    }

    /**
     * Forms a new job of the survivors and of the workers that are waiting in {@link Mpi#join(String)}. It takes as
     * many workers as fit within {@link Mpi#maxSize}. The survivors get the lowest ranks, in the order of the old
     * world.
     *
     * <p>All survivors must call this. Either all of them get a new {@link Mpi} or none does, even if ranks fail
     * meanwhile. The old {@code Mpi} stays open, with its buffers and communicators, until the caller closes it.
     *
     * <p>A new worker that gets stuck is expelled at the rendezvous's
     * {@linkplain Rendezvous.Builder#deadline deadline}. There is no such limit for a survivor that never makes this
     * call, so call a barrier with a timeout first.
     *
     * @return this rank's part in the new job; empty if no worker is waiting, or if a rank failed while the new job was
     *     forming
     * @throws IllegalStateException if this communicator lacks one of the job's survivors
     */
    public Optional<Mpi> admit() {
        return ElasticJoin.admit(owner, faultTolerance(), Mpi::new);
    }

    /** Its calls also work on a communicator that has been revoked. */
    private FaultTolerance faultTolerance() {
        calls.checkNotClosed();
        return faultTolerance;
    }
}
