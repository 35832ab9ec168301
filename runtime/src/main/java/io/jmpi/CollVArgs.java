package io.jmpi;

import io.jmpi.runtime.coll.Call;
import io.jmpi.runtime.coll.CallSignature;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.coll.plan.Blocks;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Reduction;
import io.jmpi.runtime.op.TypedOp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks the arguments of the collectives whose blocks may differ, MPI's v and w forms, and has their schedules
 * planned.
 */
final class CollVArgs {
    private final PointToPoint calls;
    private final CollModule conductor;
    private final int rank;
    private final int size;

    /** The buffers of one call, each of which is an area. */
    private static final class Buffers {
        final List<BufferRef> areas = new ArrayList<>();
        final List<MpiBuffer> read = new ArrayList<>();
        final List<MpiBuffer> written = new ArrayList<>();

        BufferOffset add(MpiBuffer buffer, List<MpiBuffer> use) {
            use.add(buffer);
            areas.add(CollArgs.areaOf(buffer));
            return BufferOffset.of(areas.size() - 1, 1);
        }

        Blocks addAll(List<MpiBuffer> blocks, List<MpiBuffer> use) {
            int first = areas.size();
            blocks.forEach(block -> add(block, use));
            return new Blocks(
                    each -> BufferOffset.of(first + each, 1),
                    each -> blocks.get(each).byteSize());
        }
    }

    CollVArgs(PointToPoint calls, CollModule conductor) {
        this.calls = calls;
        this.conductor = conductor;
        this.rank = calls.members.rank();
        this.size = calls.members.size();
    }

    CheckedCall gather(MpiBuffer in, @Nullable List<MpiBuffer> out, int root) {
        List<MpiBuffer> all = CollArgs.isRoot(calls, root) ? perRank(Collective.GATHER, out) : List.of();
        return gather(Collective.GATHER, in, all, root, CallSignature.ofPrivateBlocks(Collective.GATHER, root));
    }

    CheckedCall allGather(MpiBuffer in, List<MpiBuffer> out) {
        calls.checkOpen();
        List<MpiBuffer> all = perRank(Collective.ALL_GATHER, Objects.requireNonNull(out, "out"));
        long[] lengths = all.stream().mapToLong(MpiBuffer::byteSize).toArray();
        List<Primitive> types = all.stream()
                .filter(block -> block.byteSize() > 0)
                .map(block -> block.datatype().primitive)
                .toList();
        boolean mixed = types.stream().distinct().count() > 1;
        long signature = CallSignature.of(
                Collective.ALL_GATHER,
                mixed || types.isEmpty() ? Primitive.BYTE : types.getFirst(),
                lengths,
                mixed ? types.stream().mapToLong(Primitive::id) : LongStream.empty());
        return gather(Collective.ALL_GATHER, in, all, 0, signature, lengths);
    }

    CheckedCall scatter(@Nullable List<MpiBuffer> in, MpiBuffer out, int root) {
        List<MpiBuffer> all = CollArgs.isRoot(calls, root) ? perRank(Collective.SCATTER, in) : List.of();
        Buffers buffers = new Buffers();
        Blocks sources = buffers.addAll(all, buffers.read);
        BufferOffset own = !all.isEmpty() && isInPlace(Collective.SCATTER, out, all.get(rank))
                ? sources.places().apply(rank)
                : buffers.add(out, buffers.written);
        ScheduleKey shape = new ScheduleKey(Collective.SCATTER, out.byteSize(), root, own, own, 1, true);
        return invoke(shape, sources, sources, CallSignature.ofPrivateBlocks(Collective.SCATTER, root), buffers, null);
    }

    CheckedCall allToAll(List<MpiBuffer> in, List<MpiBuffer> out) {
        calls.checkOpen();
        List<MpiBuffer> outgoing = perRank(Collective.ALL_TO_ALL, Objects.requireNonNull(in, "in"));
        List<MpiBuffer> incoming = perRank(Collective.ALL_TO_ALL, Objects.requireNonNull(out, "out"));
        CollArgs.checkFit(Collective.ALL_TO_ALL, outgoing.get(rank), incoming.get(rank), 1);
        Buffers buffers = new Buffers();
        Blocks targets = buffers.addAll(incoming, buffers.written);
        BufferOffset[] places = new BufferOffset[size];
        for (int each = 0; each < size; each++) {
            MpiBuffer block = outgoing.get(each);
            boolean inPlace = block.byteSize() == incoming.get(each).byteSize()
                    && CollArgs.offsetIn(Collective.ALL_TO_ALL, block, incoming.get(each), 0) == 0;
            places[each] = inPlace ? targets.places().apply(each) : buffers.add(block, buffers.read);
        }
        Blocks sources =
                new Blocks(each -> places[each], each -> outgoing.get(each).byteSize());
        ScheduleKey shape = new ScheduleKey(Collective.ALL_TO_ALL, 0, 0, places[0], places[0], 1, true);
        return invoke(shape, sources, targets, CallSignature.ofPrivateBlocks(Collective.ALL_TO_ALL, 0), buffers, null);
    }

