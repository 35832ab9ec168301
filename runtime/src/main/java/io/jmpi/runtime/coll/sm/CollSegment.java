package io.jmpi.runtime.coll.sm;

import io.jmpi.mtl.Engine;
import io.jmpi.runtime.comm.RankMap;
import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeView;
import java.lang.invoke.VarHandle;

/**
 * The memory that the ranks of one communicator share. It has a block for each rank, which starts on a page of its own.
 * Only its owner writes to it, apart from the requests for a wake-up and the results in its areas. The file is sparse,
 * so a part costs memory only once it is used.
 *
 * <pre>
 * DONE      how many rounds of the {@link ShortProtocol} the rank has finished
 * PHASE     how many barriers of the {@link LongProtocol} it has entered
 * SLEEPERS  not 0 if some rank sleeps until this one moves, and then one such byte for each rank
 * SLOTS     a cache line for each of the latest rounds: | round + 1 | header data | up to 48 bytes of payload |
 * PAYLOADS  room for the longer payloads of the latest rounds that had one
 * PRIVATE   a twin of the slots and the payloads, for the rank's own block and then the result of a reduction
 * AREAS     the two halves that the long protocol fills in turn
 * </pre>
 */
final class CollSegment {
    /** This keeps the whole within reach of an {@code int}. */
    static final int MAX_RANKS = 1024;

    static final int LINE = 64;
    static final int SLOT_COUNT = 256;
    static final int PAYLOAD_COUNT = 16;
    static final int PAYLOAD_BYTES = 16 << 10;
    static final int AREA_BYTES = 256 << 10;

    // The processor fetches cache lines in pairs, so words that have different readers lie two lines apart.
    static final int DONE = 0;
    static final int PHASE = 2 * LINE;
    static final int SLEEPERS = 4 * LINE;
    static final int SLOTS = 4096;
    static final int PAYLOADS = SLOTS + SLOT_COUNT * LINE;
    static final int PRIVATE = PAYLOADS + PAYLOAD_COUNT * PAYLOAD_BYTES;
    static final int TO_PRIVATE = PRIVATE - SLOTS;
    static final int AREAS = PRIVATE + TO_PRIVATE;
    static final int BLOCK_BYTES = AREAS + 2 * AREA_BYTES;

    final NativeView view;

    /** Where this rank's block starts. */
    final int own;

    private final Engine engine;
    private final RankMap members;

    CollSegment(long address, Engine engine, RankMap members) {
        this.view = new NativeView(address, length(members.size()));
        this.own = blockOf(members.rank());
        this.engine = engine;
        this.members = members;
    }

    static int length(int ranks) {
        return ranks * BLOCK_BYTES;
    }

    static int blockOf(int rank) {
        return rank * BLOCK_BYTES;
    }

    /**
     * Raises one of this rank's counters, after all that it has written so far. As with a doorbell, there is no fence
     * before the look at the sleepers, so a wake-up can be missed, and every sleep has a time limit.
     */
    void raise(int counter, long value) {
        view.putLongRelease(own + counter, value);
        if (view.getLong(own + SLEEPERS) != 0) {
            wakeSleepers();
        }
    }

    /** Asks a rank to ring this one's doorbell when it next raises a counter. */
    void requestDoorbell(int rank) {
        view.putByte(blockOf(rank) + SLEEPERS + Long.BYTES + members.rank(), (byte) 1);
        view.putLongRelease(blockOf(rank) + SLEEPERS, 1);
        VarHandle.fullFence();
    }

    void unmap() {
        Linux.unmap(view.address, length(members.size()));
    }

    private void wakeSleepers() {
        view.putLong(own + SLEEPERS, 0);
        VarHandle.fullFence();
        for (int rank = 0; rank < members.size(); rank++) {
            int request = own + SLEEPERS + Long.BYTES + rank;
            if (view.getByte(request) != 0) {
                view.putByte(request, (byte) 0);
                engine.wake(members.peer(rank));
            }
        }
    }
}
