package io.jmpi;

import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.rank.Rank;
import java.util.BitSet;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * An ordered set of a job's ranks, numbered from 0. Immutable; no call here involves another rank. Equal groups have
 * the same ranks in the same order.
 */
public final class Group {
    final RankMap members;
    private final Rank owner;

    Group(Rank owner, RankMap members) {
        this.owner = owner;
        this.members = members;
    }

    public int size() {
        return members.size();
    }

    /** The caller's rank, or empty if it is no member. */
    public OptionalInt rank() {
        return present(members.rank());
    }

    /** Those ranks, in the order given. */
    public Group include(int... ranks) {
        return of(IntStream.of(peersOf(ranks)));
    }

    /** All but those ranks. */
    public Group exclude(int... ranks) {
        return difference(include(ranks));
    }

    /** These ranks, followed by the other group's that are not among them. */
    public Group union(Group other) {
        return of(
                IntStream.concat(members.peers(), other.difference(this).members.peers()));
    }

    /** The ranks that are also in the other group, in this one's order. */
    public Group intersection(Group other) {
        return of(members.peers().filter(membersOf(other)::contains));
    }

    /** The ranks that are not in the other group. */
    public Group difference(Group other) {
        RankMap excluded = membersOf(other);
        return of(members.peers().filter(peer -> !excluded.contains(peer)));
    }

    /** What one of these ranks is in another group, or empty if it is not in it. */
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
