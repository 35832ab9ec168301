package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.PeerFailedException;
import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.comm.FaultTolerance;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.settings.Settings;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * Both sides of admitting a worker. The result is a new job, since a newcomer changes what was decided when the old one
 * formed: which ranks share a host, and which network is needed.
 *
 * <p>Both calls take a function that starts a rank which has just joined, and returns the program's {@code Mpi}.
 */
public final class ElasticJoin {
    /** A newcomer stops trying after this many failed jobs, since it may be the cause of the failures itself. */
    private static final int MAX_ATTEMPTS = 3;

    // The flags of the new job's first agreement. All of a newcomer's bits are set, so the result shows whether any
    // survivor took part.
    private static final int SURVIVOR = 1;
    private static final int NEWCOMER = -1;

    private ElasticJoin() {}

    /** The survivors' side. Either all of them get a result, or none does. */
    public static <M> Optional<M> admit(FaultTolerance survivors, Settings settings, Function<Rank, M> start) {
        Membership membership = survivors.admit();
        if (membership == null) {
            return Optional.empty();
        }
        Rank rank = null;
        M mpi = null;
        try {
            rank = Rank.join(membership, settings);
            mpi = start.apply(rank);
        } catch (MpiException e) {
            System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, "No worker was admitted: " + e.getMessage());
        }
        boolean admitted = false;
        try {
            if (survivors.agreeUninterruptibly(mpi == null ? 0 : 1) != 0) {
                // The other survivors are moving to the new job, so an interrupt must not keep this one behind.
                Objects.requireNonNull(rank).world().agreeUninterruptibly(SURVIVOR);
                admitted = true;
            }
        } finally {
            if (!admitted && rank != null) {
                rank.leave();
            }
        }
        return admitted ? Optional.ofNullable(mpi) : Optional.empty();
    }

    /** The worker's side. It joins the first job if that has a rank left, and otherwise waits to be admitted. */
    public static <M> M join(String ticket, Settings settings, Function<Rank, M> start) {
        for (int attempt = 1; ; attempt++) {
            Membership membership = Memberships.joinAnywhere(ticket, settings);
            boolean replacement = Memberships.isReplacement(membership, ticket);
            try {
                Rank rank = Rank.join(membership, settings);
                M mpi = start.apply(rank);
                if (replacement) {
                    awaitSurvivors(rank);
                }
                return mpi;
            } catch (PeerFailedException e) {
                if (!replacement || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    /** The survivors may give a job up after it has formed, and then the newcomer must not use it. */
    private static void awaitSurvivors(Rank rank) {
        try {
            if (rank.world().agree(NEWCOMER, Waiter.FOREVER) == NEWCOMER) {
                throw new PeerFailedException(
                        0, "the job's survivors failed, or gave up, while they admitted this worker");
            }
        } catch (RuntimeException | Error e) {
            rank.leave();
            throw e;
        }
    }
}
