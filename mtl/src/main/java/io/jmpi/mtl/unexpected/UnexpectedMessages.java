package io.jmpi.mtl.unexpected;

import io.jmpi.sys.NativeMemory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * An index of {@link UnexpectedHeader} messages. Each is in the queue of its sender and context, which serves receives
 * with any tag, and in a hash bucket, which serves the rest. So a receive or a probe does not slow down with the number
 * of messages that it does not want.
 */
public final class UnexpectedMessages {
    private static final int INITIAL_BUCKETS = 64;
    private static final int MAX_LOAD = 2;

    /** The newest message of each bucket, whose link leads round to the oldest. */
    private long[] buckets = new long[INITIAL_BUCKETS];

    private final SenderQueues queues = new SenderQueues();
    private int[] countBySource = {};
    private final BitSet sources = new BitSet();
    private int size;

    /** Only its differences count, so it may wrap. */
    private int arrivals;

    public void add(long message) {
        UnexpectedHeader.putArrival(message, arrivals++);
        append(message);
    }

    /** Keeps a place for a message that may yet be {@linkplain #insert inserted}. */
    public int nextArrival() {
        return arrivals++;
    }

    /** Adds a message that has its arrival, before those of its sender and context that arrived after it. */
    public void insert(long message) {
        List<Long> later = new ArrayList<>();
        long oldest = queues.oldest(UnexpectedHeader.context(message), UnexpectedHeader.source(message));
        visit(oldest, Integer.MAX_VALUE, other -> {
            if (isBefore(message, other)) {
                later.add(other);
            }
        });
        later.forEach(this::remove);
        append(message);
        later.forEach(this::append);
    }

    private void append(long message) {
        if (size / MAX_LOAD == buckets.length) {
            grow();
        }
        int source = UnexpectedHeader.source(message);
        if (source >= countBySource.length) {
            countBySource = Arrays.copyOf(countBySource, 2 * source + 1);
        }
        queues.add(message);
        countBySource[source]++;
        sources.set(source);
        appendToBucket(message);
        size++;
    }

    /** The oldest message that a receive with this pattern accepts, or {@link UnexpectedHeader#NONE}. */
    public long find(long context, int source, int tag) {
        if (size == 0) {
            return UnexpectedHeader.NONE;
        }
        if (source != MatchKey.ANY_SOURCE) {
            return sources.get(source) ? findFrom(context, source, tag) : UnexpectedHeader.NONE;
        }
        long oldest = UnexpectedHeader.NONE;
        for (int sender = sources.nextSetBit(0); sender >= 0; sender = sources.nextSetBit(sender + 1)) {
            long message = findFrom(context, sender, tag);
            if (message != UnexpectedHeader.NONE && (oldest == UnexpectedHeader.NONE || isBefore(message, oldest))) {
                oldest = message;
            }
        }
        return oldest;
    }

    /** The RTS that its sender knows by {@code sendersId}, or {@link UnexpectedHeader#NONE}. */
    public long findRts(long context, int source, int tag, int sendersId) {
        long newest = buckets[MatchKey.bucket(context, source, tag, buckets.length)];
        for (long message = oldestIn(newest); message != UnexpectedHeader.NONE; message = after(message, newest)) {
            if (UnexpectedHeader.source(message) == source && UnexpectedHeader.sendersId(message) == sendersId) {
                return message;
            }
        }
        return UnexpectedHeader.NONE;
    }

    /** Visits the oldest messages of each sender in each context. The visitor may remove the one that it is given. */
    public void forOldest(int mostPerQueue, LongConsumer visitor) {
        for (long oldest : queues.heads()) {
            visit(oldest, mostPerQueue, visitor);
        }
    }

    /** As {@link #forOldest}, for all messages of one context. */
    public void forEachIn(long context, LongConsumer visitor) {
        for (int sender = sources.nextSetBit(0); sender >= 0; sender = sources.nextSetBit(sender + 1)) {
            visit(queues.oldest(context, sender), Integer.MAX_VALUE, visitor);
        }
    }

    public void remove(long message) {
        int source = UnexpectedHeader.source(message);
        queues.remove(message);
        if (--countBySource[source] == 0) {
            sources.clear(source);
        }
        removeFromBucket(message);
        if (--size == 0 && buckets.length > INITIAL_BUCKETS * INITIAL_BUCKETS) {
            buckets = new long[INITIAL_BUCKETS];
        }
    }

    private long findFrom(long context, int source, int tag) {
        if (tag == MatchKey.ANY_TAG) {
            return queues.oldest(context, source);
        }
        long newest = buckets[MatchKey.bucket(context, source, tag, buckets.length)];
        for (long message = oldestIn(newest); message != UnexpectedHeader.NONE; message = after(message, newest)) {
            if (UnexpectedHeader.tag(message) == tag
                    && UnexpectedHeader.source(message) == source
                    && UnexpectedHeader.context(message) == context) {
                return message;
            }
        }
        return UnexpectedHeader.NONE;
    }

    private static void visit(long oldest, int most, LongConsumer visitor) {
        long message = oldest;
        for (int seen = 0; message != UnexpectedHeader.NONE && seen < most; seen++) {
            long newer = UnexpectedHeader.newer(message);
            visitor.accept(message);
            message = newer;
        }
    }

    private void appendToBucket(long message) {
        int bucket = bucketOf(message);
        long newest = buckets[bucket];
        if (newest == UnexpectedHeader.NONE) {
            link(message, message);
        } else {
            link(message, next(newest));
            link(newest, message);
        }
        buckets[bucket] = message;
    }

    private void removeFromBucket(long message) {
        int bucket = bucketOf(message);
        long previous = buckets[bucket];
        while (next(previous) != message) {
            previous = next(previous);
        }
        link(previous, next(message));
        if (buckets[bucket] == message) {
            buckets[bucket] = previous == message ? UnexpectedHeader.NONE : previous;
        }
    }

    private void grow() {
        buckets = new long[2 * buckets.length];
        forOldest(Integer.MAX_VALUE, this::appendToBucket);
    }

    private int bucketOf(long message) {
        return MatchKey.bucket(
                UnexpectedHeader.context(message),
                UnexpectedHeader.source(message),
                UnexpectedHeader.tag(message),
                buckets.length);
    }

    private static long oldestIn(long newest) {
        return newest == UnexpectedHeader.NONE ? UnexpectedHeader.NONE : next(newest);
    }

    private static long after(long message, long newest) {
        return message == newest ? UnexpectedHeader.NONE : next(message);
    }

    private static long next(long message) {
        return NativeMemory.getLong(message + UnexpectedHeader.NEXT_IN_BUCKET);
    }

    private static void link(long message, long next) {
        NativeMemory.putLong(message + UnexpectedHeader.NEXT_IN_BUCKET, next);
    }

    private static boolean isBefore(long message, long other) {
        return UnexpectedHeader.arrival(message) - UnexpectedHeader.arrival(other) < 0;
    }
}
