package io.jmpi.runtime.comm;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The ranks of a group or a communicator, and their ids as peers, which are their ranks in the world. Immutable. */
public final class RankMap {
    /** The rank of a peer that is no member. */
    public static final int NONE = -1;

    /** As a source or destination, nobody. */
    public static final int PROC_NULL = -2;

    private final int[] peers;
    private final int self;
    private final int rank;

    /** Sorted pairs, with a peer in the high half and its rank in the low half. Null if every peer equals its rank. */
    private final long @Nullable [] index;

    /** {@code self} is the caller's id, which need not be among {@code peers}. */
    public RankMap(int[] peers, int self) {
        this.peers = peers;
        this.self = self;
        long[] pairs = new long[peers.length];
        boolean equal = true;
        for (int each = 0; each < peers.length; each++) {
            pairs[each] = (long) peers[each] << Integer.SIZE | each;
            equal &= peers[each] == each;
        }
        Arrays.sort(pairs);
        this.index = equal ? null : pairs;
        this.rank = rankOf(self);
    }

    public RankMap with(int[] otherPeers) {
        return new RankMap(otherPeers, self);
    }

    public int size() {
        return peers.length;
    }

    /** The caller's rank, or {@link #NONE}. */
    public int rank() {
        return rank;
    }

    /** A negative rank, which stands for any or none, stays as it is. */
    public int peer(int member) {
        return member < 0 || index == null ? member : peers[member];
    }

    public IntStream peers() {
        return IntStream.of(peers);
    }

    BitSet peerSet() {
        BitSet set = new BitSet();
        peers().forEach(set::set);
        return set;
    }

    /** The members that this rank knows to have failed, in order. */
    public RankMap failed(Engine engine) {
        IntPredicate hasFailed = peer -> {
            Failure failure = engine.failureOf(peer);
            return failure != null && failure.status() == CompletionStatus.PEER_FAILED;
        };
        return with(peers().filter(hasFailed).toArray());
    }

    public int rankOf(int peer) {
        if (index == null) {
            return peer < peers.length ? peer : NONE;
        }
        int found = Arrays.binarySearch(index, (long) peer << Integer.SIZE);
        int at = found < 0 ? -found - 1 : found;
        return at < index.length && index[at] >>> Integer.SIZE == peer ? (int) index[at] : NONE;
    }

    public boolean contains(int peer) {
        return rankOf(peer) != NONE;
    }

    /** The failure of a member, or of this rank's own engine. Null if there is none. */
    public @Nullable Failure failure(Engine engine) {
        Failure first = engine.isHealthy() ? null : engine.failureOf(Engine.ANY_SOURCE);
        if (first == null || first.status() == CompletionStatus.STOPPED || contains(first.peer())) {
            return first;
        }
        for (int peer : peers) {
            Failure failure = engine.failureOf(peer);
            if (failure != null && failure.status() != CompletionStatus.PEER_LEFT) {
                return failure;
            }
        }
        return null;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof RankMap that && Arrays.equals(peers, that.peers);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(peers);
    }

    @Override
    public String toString() {
        return Arrays.toString(peers);
    }
}
