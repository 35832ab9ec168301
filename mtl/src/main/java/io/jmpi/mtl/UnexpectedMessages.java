package io.jmpi.mtl;

import io.jmpi.btl.Raw;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.LongConsumer;

/**
 * An index of {@link Held} messages. Each is in a list of its sender's messages, oldest first, which serves receives
 * with any tag, and in a hash bucket, which serves the rest. So a receive or a probe does not slow down with the number
 * of messages that it does not want.
 */
final class UnexpectedMessages {
    private static final int INITIAL_BUCKETS = 64;
    private static final int MAX_LOAD = 2;

    /** The newest message of each bucket, whose link leads round to the oldest. */
    private long[] buckets = new long[INITIAL_BUCKETS];

    private long[] oldestBySource = {};
    private long[] newestBySource = {};
    private final BitSet sources = new BitSet();
    private int size;

    /** Only makes receives from any source fair, which MPI does not require, so it may wrap. */
    private int arrivals;

    void add(long held) {
        if (size / MAX_LOAD == buckets.length) {
            grow();
        }
        int source = Held.source(held);
        if (source >= oldestBySource.length) {
            oldestBySource = Arrays.copyOf(oldestBySource, 2 * source + 1);
            newestBySource = Arrays.copyOf(newestBySource, 2 * source + 1);
        }
        Raw.putInt(held + Held.ARRIVAL, arrivals++);
        join(source, newestBySource[source], held);
        join(source, held, Held.NONE);
        sources.set(source);
        appendToBucket(held);
        size++;
    }

    /** The oldest message that a receive with this pattern accepts, or {@link Held#NONE}. */
    long find(long context, int source, int tag) {
        if (size == 0) {
            return Held.NONE;
        }
        if (source != Engine.ANY_SOURCE) {
            return sources.get(source) ? findFrom(context, source, tag) : Held.NONE;
        }
        long oldest = Held.NONE;
        for (int sender = sources.nextSetBit(0); sender >= 0; sender = sources.nextSetBit(sender + 1)) {
            long held = findFrom(context, sender, tag);
            if (held != Held.NONE && (oldest == Held.NONE || arrival(held) - arrival(oldest) < 0)) {
                oldest = held;
            }
        }
        return oldest;
    }

    /** The offer that its sender knows by {@code handle}, or {@link Held#NONE}. */
    long findOffer(long context, int source, int tag, int handle) {
        long newest = buckets[MatchKey.bucket(context, source, tag, buckets.length)];
        for (long held = oldestIn(newest); held != Held.NONE; held = after(held, newest)) {
            if (Held.source(held) == source && Held.handle(held) == handle) {
                return held;
            }
        }
        return Held.NONE;
    }

    void forOldest(int mostPerSender, LongConsumer visitor) {
        for (long oldest : oldestBySource) {
            long held = oldest;
            for (int seen = 0; held != Held.NONE && seen < mostPerSender; seen++) {
                visitor.accept(held);
                held = Raw.getLong(held + Held.NEWER);
            }
        }
    }

    void remove(long held) {
        int source = Held.source(held);
        join(source, Raw.getLong(held + Held.OLDER), Raw.getLong(held + Held.NEWER));
        if (oldestBySource[source] == Held.NONE) {
            sources.clear(source);
        }
        removeFromBucket(held);
        if (--size == 0 && buckets.length > INITIAL_BUCKETS * INITIAL_BUCKETS) {
            buckets = new long[INITIAL_BUCKETS];
        }
    }

    private long findFrom(long context, int source, int tag) {
        if (tag == Engine.ANY_TAG) {
            long held = oldestBySource[source];
            while (held != Held.NONE && Held.context(held) != context) {
                held = Raw.getLong(held + Held.NEWER);
            }
            return held;
        }
        long newest = buckets[MatchKey.bucket(context, source, tag, buckets.length)];
        for (long held = oldestIn(newest); held != Held.NONE; held = after(held, newest)) {
            if (Held.tag(held) == tag && Held.source(held) == source && Held.context(held) == context) {
                return held;
            }
        }
        return Held.NONE;
    }

    /** Makes two messages neighbours in their sender's list. {@link Held#NONE} stands for either end. */
    private void join(int source, long older, long newer) {
        if (older == Held.NONE) {
            oldestBySource[source] = newer;
        } else {
            Raw.putLong(older + Held.NEWER, newer);
        }
        if (newer == Held.NONE) {
            newestBySource[source] = older;
        } else {
            Raw.putLong(newer + Held.OLDER, older);
        }
    }

    private void appendToBucket(long held) {
        int bucket = bucketOf(held);
        long newest = buckets[bucket];
        if (newest == Held.NONE) {
            link(held, held);
        } else {
            link(held, next(newest));
            link(newest, held);
        }
        buckets[bucket] = held;
    }

    private void removeFromBucket(long held) {
        int bucket = bucketOf(held);
        long previous = buckets[bucket];
        while (next(previous) != held) {
            previous = next(previous);
        }
        link(previous, next(held));
        if (buckets[bucket] == held) {
            buckets[bucket] = previous == held ? Held.NONE : previous;
        }
    }

    private void grow() {
        buckets = new long[2 * buckets.length];
        for (long oldest : oldestBySource) {
            for (long held = oldest; held != Held.NONE; held = Raw.getLong(held + Held.NEWER)) {
                appendToBucket(held);
            }
        }
    }

    private int bucketOf(long held) {
        return MatchKey.bucket(Held.context(held), Held.source(held), Held.tag(held), buckets.length);
    }

    private static long oldestIn(long newest) {
        return newest == Held.NONE ? Held.NONE : next(newest);
    }

    private static long after(long held, long newest) {
        return held == newest ? Held.NONE : next(held);
    }

    private static long next(long held) {
        return Raw.getLong(held + Held.NEXT_IN_BUCKET);
    }

    private static void link(long held, long next) {
        Raw.putLong(held + Held.NEXT_IN_BUCKET, next);
    }

    private static int arrival(long held) {
        return Raw.getInt(held + Held.ARRIVAL);
    }
}
