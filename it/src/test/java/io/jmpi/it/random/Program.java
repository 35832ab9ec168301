package io.jmpi.it.random;

import java.util.List;

/**
 * A random program, as plain data. {@link Generator} makes it from a seed, {@link Oracle} says what it must do, and
 * {@link Runner} carries it out on each rank.
 */
record Program(long seed, int ranks, List<Round> rounds) {
    /** Tasks that run at the same time. A barrier ends the round. */
    record Round(List<Task> tasks) {}

    /**
     * One step, with the place where it runs.
     *
     * @param members the world ranks that take part, in the order of their ranks in the step's communicator
     * @param passes how often the step runs, each time with new values in the same buffers
     */
    record Task(Step step, CommunicatorKind communicator, List<Integer> members, ThreadKind thread, int passes) {}

    enum CommunicatorKind {
        WORLD,
        DUP,
        SPLIT
    }

    enum ThreadKind {
        MAIN,
        PLATFORM,
        VIRTUAL
    }
}
