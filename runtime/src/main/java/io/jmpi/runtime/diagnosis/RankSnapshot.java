package io.jmpi.runtime.diagnosis;

import java.util.List;
import java.util.Map;

/**
 * One rank's part of a hang report. Peers are ranks of the world.
 *
 * @param waits its calls that have waited for a while
 * @param remarks any other states that it is in, such as where its first thread stands
 * @param unexpected the messages that no receive has matched
 * @param posted its receives that have no message
 * @param dependencies what else it knows of who waits for whom
 * @param collectivesBegun by the name of the communicator
 * @param stacks empty unless the setting {@code report.stacks} asks for them
 */
public record RankSnapshot(
        List<Wait> waits,
        List<String> remarks,
        List<Unmatched> unexpected,
        List<Unmatched> posted,
        List<Dependency> dependencies,
        Map<String, Long> collectivesBegun,
        List<ThreadStack> stacks) {
    /** How many waits, and how many kinds of unmatched message and receive, a rank lists. */
    public static final int MAX_ENTRIES = 12;

    public static final int MAX_DEPENDENCIES = 64;

    public static final int MAX_COMMUNICATORS = 256;

    /** As a peer or a tag: any, or none in particular. */
    public static final int ANY = -1;

    /** What a call waits for. */
    public enum Kind {
        RECEIVE,
        COLLECTIVE,
        /** The other ranks' votes, in agree, shrink or admit. */
        VOTE,
        OTHER
    }

    /**
     * One thread's call.
     *
     * @param number for a collective, how many came before it
     * @param line of the program
     */
    public record Wait(
            Kind kind, String call, String communicator, int peer, int tag, long number, long millis, String line) {}

    /**
     * One rank's wait for another that a {@link Wait} cannot name, such as for the holder of a lock.
     *
     * @param alternative whether it is one of several, any of which would end the wait
     */
    public record Dependency(int waiter, int awaited, boolean alternative) {}

    /** That many messages, or receives, with one source and tag. */
    public record Unmatched(String communicator, int source, int tag, long count) {}
}
