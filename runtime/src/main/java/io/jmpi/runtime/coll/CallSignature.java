package io.jmpi.runtime.coll;

import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Reduction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * What all ranks must agree on in a collective, packed into the header data that each of its messages carries. A root
 * or a length too large for its field wraps round; the length of each message is checked besides.
 *
 * <pre>
 * | collective:4 | uneven:1 | type:5 | reduction:4 | root, internal call or blocks' digest:16 | bytes or window:34 |
 * </pre>
 *
 * <p>In header data, the last three fields are combined by exclusive or with a digest of the communicator's earlier
 * collectives. A receiver with the same history recovers the signature. Any other receiver gets a garbled one.
 */
@SuppressWarnings("EnumOrdinal") // all ranks run the same version
final class CallSignature {
    private static final BitField AMOUNT = new BitField(0, 34);
    private static final BitField DETAIL = new BitField(34, 16);
    private static final BitField REDUCTION = new BitField(50, 4);
    private static final BitField TYPE = new BitField(54, 5);
    private static final BitField UNEVEN = new BitField(59, 1);
    private static final BitField KIND = new BitField(60, 4);
    private static final BitField MASKED = new BitField(0, 54);
    private static final int INTERNAL = 15;

    /** The type of gathered blocks whose types differ. Only a root that gives BYTE accepts them. */
    private static final int MIXED_TYPES = 31;

    /** Lengths of ranks that disagree are unlikely to be further apart than this, and garbled ones very likely are. */
    private static final long PLAUSIBLE_DIFFERENCE_BYTES = 1 << 24;

    private CallSignature() {}

    private record BitField(int shift, int bits) {
        long of(long value) {
            return (value & ((1L << bits) - 1)) << shift;
        }

        long in(long signature) {
            return (signature >>> shift) & ((1L << bits) - 1);
        }
    }

    /** {@code bytes} is the length of the vector, or of one rank's block. An empty one has no type. */
    static long of(Collective collective, Primitive type, long bytes, int root) {
        return KIND.of(collective.ordinal())
                | TYPE.of(bytes == 0 ? Primitive.BYTE.id() : type.id())
                | DETAIL.of(root)
                | AMOUNT.of(bytes);
    }

    /** For blocks whose lengths all ranks know. Their types are needed only if those differ. */
    static long of(Collective collective, Primitive type, long[] blockBytes, LongStream blockTypes) {
        int digest = Digest.of(LongStream.concat(LongStream.of(blockBytes), blockTypes));
        return of(collective, type, LongStream.of(blockBytes).sum(), digest) | UNEVEN.of(1);
    }

    /** For blocks of which only their sender and their receiver know the length and the type. */
    static long ofPrivateBlocks(Collective collective, int root) {
        return of(collective, Primitive.BYTE, 0, root) | UNEVEN.of(1);
    }

    static long with(long signature, Reduction reduction) {
        return signature | REDUCTION.of(reduction.ordinal());
    }

    static long of(InternalCollective kind, long window) {
        return KIND.of(INTERNAL) | DETAIL.of(kind.ordinal()) | AMOUNT.of(window);
    }

    /** The signature of a message with a block of that type. */
    static long forBlock(long signature, Primitive type) {
        return UNEVEN.in(signature) == 1 && TYPE.in(signature) == Primitive.BYTE.id()
                ? signature | TYPE.of(type.id())
                : signature;
    }

    /** Leaves out the type of data that is only moved, since some ranks may give that as BYTE. */
    static long sharedPart(long signature, boolean reduces) {
        return reduces ? signature : untyped(signature);
    }

    /** An exclusive or with this mask turns a signature into header data, and back. */
    static long maskOf(long historyDigest) {
        return MASKED.of(historyDigest);
    }

    /**
     * Whether a peer's signature, which does not agree with {@code own}, seems to have been garbled by another history.
     * The answer decides only how the disagreement is described.
     */
    static boolean isGarbled(long theirs, long own, int ranks) {
        Collective collective = collectiveOf(theirs);
        if (UNEVEN.in(theirs) == 1
                && (collective == Collective.ALL_GATHER || collective == Collective.REDUCE_SCATTER)) {
            return Math.abs(AMOUNT.in(theirs) - AMOUNT.in(own)) > PLAUSIBLE_DIFFERENCE_BYTES;
        }
        return DETAIL.in(theirs) >= (collective == null ? InternalCollective.values().length : ranks);
    }

