package io.jmpi;

import static java.util.Objects.requireNonNull;

import io.jmpi.runtime.coll.Call;
import io.jmpi.runtime.coll.CallSignature;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of collectives whose blocks are of one length, and has their schedules planned. */
final class CollArgs {
    /** As the offset of one buffer in another, says that they are separate. */
    static final long APART = -1;

    private final PointToPoint calls;
    private final CollModule conductor;
    private final int rank;
    private final int size;
    private final CallCache recent = new CallCache();

    CollArgs(PointToPoint calls, CollModule conductor) {
        this.calls = calls;
        this.conductor = conductor;
        this.rank = calls.members.rank();
        this.size = calls.members.size();
    }

    /** Each argument is null, or 0, if the collective has no such thing. */
    CheckedCall of(Collective collective, @Nullable MpiBuffer in, @Nullable MpiBuffer out, @Nullable Op op, int root) {
        calls.checkOpen();
        CheckedCall invocation = recent.find(collective, in, out, op, root);
        if (invocation == null) {
            invocation = check(collective, in, out, op, root);
            recent.add(collective, in, out, op, root, invocation);
        }
        return invocation;
    }

    /** Begins a call that has a root. */
    static boolean isRoot(PointToPoint calls, int root) {
        calls.checkOpen();
        calls.checkRank("root", root);
        return root == calls.members.rank();
    }

    static <T> T required(Collective collective, @Nullable T argument) {
        if (argument == null) {
            throw new IllegalArgumentException(
                    "the root of " + collective + " was given null; only other ranks can do without that buffer");
        }
        return argument;
    }

    /** Where in the input a reduceScatter in place leaves its result: at the start, or on the rank's own block. */
    static long offsetOfResult(MpiBuffer in, MpiBuffer out, long ownBlock) {
        return out.byteSize() > 0 && io.jmpi.runtime.datatype.Aliasing.liesIn(out.ref, in.ref, 0)
                ? 0
                : offsetIn(Collective.REDUCE_SCATTER, out, in, ownBlock);
    }

    /** Returns {@code offset} if one buffer lies just there in the other, or else {@link #APART}. */
    static long offsetIn(Collective collective, MpiBuffer part, MpiBuffer whole, long offset) {
        if (part.byteSize() > 0 && io.jmpi.runtime.datatype.Aliasing.liesIn(part.ref, whole.ref, offset)) {
            return offset;
        }
        if (Aliasing.overlap(part, whole)) {
            throw new IllegalArgumentException(
                    "the two buffers of " + collective + " partly overlap; give separate ones, or to work in place "
                            + (part.byteSize() == whole.byteSize()
                                    ? "the same, of one datatype"
                                    : "this rank's slice of the larger"));
        }
        return APART;
    }

    static void checkFit(Collective collective, MpiBuffer block, MpiBuffer all, int blocks) {
        if (all.byteSize() != block.byteSize() * blocks
                || (block.byteSize() > 0 && !block.datatype().primitive.matches(all.datatype().primitive))) {
            throw new IllegalArgumentException(collective + " has a block of " + amountOf(block)
                    + ", which does not go with a buffer of " + amountOf(all) + "; give one of the same type, and "
                    + (blocks == 1 ? "as long" : blocks + " times as long"));
        }
    }

    /** A function is given elements as the input lays them out, and writes its results there. */
    static TypedOp arithmeticOf(Op op, MpiBuffer in) {
        TypedOp arithmetic = op.arithmetic(in.datatype());
        if (arithmetic instanceof UserOp && io.jmpi.runtime.datatype.Aliasing.overlapsItself(in.ref)) {
            throw new IllegalArgumentException("an operator's function cannot work on " + amountOf(in)
                    + ", whose values overlap each other; copy them into a buffer in which they do not");
        }
        return arithmetic;
    }

    static BufferRef areaOf(MpiBuffer buffer) {
        return buffer.ref;
    }

    static String amountOf(MpiBuffer buffer) {
        return buffer.count() + " " + buffer.datatype();
    }

    private CheckedCall check(
            Collective collective, @Nullable MpiBuffer in, @Nullable MpiBuffer out, @Nullable Op op, int root) {
        boolean atRoot = isRoot(calls, root);
        return switch (collective) {
            case BARRIER -> new CheckedCall(conductor.barrier(), List.of(), List.of());
            case BROADCAST ->
                move(
                        collective,
                        requireNonNull(in, "buffer").byteSize(),
                        root,
                        atRoot ? in : null,
                        atRoot ? null : in,
                        APART);
            case REDUCE ->
                reduce(
                        collective,
                        requireNonNull(in, "in"),
                        atRoot ? required(collective, out) : null,
                        requireNonNull(op, "op"),
                        root);
            case ALL_REDUCE, SCAN, EXCLUSIVE_SCAN ->
                reduce(
                        collective,
                        requireNonNull(in, "in"),
                        requireNonNull(out, "out"),
                        requireNonNull(op, "op"),
                        root);
            case REDUCE_SCATTER ->
                reduceScatter(requireNonNull(in, "in"), requireNonNull(out, "out"), requireNonNull(op, "op"));
            case GATHER ->
                gather(collective, requireNonNull(in, "in"), atRoot ? required(collective, out) : null, root);
            case ALL_GATHER -> gather(collective, requireNonNull(in, "in"), requireNonNull(out, "out"), root);
            case SCATTER -> scatter(atRoot ? required(collective, in) : null, requireNonNull(out, "out"), root);
            case ALL_TO_ALL -> allToAll(requireNonNull(in, "in"), requireNonNull(out, "out"));
        };
    }

