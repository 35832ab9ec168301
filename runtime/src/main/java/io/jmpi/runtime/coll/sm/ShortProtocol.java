package io.jmpi.runtime.coll.sm;

import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Reduction;

/**
 * Carries out a short collective in one round. Each rank that has input copies it into a slot of its own block, and
 * then raises the slot's counter. Each rank that has output reads the slots that it needs. An allReduce of one number
 * therefore takes a single crossing of a cache line.
 *
 * <p>Rounds use the slots in turn, and a rank overwrites a slot only once every rank has finished the round that last
 * used it. So the root of a broadcast may run ahead, and nonblocking collectives may finish in any order.
 *
 * <p>A rank avoids reading a slot that it has published, and keeps a private copy of its own block instead. Some
 * processors hand a modified cache line over to its reader, so each such read would cost further crossings.
 */
final class ShortProtocol {
    private static final int HEADER_DATA = Long.BYTES;
    private static final int INLINE_PAYLOAD = 2 * Long.BYTES;
    private static final int INLINE_BYTES = CollSegment.LINE - INLINE_PAYLOAD;

    private final int rank;
    private final int size;
    private final TreeReduction tree;

    // Guarded by the collective lock.
    private long rounds;
    private int nextPayload;
    private final long[] roundsAfterPayload = new long[CollSegment.PAYLOAD_COUNT];

    /** All ranks are known to have finished this many rounds. A stale value only costs another look. */
    private long finishedByAll;

    ShortProtocol(int rank, int size) {
        this.rank = rank;
        this.size = size;
        this.tree = new TreeReduction(rank, size);
    }

    /** How many bytes a rank with input publishes. */
    static long inputBytes(Collective kind, long blockBytes, int size) {
        return kind.splitsInput ? blockBytes * size : blockBytes;
    }

    /** Gives a collective the next round. Every rank must do this in the order of the calls. */
    void claim(Round round, Collective kind, int blockBytes) {
        long number = rounds++;
        round.number = number;
        round.slot = CollSegment.SLOTS + ((int) number & (CollSegment.SLOT_COUNT - 1)) * CollSegment.LINE;
        round.payload = round.slot + INLINE_PAYLOAD;
        round.inputBytes = (int) inputBytes(kind, blockBytes, size);
        round.blockStart = kind.splitsInput ? rank * blockBytes : 0;
        round.keptBytes = kind.onlyRootSends || kind.onlyRootReceives ? 0 : blockBytes;
        round.required = number + 1 - CollSegment.SLOT_COUNT;
        round.published = false;
        round.nextSource = 0;
        if (round.inputBytes > INLINE_BYTES) {
            int index = nextPayload++ & (CollSegment.PAYLOAD_COUNT - 1);
            round.payload = CollSegment.PAYLOADS + index * CollSegment.PAYLOAD_BYTES;
            round.required = Math.max(round.required, roundsAfterPayload[index]);
            roundsAfterPayload[index] = number + 1;
        }
    }

    /** Whether this rank may publish. If not, {@code wait} says for whom it has to wait. */
    boolean hasRoom(CollSegment segment, Round round, CounterWait wait) {
        return round.required <= finishedByAll || findRoom(segment, round, wait);
    }

    void publish(CollSegment segment, Round round, Memory in, long offset, long headerData) {
        int payload = segment.own + round.payload;
        if (round.inputBytes > 0) {
            in.copyTo(offset, segment.view, payload, round.inputBytes);
            segment.view.copy(payload + round.blockStart, payload + CollSegment.TO_PRIVATE, round.keptBytes);
        }
        publish(segment, round, headerData);
    }

    /** Publishes a round whose payload is in place. */
    void publish(CollSegment segment, Round round, long headerData) {
        segment.view.putLong(segment.own + round.slot + HEADER_DATA, headerData);
        round.published = true;
        segment.raise(round.slot, round.number + 1);
    }

    /** Whether a rank has published the round. If not, {@code wait} waits for that. */
    static boolean hasPublished(CollSegment segment, Round round, int source, CounterWait wait) {
        return wait.hasReached(segment, source, round.slot, round.number + 1);
    }

    static long headerData(CollSegment segment, Round round, int source) {
        return segment.view.getLong(CollSegment.blockOf(source) + round.slot + HEADER_DATA);
    }

    /** Copies this rank's blocks into its output, once all ranks that it needs have published. */
    void copyOut(CollSegment segment, Round round, Collective kind, int root, Memory out, long offset, int blockBytes) {
        int at = round.payload + round.blockStart;
        if (kind.onlyRootSends) {
            out.copyFrom(segment.view, CollSegment.blockOf(root) + at, offset, blockBytes);
            return;
        }
        for (int source = 0; source < size; source++) {
            int block = source == rank ? ownBlock(segment, round) : CollSegment.blockOf(source) + at;
            out.copyFrom(segment.view, block, offset + (long) source * blockBytes, blockBytes);
        }
    }

    /** As {@link #copyOut}, but it combines the blocks. */
    void reduce(
            CollSegment segment,
            Round round,
            Reduction reduction,
            Primitive type,
            Memory out,
            long offset,
            int blockBytes) {
        int result = segment.own + round.payload + CollSegment.TO_PRIVATE;
        tree.reduce(
                segment.view,
                round.payload + round.blockStart,
                ownBlock(segment, round),
                result,
                blockBytes,
                reduction,
                type.first);
        out.copyFrom(segment.view, result, offset, blockBytes);
    }

    private static int ownBlock(CollSegment segment, Round round) {
        return segment.own + round.payload + (round.keptBytes > 0 ? CollSegment.TO_PRIVATE : round.blockStart);
    }

    private boolean findRoom(CollSegment segment, Round round, CounterWait wait) {
        long least = Long.MAX_VALUE;
        for (int each = 0; each < size; each++) {
            if (!wait.hasReached(segment, each, CollSegment.DONE, round.required)) {
                return false;
            }
            least = Math.min(least, segment.view.getLongAcquire(CollSegment.blockOf(each) + CollSegment.DONE));
        }
        finishedByAll = least;
        return true;
    }
}
