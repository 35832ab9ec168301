package io.jmpi.mtl;

import io.jmpi.mtl.unexpected.MatchKey;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The receives that no message has matched yet, hashed by their pattern, wildcards included. A message fits at most
 * four patterns and takes the oldest receive among them, so matching costs the same however many are posted.
 */
final class PostedReceives {
    private static final int INITIAL_BUCKETS = 64;

    private @Nullable Receive[] heads = new Receive[INITIAL_BUCKETS];
    private @Nullable Receive[] tails = new Receive[INITIAL_BUCKETS];
    private int size;
    private int wildcards;
    private long nextOrder;

    boolean isEmpty() {
        return size == 0;
    }

    void add(Receive receive) {
        if (size == heads.length) {
            grow();
        }
        receive.postOrder = nextOrder++;
        append(receive);
        count(receive, 1);
    }

    /** The oldest receive that accepts this message. */
    @Nullable
    Receive find(long context, int source, int tag) {
        if (size == 0) {
            return null;
        }
        Receive oldest = first(context, source, tag);
        if (wildcards > 0) {
            oldest = older(oldest, first(context, Engine.ANY_SOURCE, tag));
            oldest = older(oldest, first(context, source, Engine.ANY_TAG));
            oldest = older(oldest, first(context, Engine.ANY_SOURCE, Engine.ANY_TAG));
        }
        return oldest;
    }

    boolean contains(Receive receive) {
        return receive.previousPosted != null || receive.equals(heads[receive.bucket]);
    }

    /** Returns false if the receive is not here. */
    boolean remove(Receive receive) {
        if (!contains(receive)) {
            return false;
        }
        int bucket = receive.bucket;
        Receive previous = receive.previousPosted;
        Receive next = receive.nextPosted;
        if (previous == null) {
            heads[bucket] = next;
        } else {
            previous.nextPosted = next;
        }
        if (next == null) {
            tails[bucket] = previous;
        } else {
            next.previousPosted = previous;
        }
        receive.previousPosted = null;
        receive.nextPosted = null;
        count(receive, -1);
        return true;
    }

    List<Receive> removeAll(Predicate<Receive> wanted) {
        List<Receive> removed = select(wanted);
        removed.forEach(this::remove);
        return removed;
    }

    List<Receive> select(Predicate<Receive> wanted) {
        List<Receive> selected = new ArrayList<>();
        for (Receive head : heads) {
            for (Receive receive = head; receive != null; receive = receive.nextPosted) {
                if (wanted.test(receive)) {
                    selected.add(receive);
                }
            }
        }
        return selected;
    }

    private @Nullable Receive first(long context, int source, int tag) {
        Receive receive = heads[MatchKey.bucket(context, source, tag, heads.length)];
        while (receive != null && (receive.context != context || receive.peer != source || receive.tag != tag)) {
            receive = receive.nextPosted;
        }
        return receive;
    }

    private static @Nullable Receive older(@Nullable Receive a, @Nullable Receive b) {
        return a == null || (b != null && b.postOrder < a.postOrder) ? b : a;
    }

    private void append(Receive receive) {
        int bucket = MatchKey.bucket(receive.context, receive.peer, receive.tag, heads.length);
        receive.bucket = bucket;
        Receive tail = tails[bucket];
        if (tail == null) {
            heads[bucket] = receive;
        } else {
            tail.nextPosted = receive;
        }
        receive.previousPosted = tail;
        tails[bucket] = receive;
    }

    private void count(Receive receive, int change) {
        size += change;
        if (receive.peer == Engine.ANY_SOURCE || receive.tag == Engine.ANY_TAG) {
            wildcards += change;
        }
    }

    private void grow() {
        @Nullable Receive[] oldHeads = heads;
        heads = new Receive[2 * oldHeads.length];
        tails = new Receive[2 * oldHeads.length];
        for (Receive head : oldHeads) {
            Receive receive = head;
            while (receive != null) {
                Receive next = receive.nextPosted;
                receive.nextPosted = null;
                append(receive);
                receive = next;
            }
        }
    }
}
