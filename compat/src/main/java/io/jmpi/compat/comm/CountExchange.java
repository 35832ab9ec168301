package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_TRUNCATE;
import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.data.BufferChecks;
import io.jmpi.compat.data.BufferViewCache;
import io.jmpi.compat.data.TypeGeometry;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the receivers of a blocking bcast, gatherv or scatterv how much is coming. Open MPI lets them give too large a
 * count, as a receive may, and programs do. The runtime insists on equal lengths. Serves one call at a time.
 *
 * <p>Once the length has moved, a call cannot be repeated. So a rank that fails after that abandons the call.
 */
final class CountExchange {
    /** A broadcast of up to this many bytes travels with its length, in one cache line and one step. */
    private static final int INLINE_BYTES = 24;

    /** In a gatherv or scatterv, the bits of a length from here on hold the id of the block's basic type. */
    private static final int TYPE_SHIFT = 56;

    private final Communicator ranks;
    private final long[] words = new long[1 + INLINE_BYTES / Long.BYTES];
    private final MpiBuffer frame = MpiBuffer.of(words);
    private final MpiBuffer length = frame.slice(0, 1);
    private final MpiBuffer inline = frame.as(Datatype.BYTE, 1, INLINE_BYTES);

    /** The frame as each basic type. A broadcast sends it as the type of its data, which the runtime then compares. */
    private final Map<Datatype, MpiBuffer> typedFrames = new HashMap<>();

    CountExchange(Communicator ranks) {
        this.ranks = ranks;
    }

    void broadcast(MpiBuffer data, int root) {
        boolean atRoot = ranks.rank() == root;
        words[0] = data.byteSize();
        if (atRoot && data.byteSize() <= INLINE_BYTES) {
            data.copyTo(inline);
        }
        Datatype unit = TypeGeometry.unitOf(data.datatype());
        if (!typedFrames.containsKey(unit)) {
            typedFrames.put(unit, frame.as(Datatype.BYTE).as(unit));
        }
        ranks.broadcast(requireNonNull(typedFrames.get(unit)), root);
        long coming = words[0];
        if (coming <= INLINE_BYTES && coming > data.byteSize()) {
            throw ERR_TRUNCATE.error("the root broadcast " + coming + " bytes, but this rank has room for "
                    + data.byteSize() + "; give all ranks the same count");
        }
        try {
            if (coming > INLINE_BYTES) {
                ranks.broadcast(BufferViewCache.firstBytes(data, coming), root);
            } else if (!atRoot) {
                inline.slice(0, coming).copyTo(data);
            }
        } catch (RuntimeException e) {
            throw RuntimeAccess.abandonCall(ranks, "bcast", e);
        }
    }

    /** The blocks are null except at the root, as they are for {@link #scatter}. */
    void gather(MpiBuffer own, @Nullable List<MpiBuffer> blocks, int root) {
        words[0] = describe(own);
        long[] coming = new long[blocks == null ? 0 : blocks.size()];
        ranks.gather(length, blocks == null ? null : MpiBuffer.of(coming), root);
        try {
            ranks.gatherv(own, blocks == null ? null : roomFor(coming, blocks), root);
        } catch (RuntimeException e) {
            throw RuntimeAccess.abandonCall(ranks, "gatherv", e);
        }
    }

    void scatter(@Nullable List<MpiBuffer> blocks, MpiBuffer own, int root) {
        ranks.scatter(
                blocks == null
                        ? null
                        : MpiBuffer.of(blocks.stream()
                                .mapToLong(CountExchange::describe)
                                .toArray()),
                length,
                root);
        try {
            ranks.scatterv(blocks, roomFor(words[0], own), root);
        } catch (RuntimeException e) {
            throw RuntimeAccess.abandonCall(ranks, "scatterv", e);
        }
    }

    private static List<MpiBuffer> roomFor(long[] descriptions, List<MpiBuffer> blocks) {
        return IntStream.range(0, descriptions.length)
                .mapToObj(rank -> roomFor(descriptions[rank], blocks.get(rank)))
                .toList();
    }

    private static long describe(MpiBuffer block) {
        return (long) BufferChecks.elementOf(block).id() << TYPE_SHIFT | block.byteSize();
    }

    /**
     * Cuts a buffer to the length that is coming. One of the wrong type stays whole, so that the runtime refuses it.
     */
    private static MpiBuffer roomFor(long description, MpiBuffer room) {
        return Primitive.withId(description >>> TYPE_SHIFT).matches(BufferChecks.elementOf(room))
                ? BufferViewCache.firstBytes(room, description & ((1L << TYPE_SHIFT) - 1))
                : room;
    }
}
