package io.jmpi;

import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.rank.Rank;
import java.util.BitSet;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * An ordered set of a job's ranks, which it numbers from 0. A group cannot communicate, but {@link Communicator#create}
 * makes a communicator of it. Immutable. No method of this class involves another rank.
 *
 * {@snippet :
 * Group workers = world.group().exclude(0);
 * world.create(workers).ifPresent(team -> {
 *     try (team) {
 *         team.barrier(); // all ranks but 0
 *     }
 * });
 * }
 *
 * <p>Two groups are equal if they belong to the same {@link Mpi} and have the same ranks in the same order. A method
 * that takes another group throws {@link IllegalArgumentException} if that group belongs to another {@code Mpi}.
 */
public final class Group {
    final RankMap members;
    private final Rank owner;

    Group(Rank owner, RankMap members) {
        this.owner = owner;
        this.members = members;
    }

    /** {@return the number of ranks in this group} */
    public int size() {
        return members.size();
    }

    /** {@return the caller's rank in this group, or empty if the caller is not a member} */
    public OptionalInt rank() {
        return present(members.rank());
    }

    /**
     * Picks some ranks of this group.
     *
     * @param ranks ranks as numbered in this group
     * @return a group of those ranks, in the order given
     * @throws IllegalArgumentException if a rank is out of range, or is listed twice
     */
    public Group include(int... ranks) {
        return of(IntStream.of(peersOf(ranks)));
    }

    /**
     * Leaves out some ranks of this group.
     *
     * @param ranks ranks as numbered in this group
     * @return a group of the other ranks, in their present order
     * @throws IllegalArgumentException if a rank is out of range, or is listed twice
     */
    public Group exclude(int... ranks) {
        return difference(include(ranks));
    }

    /**
     * Joins two groups.
     *
     * @param other the other group
     * @return this group's ranks, followed by those that only the other group has
     */
    public Group union(Group other) {
        return of(
                IntStream.concat(members.peers(), other.difference(this).members.peers()));
    }

    /**
     * Finds the ranks that two groups share.
     *
     * @param other the other group
     * @return the ranks that are in both groups, in this group's order
     */
    public Group intersection(Group other) {
        return of(members.peers().filter(membersOf(other)::contains));
    }

    /**
     * Leaves out the ranks of another group.
     *
     * @param other the other group
     * @return the ranks that only this group has, in their present order
     */
    public Group difference(Group other) {
        RankMap excluded = membersOf(other);
        return of(members.peers().filter(peer -> !excluded.contains(peer)));
    }

    /**
     * Finds the number that one of this group's ranks has in another group.
     *
     * @param rank a rank as numbered in this group
     * @param other the other group
     * @return its number in the other group, or empty if it is not a member
     * @throws IllegalArgumentException if this group has no such rank
     */
    public OptionalInt translate(int rank, Group other) {
        return present(membersOf(other).rankOf(peersOf(rank)[0]));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Group that && owner.equals(that.owner) && members.equals(that.members);
    }

    @Override
    public int hashCode() {
        return members.hashCode();
    }

    @Override
    public String toString() {
        return "Group[world ranks " + members + "]";
    }

    void checkWithin(Group whole) {
        Group strangers = difference(whole);
        if (strangers.size() > 0) {
            throw new IllegalArgumentException("world ranks " + strangers.members
                    + " are not in this communicator; make the group from its group()");
        }
    }

    private Group of(IntStream peers) {
        return new Group(owner, members.with(peers.toArray()));
    }

    private RankMap membersOf(Group other) {
        if (!owner.equals(other.owner)) {
            throw new IllegalArgumentException(
                    "the groups belong to two Mpis; make each from a communicator of the same one");
        }
        return other.members;
    }

    private int[] peersOf(int... ranks) {
        BitSet seen = new BitSet();
        int[] peers = ranks.clone();
        for (int i = 0; i < peers.length; i++) {
            int rank = peers[i];
            if (rank < 0 || rank >= size()) {
                throw new IllegalArgumentException(
                        rank + " is not a rank of this group of size " + size() + "; give 0 to " + (size() - 1));
            }
            if (seen.get(rank)) {
                throw new IllegalArgumentException("rank " + rank + " is listed twice; give each once");
            }
            seen.set(rank);
            peers[i] = members.peer(rank);
        }
        return peers;
    }

    private static OptionalInt present(int rank) {
        return rank == RankMap.NONE ? OptionalInt.empty() : OptionalInt.of(rank);
    }
}
