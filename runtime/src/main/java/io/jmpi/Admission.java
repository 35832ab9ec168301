package io.jmpi;

import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.rank.Recovery;
import io.jmpi.runtime.rank.Waiter;
import io.jmpi.runtime.settings.Settings;
import java.util.Optional;

/**
 * Both sides of admitting a worker. The result is a new job, since a newcomer changes what was settled when the old one
 * formed: who shares a host, whether a network is needed, and which.
 */
final class Admission {
    /** The failure that stops a new job from forming may be the newcomer's own fault. */
    private static final int MAX_ATTEMPTS = 3;

    private Admission() {}

    /** The survivors' side. */
    static Optional<Mpi> attempt(Recovery recovery, Settings settings) {
        Membership membership = recovery.admit();
        if (membership == null) {
            return Optional.empty();
        }
        Optional<Mpi> joined = tryJoin(membership, settings);
        boolean allJoined = false;
        try {
            allJoined = recovery.agree(joined.isPresent() ? 1 : 0, Waiter.FOREVER) != 0;
        } finally {
            if (!allJoined) {
                joined.ifPresent(Mpi::close);
            }
        }
        return allJoined ? joined : Optional.empty();
    }

    /** The worker's side. */
    static Mpi await(String ticket, Settings settings) {
        for (int attempt = 1; ; attempt++) {
            Membership membership = Memberships.joinAnywhere(ticket, settings);
            boolean replacement = Memberships.isReplacement(membership, ticket);
            try {
                return new Mpi(membership, settings);
            } catch (PeerFailedException e) {
                if (!replacement || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
            }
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
