package io.jmpi.mtl.unexpected;

import io.jmpi.mtl.Engine;
import io.jmpi.sys.NativeMemory;
import java.util.Arrays;
import java.util.BitSet;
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

    /** Only makes receives from any source fair, which MPI does not require, so it may wrap. */
    private int arrivals;

    public void add(long held) {
        if (size / MAX_LOAD == buckets.length) {
            grow();
        }
        int source = UnexpectedHeader.source(held);
        if (source >= countBySource.length) {
            countBySource = Arrays.copyOf(countBySource, 2 * source + 1);
        }
        NativeMemory.putInt(held + UnexpectedHeader.ARRIVAL, arrivals++);
        queues.add(held);
        countBySource[source]++;
        sources.set(source);
        appendToBucket(held);
        size++;
    }

    /** The oldest message that a receive with this pattern accepts, or {@link UnexpectedHeader#NONE}. */
    public long find(long context, int source, int tag) {
        if (size == 0) {
            return UnexpectedHeader.NONE;
        }
        if (source != Engine.ANY_SOURCE) {
            return sources.get(source) ? findFrom(context, source, tag) : UnexpectedHeader.NONE;
        }
        long oldest = UnexpectedHeader.NONE;
        for (int sender = sources.nextSetBit(0); sender >= 0; sender = sources.nextSetBit(sender + 1)) {
            long held = findFrom(context, sender, tag);
            if (held != UnexpectedHeader.NONE
                    && (oldest == UnexpectedHeader.NONE || arrival(held) - arrival(oldest) < 0)) {
                oldest = held;
            }
        }
        return oldest;
    }

    /** The offer that its sender knows by {@code handle}, or {@link UnexpectedHeader#NONE}. */
    public long findOffer(long context, int source, int tag, int handle) {
        long newest = buckets[MatchKey.bucket(context, source, tag, buckets.length)];
        for (long held = oldestIn(newest); held != UnexpectedHeader.NONE; held = after(held, newest)) {
            if (UnexpectedHeader.source(held) == source && UnexpectedHeader.handle(held) == handle) {
                return held;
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

    public void remove(long held) {
        int source = UnexpectedHeader.source(held);
        queues.remove(held);
        if (--countBySource[source] == 0) {
            sources.clear(source);
        }
        removeFromBucket(held);
        if (--size == 0 && buckets.length > INITIAL_BUCKETS * INITIAL_BUCKETS) {
            buckets = new long[INITIAL_BUCKETS];
        }
    }

    private long findFrom(long context, int source, int tag) {
        if (tag == Engine.ANY_TAG) {
            return queues.oldest(context, source);
        }
        long newest = buckets[MatchKey.bucket(context, source, tag, buckets.length)];
        for (long held = oldestIn(newest); held != UnexpectedHeader.NONE; held = after(held, newest)) {
            if (UnexpectedHeader.tag(held) == tag
                    && UnexpectedHeader.source(held) == source
                    && UnexpectedHeader.context(held) == context) {
                return held;
            }
        }
        return UnexpectedHeader.NONE;
    }

    private static void visit(long oldest, int most, LongConsumer visitor) {
        long held = oldest;
        for (int seen = 0; held != UnexpectedHeader.NONE && seen < most; seen++) {
            long newer = UnexpectedHeader.newer(held);
            visitor.accept(held);
            held = newer;
        }
    }

    private void appendToBucket(long held) {
        int bucket = bucketOf(held);
        long newest = buckets[bucket];
        if (newest == UnexpectedHeader.NONE) {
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
            buckets[bucket] = previous == held ? UnexpectedHeader.NONE : previous;
        }
    }

    private void grow() {
        buckets = new long[2 * buckets.length];
        forOldest(Integer.MAX_VALUE, this::appendToBucket);
    }

    private int bucketOf(long held) {
        return MatchKey.bucket(
                UnexpectedHeader.context(held),
                UnexpectedHeader.source(held),
                UnexpectedHeader.tag(held),
                buckets.length);
    }

    private static long oldestIn(long newest) {
        return newest == UnexpectedHeader.NONE ? UnexpectedHeader.NONE : next(newest);
    }

    private static long after(long held, long newest) {
        return held == newest ? UnexpectedHeader.NONE : next(held);
    }

    private static long next(long held) {
        return NativeMemory.getLong(held + UnexpectedHeader.NEXT_IN_BUCKET);
    }

    private static void link(long held, long next) {
        NativeMemory.putLong(held + UnexpectedHeader.NEXT_IN_BUCKET, next);
    }

    private static int arrival(long held) {
        return NativeMemory.getInt(held + UnexpectedHeader.ARRIVAL);
    }
}
