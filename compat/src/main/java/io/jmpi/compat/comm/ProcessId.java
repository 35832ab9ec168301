package io.jmpi.compat.comm;

/**
 * Names a process in every job that it is part of.
 *
 * @param world a random number that stands for its {@code COMM_WORLD}
 * @param rank its rank there
 */
public record ProcessId(long world, int rank) implements Comparable<ProcessId> {
    @Override
    public int compareTo(ProcessId other) {
        return world == other.world ? Integer.compare(rank, other.rank) : Long.compare(world, other.world);
    }
}