    CheckedCall reduceScatter(MpiBuffer in, MpiBuffer out, long[] counts, Op op) {
        calls.checkOpen();
        TypedOp arithmetic = CollArgs.arithmeticOf(op, in);
        long[] lengths = lengthsOf(counts.clone(), in);
        long width = arithmetic.elementBytes();
        CollArgs.checkReducible(Collective.REDUCE_SCATTER, in.slice(0, counts[rank]), out, 1, arithmetic);
        long at =
                CollArgs.offsetOfResult(in, out, Arrays.stream(lengths, 0, rank).sum());
        Buffers buffers = new Buffers();
        BufferOffset start = BufferOffset.of(
                buffers.add(in, at == CollArgs.APART ? buffers.read : buffers.written)
                        .area(),
                width);
        BufferOffset result = at == CollArgs.APART
                ? BufferOffset.of(buffers.add(out, buffers.written).area(), width)
                : start.plus(at / width);
        Blocks sources = Blocks.packed(start, size, each -> lengths[each] / width);
        ScheduleKey shape = new ScheduleKey(
                Collective.REDUCE_SCATTER,
                0,
                0,
                start,
                result,
                arithmetic.workingBytes(),
                arithmetic.reduction() != Reduction.NON_COMMUTATIVE_FUNCTION);
        long signature =
                CallSignature.of(Collective.REDUCE_SCATTER, in.datatype().primitive, lengths, LongStream.empty());
        return invoke(
                shape,
                sources,
                sources,
                CallSignature.with(signature, arithmetic.reduction()),
                buffers,
                arithmetic,
                lengths);
    }

    private CheckedCall gather(
            Collective collective, MpiBuffer in, List<MpiBuffer> all, int root, long signature, long... lengths) {
        Buffers buffers = new Buffers();
        Blocks targets = buffers.addAll(all, buffers.written);
        BufferOffset own = !all.isEmpty() && isInPlace(collective, in, all.get(rank))
                ? targets.places().apply(rank)
                : buffers.add(in, buffers.read);
        return invoke(
                new ScheduleKey(collective, in.byteSize(), root, own, own, 1, true),
                targets,
                targets,
                signature,
                buffers,
                null,
                lengths);
    }

    private CheckedCall invoke(
            ScheduleKey shape,
            Blocks sources,
            Blocks targets,
            long signature,
            Buffers buffers,
            @Nullable TypedOp arithmetic,
            long... lengths) {
        io.jmpi.runtime.datatype.Aliasing.checkApart(
                shape.collective().toString(),
                buffers.read.stream().map(b -> b.ref).toList(),
                buffers.written.stream().map(b -> b.ref).toList());
        Call call = new Call(
                conductor.schedules().of(shape, sources, targets),
                signature,
                buffers.areas.toArray(new BufferRef[0]),
                arithmetic,
                lengths);
        return new CheckedCall(call, buffers.read, buffers.written);
    }

    private List<MpiBuffer> perRank(Collective collective, @Nullable List<MpiBuffer> blocks) {
        List<MpiBuffer> copy = new ArrayList<>(CollArgs.required(collective, blocks));
        if (copy.contains(null)) {
            throw new NullPointerException(
                    collective + "v was given null as block " + copy.indexOf(null) + "; give an empty buffer");
        }
        if (copy.size() != size) {
            throw new IllegalArgumentException(collective + "v was given " + copy.size()
                    + " blocks; give one for each of the " + size + " ranks, empty if need be");
        }
        return copy;
    }

    private long[] lengthsOf(long[] counts, MpiBuffer in) {
        if (counts.length != size
                || LongStream.of(counts).anyMatch(count -> count < 0 || count > in.count())
                || LongStream.of(counts).sum() != in.count()) {
            throw new IllegalArgumentException(
                    "reduceScatter cannot cut " + CollArgs.amountOf(in) + " into " + Arrays.toString(counts)
                            + "; give a count for each of the " + size + " ranks, that add up to the input");
        }
        return LongStream.of(counts)
                .map(count -> count * in.datatype().byteSize())
                .toArray();
    }

    private static boolean isInPlace(Collective collective, MpiBuffer own, MpiBuffer listed) {
        CollArgs.checkFit(collective, own, listed, 1);
        return CollArgs.offsetIn(collective, own, listed, 0) == 0;
    }
}
