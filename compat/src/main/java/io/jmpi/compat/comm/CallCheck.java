package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_NOT_SAME;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.compat.base.MpiError;

/**
 * Finds ranks that disagree on a collective call which the runtime does not see as one of its own, such as a file's.
 * Each check is a small nonblocking reduction, so an interrupt that ends the wait for it harms no later call.
 */
public final class CallCheck {
    private static final long HASH_FACTOR = 0x9E37_79B9_7F4A_7C15L;

    private CallCheck() {}

    /** Returns once all ranks have made a call, and throws unless all describe it alike. */
    public static void run(Communicator ranks, String call) {
        MpiError.checkNotInterrupted(call);
        Mode.BLOCKING.awaitIfBlocking(start(ranks, call));
    }

    /** As {@link #run}, without blocking. */
    public static Pending start(Communicator ranks, String call) {
        return start(ranks, call, digest(0, call));
    }

    /** Takes part in a check without a description of its own, so this rank agrees with any call. */
    static Pending abstain(Communicator ranks) {
        return Pending.of(ranks.iallReduce(MpiBuffer.of(new long[] {Long.MIN_VALUE, Long.MIN_VALUE}), Op.MAX));
    }

    static Pending start(Communicator ranks, String call, long digest) {
        // One MAX finds both extremes, since the greatest complement is the complement of the least digest.
        long[] extremes = {digest, ~digest};
        return Pending.of(ranks.iallReduce(MpiBuffer.of(extremes), Op.MAX)).then(() -> {
            if (extremes[0] != ~extremes[1]) {
                throw ERR_NOT_SAME.error("the ranks disagree on a collective: this rank called " + call
                        + ", and another did not;" + " make the same collective calls at all ranks, in the same order");
            }
        });
    }

    /** Extends the digest of a series of calls by one more. */
    static long digest(long earlier, String call) {
        return (earlier + call.hashCode()) * HASH_FACTOR;
    }
}
