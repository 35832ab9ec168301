package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.comm.RankMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes new communicators' scopes out of an old one, each by one allGather. */
public record CommCreation(RankContext rank, CollModule parent) {
    private static final int CARD_BYTES = Long.BYTES + 3 * Integer.BYTES;

    /** What a rank brings. The digest stands for the arguments that the ranks must share. */
    private record Card(int peer, long context, int color, int key, int digest) {}

    /** The same ranks in the same order. */
    public CommContext same(InternalCollective occasion, String arguments) {
        return split(occasion, 0, 0, arguments);
    }

    /** The ranks must all have the same {@code arguments}. */
    public CommContext split(InternalCollective occasion, int color, int key, String arguments) {
        long context = rank.contexts().reserve();
        try {
            List<Card> cards = exchange(occasion, context, color, key, arguments);
            checkDigests(occasion, cards, arguments);
            cards.removeIf(card -> card.color != color);
            return scopeOf(cards);
        } catch (RuntimeException | Error e) {
            rank.contexts().giveUp(context);
            throw e;
        }
    }

    /** Returns null at a rank that is not in its group. */
    public @Nullable CommContext create(RankMap group) {
        boolean inside = group.rank() != RankMap.NONE;
        long context = rank.contexts().reserve();
        String arguments = "the group of the world's ranks " + group;
        CommContext scope = null;
        try {
            List<Card> cards = exchange(InternalCollective.CREATE, context, 0, group.rank(), arguments);
            cards.removeIf(card -> !group.contains(card.peer));
            if (inside) {
                checkDigests(InternalCollective.CREATE, cards, arguments);
                scope = scopeOf(cards);
            }
            return scope;
        } finally {
            if (scope == null) {
                rank.contexts().giveUp(context);
            }
        }
    }

    private List<Card> exchange(InternalCollective occasion, long context, int color, int key, String arguments) {
        byte[] own = ByteBuffer.allocate(CARD_BYTES)
                .putLong(context)
                .putInt(color)
                .putInt(key)
                .putInt(digestOf(arguments))
                .array();
        List<Card> cards = new ArrayList<>();
        for (byte[] encoded : parent.allGather(occasion, own)) {
            ByteBuffer card = ByteBuffer.wrap(encoded);
            cards.add(new Card(
                    parent.members.peer(cards.size()), card.getLong(), card.getInt(), card.getInt(), card.getInt()));
        }
        return cards;
    }

    private void checkDigests(InternalCollective occasion, List<Card> cards, String arguments) {
        int digest = digestOf(arguments);
        for (Card card : cards) {
            if (card.digest != digest) {
                throw new MpiException(parent.waiter.subject(occasion.describe(0)) + " failed: rank " + card.peer
                        + " gave something other than " + arguments
                        + "; give all ranks of the new communicator the same");
            }
        }
    }

    private CommContext scopeOf(List<Card> cards) {
        cards.sort(Comparator.comparingInt(Card::key));
        RankMap members =
                parent.members.with(cards.stream().mapToInt(Card::peer).toArray());
        return new CommContext(
                members.equals(parent.members) ? parent.members : members,
                cards.stream().mapToLong(Card::context).toArray());
    }

    private static int digestOf(String arguments) {
        return Digest.of(arguments.chars().asLongStream());
    }
}
