package io.jmpi.mtl.unexpected;

import io.jmpi.sys.NativeMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The {@link UnexpectedHeader} messages of each sender in each context, oldest first. Only queues that hold some are
 * kept.
 */
final class SenderQueues {
    private static final int INITIAL_BUCKETS = 16;

    private @Nullable Queue[] buckets = new Queue[INITIAL_BUCKETS];
    private int size;
    /** Queues that have become empty, linked for reuse, so that a steady flow of messages allocates nothing. */
    private @Nullable Queue spare;

    private static final class Queue {
        long context;
        int source;
        long oldest;
        long newest;

        @Nullable
        Queue next;
    }

    void add(long message) {
        Queue queue = find(UnexpectedHeader.context(message), UnexpectedHeader.source(message));
        if (queue == null) {
            queue = open(UnexpectedHeader.context(message), UnexpectedHeader.source(message));
        }
        join(queue, queue.newest, message);
        join(queue, message, UnexpectedHeader.NONE);
    }

    void remove(long message) {
        Queue queue = Objects.requireNonNull(find(UnexpectedHeader.context(message), UnexpectedHeader.source(message)));
        join(queue, NativeMemory.getLong(message + UnexpectedHeader.OLDER), UnexpectedHeader.newer(message));
        if (queue.oldest == UnexpectedHeader.NONE) {
            close(queue);
        }
    }

    long oldest(long context, int source) {
        Queue queue = find(context, source);
        return queue == null ? UnexpectedHeader.NONE : queue.oldest;
    }

    /** The oldest message of each queue. */
    List<Long> heads() {
        List<Long> heads = new ArrayList<>(size);
        for (Queue first : buckets) {
            for (Queue queue = first; queue != null; queue = queue.next) {
                heads.add(queue.oldest);
            }
        }
        return heads;
    }

    private @Nullable Queue find(long context, int source) {
        Queue queue = buckets[bucketOf(context, source)];
        while (queue != null && (queue.context != context || queue.source != source)) {
            queue = queue.next;
        }
        return queue;
    }

    private Queue open(long context, int source) {
        if (size == buckets.length) {
            grow();
        }
        Queue queue = spare == null ? new Queue() : spare;
        spare = queue.next;
        queue.context = context;
        queue.source = source;
        insert(queue);
        size++;
        return queue;
    }

    @SuppressWarnings("ReferenceEquality") // a queue is its own identity
    private void close(Queue queue) {
        int bucket = bucketOf(queue.context, queue.source);
        Queue previous = null;
        for (Queue each = buckets[bucket]; each != null && each != queue; each = each.next) {
            previous = each;
        }
        if (previous == null) {
            buckets[bucket] = queue.next;
        } else {
            previous.next = queue.next;
        }
        queue.next = spare;
        spare = queue;
        size--;
    }

    private void grow() {
        @Nullable Queue[] old = buckets;
        buckets = new Queue[2 * old.length];
        for (Queue first : old) {
            for (Queue queue = first, next; queue != null; queue = next) {
                next = queue.next;
                insert(queue);
            }
        }
    }

    private void insert(Queue queue) {
        int bucket = bucketOf(queue.context, queue.source);
        queue.next = buckets[bucket];
        buckets[bucket] = queue;
    }

    private int bucketOf(long context, int source) {
        return MatchKey.bucket(context, source, 0, buckets.length);
    }

    /** Makes two messages neighbours. {@link UnexpectedHeader#NONE} stands for either end of the queue. */
    private static void join(Queue queue, long older, long newer) {
        if (older == UnexpectedHeader.NONE) {
            queue.oldest = newer;
        } else {
            NativeMemory.putLong(older + UnexpectedHeader.NEWER, newer);
        }
        if (newer == UnexpectedHeader.NONE) {
            queue.newest = older;
        } else {
            NativeMemory.putLong(newer + UnexpectedHeader.OLDER, older);
        }
    }
}
