package io.jmpi.launcher.node;

import io.jmpi.launcher.output.Stream;
import io.jmpi.launcher.program.AppContext;
import io.jmpi.launcher.program.Preload;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.diagnosis.RankNames;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * One host's share of a job.
 *
 * @param terminals the streams on which an unfinished line may be a prompt
 * @param failureLimit how soon the launcher and the host are to notice each other's silence, or zero
 * @param gracePeriod how long the ranks have after TERM
 * @param forwardsUsr2 whether the launcher passes USR2 on to the ranks
 */
public record Assignment(
        JobUri ticket,
        Set<Stream> terminals,
        Duration failureLimit,
        Duration gracePeriod,
        boolean forwardsUsr2,
        Preload preload,
        List<AppRanks> shares) {
    private static final int MAX_RANKS_NAMED = 8;

    /** The ranks that run one app context. */
    public record AppRanks(AppContext app, List<RankSetup> ranks) {}

    /**
     * What sets a rank apart from the others of its program.
     *
     * @param processors the list that it is bound to, in the kernel's form, or empty
     */
    public record RankSetup(int rank, String processors, Debugging debugging) {}

    /** Whether a rank listens for a debugger, and whether its program starts before one has attached. */
    public enum Debugging {
        OFF,
        LISTEN,
        WAIT
    }

    public List<Integer> ranks() {
        return shares.stream()
                .flatMap(share -> share.ranks.stream())
                .map(RankSetup::rank)
                .toList();
    }

    public Assignment with(List<AppRanks> otherShares) {
        return new Assignment(ticket, terminals, failureLimit, gracePeriod, forwardsUsr2, preload, otherShares);
    }

    /** As in "ranks 2, 3". */
    public String nameRanks() {
        return RankNames.list(ranks(), MAX_RANKS_NAMED);
    }
}