    /**
     * The signature with which a rank passes on what it has received. In a scatter, it has the root's type. Otherwise
     * it has the type of all data so far, which in a gather may be {@link #MIXED_TYPES}.
     */
    static long relaying(long own, long received) {
        long type = TYPE.in(received);
        if (!isEven(own, Collective.SCATTER)) {
            if (UNEVEN.in(own) == 1 || isBytes(received)) {
                return own;
            }
            type = isBytes(own) || TYPE.in(own) == type ? type : MIXED_TYPES;
        }
        return untyped(own) | TYPE.of(type);
    }

    /** What a rank compares a message with. A rank that only passes blocks of a gather on takes every type. */
    static long expectedAt(long own, int rank) {
        return isEven(own, Collective.GATHER) && DETAIL.in(own) != rank ? untyped(own) : own;
    }

    /** What any two ranks must agree on. In a gather or a scatter, a rank's type need only match the root's. */
    static long betweenAnyRanks(long own) {
        return isEven(own, Collective.GATHER) || isEven(own, Collective.SCATTER) ? untyped(own) : own;
    }

    /** Data that is only moved may be of any type where another rank says BYTE. */
    static boolean agree(long one, long other) {
        if (one == other) {
            return true;
        }
        Collective collective = collectiveOf(one);
        return ((one ^ other) & ~TYPE.of(-1)) == 0
                && collective != null
                && !collective.reduces()
                && (isBytes(one) || isBytes(other));
    }

    static String describe(long signature) {
        Collective collective = collectiveOf(signature);
        int detail = (int) DETAIL.in(signature);
        if (collective == null) {
            return KIND.in(signature) == INTERNAL && detail < InternalCollective.values().length
                    ? InternalCollective.values()[detail].describe(AMOUNT.in(signature))
                    : "an unknown collective";
        }
        int reduction = (int) Math.min(REDUCTION.in(signature), Reduction.values().length - 1L);
        String root = switch (collective) {
            case BROADCAST, SCATTER -> " from root " + detail;
            case REDUCE, GATHER -> " to root " + detail;
            default -> "";
        };
        return collective
                + (UNEVEN.in(signature) == 1 && !collective.reduces() ? "v" : "")
                + describeData(collective, signature)
                + (collective.reduces() ? " with " + Reduction.values()[reduction] : "")
                + root;
    }

    private static String describeData(Collective collective, long signature) {
        Primitive type = typeOf(signature);
        String amount = AMOUNT.in(signature) / type.bytes + " " + (type == Primitive.BYTE ? "bytes" : type)
                + (TYPE.in(signature) == MIXED_TYPES ? " of differing types" : "");
        if (UNEVEN.in(signature) == 0) {
            return switch (collective) {
                case BARRIER -> "";
                case REDUCE_SCATTER, GATHER, SCATTER, ALL_GATHER, ALL_TO_ALL -> " of " + amount + " per rank";
                default -> " of " + amount;
            };
        }
        return collective == Collective.ALL_GATHER || collective == Collective.REDUCE_SCATTER
                ? " of " + amount + " in blocks with the checksum " + DETAIL.in(signature)
                : type == Primitive.BYTE ? "" : " of " + type;
    }

    private static @Nullable Collective collectiveOf(long signature) {
        int kind = (int) KIND.in(signature);
        return kind < Collective.values().length ? Collective.values()[kind] : null;
    }

    private static boolean isEven(long signature, Collective collective) {
        return UNEVEN.in(signature) == 0 && KIND.in(signature) == collective.ordinal();
    }

    private static boolean isBytes(long signature) {
        return TYPE.in(signature) == Primitive.BYTE.id();
    }

    private static long untyped(long signature) {
        return signature & ~TYPE.of(-1);
    }

    private static Primitive typeOf(long signature) {
        return Primitive.withId(TYPE.in(signature));
    }
}
