package io.jmpi;

import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.comm.FaultTolerance;
import io.jmpi.runtime.settings.Settings;
import java.util.Optional;

/**
 * Both sides of admitting a worker. The result is a new job, since a newcomer changes what was settled when the old one
 * formed: who shares a host, whether a network is needed, and which.
 */
final class ElasticJoin {
    /** The failure that stops a new job from forming may be the newcomer's own fault. */
    private static final int MAX_ATTEMPTS = 3;

    // Flags of the new job's first vote. A newcomer's change nothing, so the result says whether a survivor voted.
    private static final int SURVIVOR = 1;
    private static final int NEWCOMER = -1;

    private ElasticJoin() {}

    /** The survivors' side. */
    static Optional<Mpi> attempt(FaultTolerance recovery, Settings settings) {
        Membership membership = recovery.admit();
        if (membership == null) {
            return Optional.empty();
        }
        Optional<Mpi> joined = tryJoin(membership, settings);
        try {
            if (recovery.agreeUninterruptibly(joined.isPresent() ? 1 : 0) != 0) {
                confirm(joined.orElseThrow());
                return joined;
            }
        } catch (RuntimeException | Error e) {
            joined.ifPresent(Mpi::close);
            throw e;
        }
        joined.ifPresent(Mpi::close);
        return Optional.empty();
    }

    /** The worker's side. */
    static Mpi await(String ticket, Settings settings) {
        for (int attempt = 1; ; attempt++) {
            Membership membership = Memberships.joinAnywhere(ticket, settings);
            boolean replacement = Memberships.isReplacement(membership, ticket);
            try {
                Mpi mpi = new Mpi(membership, settings);
                return replacement ? confirmed(mpi) : mpi;
            } catch (PeerFailedException e) {
                if (!replacement || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    /** The other survivors are moving to the new job, so an interrupt must not keep this one from following. */
    private static void confirm(Mpi joined) {
        Communicator world = joined.world();
        boolean interrupted = Thread.interrupted();
        try {
            while (true) {
                try {
                    world.agree(SURVIVOR);
                    return;
                } catch (MpiException e) {
                    if (!Thread.interrupted()) {
                        throw e;
                    }
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A job may have formed for the newcomer, and yet be given up by the survivors. */
    private static Mpi confirmed(Mpi mpi) {
        try {
            if (mpi.world().agree(NEWCOMER) == NEWCOMER) {
                throw new PeerFailedException(
                        0, "the job's survivors failed, or gave up, while they admitted this worker");
            }
            return mpi;
        } catch (RuntimeException | Error e) {
            mpi.close();
            throw e;
        }
    }

    private static Optional<Mpi> tryJoin(Membership membership, Settings settings) {
        try {
            return Optional.of(new Mpi(membership, settings));
        } catch (MpiException e) {
            System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, "No worker was admitted: " + e.getMessage());
            return Optional.empty();
        }
    }
}