    private CheckedCall reduce(Collective collective, MpiBuffer in, @Nullable MpiBuffer out, Op op, int root) {
        TypedOp arithmetic = arithmeticOf(op, in);
        if (out != null) {
            checkReducible(collective, in, out, 1, arithmetic);
        }
        return invoke(
                collective,
                in.byteSize(),
                root,
                in,
                out,
                out == null ? APART : offsetIn(collective, out, in, 0),
                arithmetic);
    }

    private CheckedCall reduceScatter(MpiBuffer in, MpiBuffer out, Op op) {
        TypedOp arithmetic = arithmeticOf(op, in);
        checkReducible(Collective.REDUCE_SCATTER, in, out, size, arithmetic);
        long at = offsetOfResult(in, out, rank * out.byteSize());
        return invoke(Collective.REDUCE_SCATTER, out.byteSize(), 0, in, out, at, arithmetic);
    }

    private CheckedCall gather(Collective collective, MpiBuffer in, @Nullable MpiBuffer all, int root) {
        return move(collective, in.byteSize(), root, in, all, offsetOfBlock(collective, in, all));
    }

    private CheckedCall scatter(@Nullable MpiBuffer all, MpiBuffer out, int root) {
        return move(Collective.SCATTER, out.byteSize(), root, all, out, offsetOfBlock(Collective.SCATTER, out, all));
    }

    private CheckedCall allToAll(MpiBuffer in, MpiBuffer out) {
        checkFit(Collective.ALL_TO_ALL, in, out, 1);
        if (in.count() % size != 0 || out.count() % size != 0) {
            throw new IllegalArgumentException("allToAll cannot cut " + amountOf(in.count() % size == 0 ? out : in)
                    + " into " + size + " equal blocks; give a multiple of that, or lists of blocks");
        }
        return move(
                Collective.ALL_TO_ALL, in.byteSize() / size, 0, in, out, offsetIn(Collective.ALL_TO_ALL, in, out, 0));
    }

    private long offsetOfBlock(Collective collective, MpiBuffer block, @Nullable MpiBuffer all) {
        if (all == null) {
            return APART;
        }
        checkFit(collective, block, all, size);
        return offsetIn(collective, block, all, rank * block.byteSize());
    }

    private CheckedCall move(
            Collective collective,
            long blockBytes,
            int root,
            @Nullable MpiBuffer in,
            @Nullable MpiBuffer out,
            long at) {
        return invoke(collective, blockBytes, root, in, out, at, null);
    }

    /**
     * Puts a call together from at least one buffer.
     *
     * @param at where the shorter buffer lies in the longer, or {@link #APART}
     */
    private CheckedCall invoke(
            Collective collective,
            long blockBytes,
            int root,
            @Nullable MpiBuffer in,
            @Nullable MpiBuffer out,
            long at,
            @Nullable TypedOp arithmetic) {
        MpiBuffer source = requireNonNull(in == null ? out : in);
        MpiBuffer target = out == null ? source : out;
        long width = arithmetic == null ? 1 : arithmetic.elementBytes();
        boolean gathers = source.byteSize() < target.byteSize();
        boolean separate = at == APART && in != null && out != null;
        BufferOffset from = new BufferOffset(0, gathers ? Math.max(0, at) : 0, width, false);
        BufferOffset to = new BufferOffset(separate ? 1 : 0, gathers ? 0 : Math.max(0, at), width, false);
        MpiBuffer longer = source.byteSize() > target.byteSize() ? source : target;
        BufferRef[] areas =
                separate ? new BufferRef[] {areaOf(source), areaOf(target)} : new BufferRef[] {areaOf(longer)};
        ScheduleKey shape = new ScheduleKey(
                collective,
                blockBytes / width,
                root,
                from,
                to,
                arithmetic == null ? 1 : arithmetic.workingBytes(),
                arithmetic == null || arithmetic.reduction() != Reduction.NON_COMMUTATIVE_FUNCTION);
        Primitive type = (source.datatype().primitive == Primitive.BYTE ? target : source).datatype().primitive;
        long signature = CallSignature.of(collective, type, blockBytes, root);
        // The root of a scatter in place writes nothing, so its buffer may be read-only.
        boolean writes = out != null && (separate || in == null || collective != Collective.SCATTER);
        if (writes) {
            io.jmpi.runtime.datatype.Aliasing.checkWrittenOnce(collective.toString(), (separate ? target : longer).ref);
        }
        return new CheckedCall(
                new Call(
                        conductor.schedules().of(shape),
                        arithmetic == null ? signature : CallSignature.with(signature, arithmetic.reduction()),
                        areas,
                        arithmetic),
                in == null ? List.of() : List.of(in),
                writes ? List.of(separate ? target : longer) : List.of());
    }

    static void checkReducible(Collective collective, MpiBuffer in, MpiBuffer out, int blocks, TypedOp arithmetic) {
        if (in.datatype().map.primitive() != out.datatype().map.primitive()
                || in.byteSize() != out.byteSize() * blocks
                || out.byteSize() % arithmetic.elementBytes() != 0) {
            throw new IllegalArgumentException(collective + " cannot reduce " + amountOf(in) + " into " + amountOf(out)
                    + "; give buffers of one type and "
                    + (blocks == 1 ? "count" : "an input " + blocks + " times as long as the output"));
        }
    }
}
