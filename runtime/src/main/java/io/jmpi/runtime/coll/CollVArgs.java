package io.jmpi.runtime.coll;

import static java.util.Objects.requireNonNull;

import io.jmpi.runtime.coll.CollCall.UnevenBlocks;
import io.jmpi.runtime.coll.plan.Blocks;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Collective;
import io.jmpi.runtime.coll.plan.ScheduleKey;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.BufferViews;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.TypedOp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of one call of a collective whose blocks may differ in length: MPI's v and w forms. */
public final class CollVArgs {
    private final CollModule comm;
    private final Collective collective;
    private final int root;
    private final int rank;
    private final int size;
    private final List<BufferRef> buffers = new ArrayList<>();
    private final List<BufferRef> read = new ArrayList<>();
    private final List<BufferRef> written = new ArrayList<>();

    /** The arguments that lie within another. They are none of the buffers, but may have streams of their own. */
    private final List<BufferRef> aliases = new ArrayList<>(0);

    /** The root must be a rank of the communicator, and 0 if the collective has none. */
    public CollVArgs(CollModule comm, Collective collective, int root) {
        this.comm = comm;
        this.collective = collective;
        this.root = root;
        this.rank = comm.members.rank();
        this.size = comm.members.size();
    }

    public CollCall gather(BufferRef in, @Nullable List<@Nullable BufferRef> out) {
        return gather(in, rank == root ? perRank(out) : List.of(), CallSignature.ofPrivateBlocks(collective, root));
    }

    public CollCall allGather(BufferRef in, @Nullable List<@Nullable BufferRef> out) {
        List<BufferRef> all = perRank(requireNonNull(out, "out"));
        long[] lengths = all.stream().mapToLong(block -> block.byteSize).toArray();
        List<Primitive> types = all.stream()
                .filter(block -> block.byteSize > 0)
                .map(block -> block.type.primitive)
                .toList();
        boolean mixed = types.stream().distinct().count() > 1;
        long signature = CallSignature.of(
                collective,
                mixed || types.isEmpty() ? Primitive.BYTE : types.getFirst(),
                lengths,
                mixed ? types.stream().mapToLong(Primitive::id) : LongStream.empty());
        return gather(in, all, signature, lengths);
    }

    public CollCall scatter(@Nullable List<@Nullable BufferRef> in, BufferRef out) {
        List<BufferRef> all = rank == root ? perRank(in) : List.of();
        Blocks sources = addAll(all, read);
        BufferOffset own = isInPlace(out, all) ? alias(out, sources.at(rank)) : add(out, written, 1);
        long signature = CallSignature.ofPrivateBlocks(collective, root);
        return assemble(out.byteSize, own, own, null, new UnevenBlocks(sources, sources), signature);
    }

    public CollCall allToAll(@Nullable List<@Nullable BufferRef> in, @Nullable List<@Nullable BufferRef> out) {
        List<BufferRef> outgoing = perRank(requireNonNull(in, "in"));
        List<BufferRef> incoming = perRank(requireNonNull(out, "out"));
        CollArgs.checkFit(collective, outgoing.get(rank), incoming.get(rank), 1);
        Blocks targets = addAll(incoming, written);
        BufferOffset[] offsets = new BufferOffset[size];
        for (int each = 0; each < size; each++) {
            BufferRef block = outgoing.get(each);
            boolean inPlace = block.byteSize == incoming.get(each).byteSize
                    && CollArgs.offsetIn(collective, block, incoming.get(each), 0) == 0;
            offsets[each] = inPlace ? alias(block, targets.at(each)) : add(block, read, 1);
        }
        Blocks sources = new Blocks(each -> offsets[each], each -> outgoing.get(each).byteSize);
        long signature = CallSignature.ofPrivateBlocks(collective, root);
        return assemble(0, offsets[0], offsets[0], null, new UnevenBlocks(sources, targets), signature);
    }

    public CollCall reduceScatter(BufferRef in, BufferRef out, long[] counts, TypedOp op) {
        CollArgs.checkOperands(op, in);
        long[] lengths = lengthsOf(counts.clone(), in);
        long width = op.elementBytes();
        CollArgs.checkReducible(collective, BufferViews.slice(in, 0, counts[rank]), out, 1, op);
        long ownBlock = Arrays.stream(lengths, 0, rank).sum();
        long at = CollArgs.offsetOfResult(in, out, ownBlock);
        BufferOffset start = add(in, at == CollArgs.APART ? read : written, width);
        BufferOffset result = at == CollArgs.APART ? add(out, written, width) : alias(out, start.plus(at / width));
        Blocks sources = Blocks.packed(start, size, each -> lengths[each] / width);
        long signature = CallSignature.of(collective, in.type.primitive, lengths, LongStream.empty());
        return assemble(0, start, result, op, new UnevenBlocks(sources, sources, lengths), signature);
    }

    private CollCall gather(BufferRef in, List<BufferRef> all, long signature, long... lengths) {
        Blocks targets = addAll(all, written);
        BufferOffset own = isInPlace(in, all) ? alias(in, targets.at(rank)) : add(in, read, 1);
        return assemble(in.byteSize, own, own, null, new UnevenBlocks(targets, targets, lengths), signature);
    }

    private CollCall assemble(
            long count, BufferOffset in, BufferOffset out, @Nullable TypedOp op, UnevenBlocks blocks, long signature) {
        Aliasing.checkApart(collective.toString(), read, written);
        read.addAll(aliases);
        ScheduleKey shape = CollArgs.shapeOf(collective, count, root, in, out, op);
        return comm.select(
                new CollCall(shape, op, blocks, signature, buffers.toArray(new BufferRef[0]), read, written));
    }

    private BufferOffset add(BufferRef buffer, List<BufferRef> use, long width) {
        use.add(buffer);
        buffers.add(buffer);
        return BufferOffset.of(buffers.size() - 1, width);
    }

    private BufferOffset alias(BufferRef argument, BufferOffset place) {
        if (argument.stream != null) {
            aliases.add(argument);
        }
        return place;
    }

    private Blocks addAll(List<BufferRef> blocks, List<BufferRef> use) {
        int first = buffers.size();
        use.addAll(blocks);
        buffers.addAll(blocks);
        return new Blocks(each -> BufferOffset.of(first + each, 1), each -> blocks.get(each).byteSize);
    }

    private List<BufferRef> perRank(@Nullable List<@Nullable BufferRef> given) {
        List<BufferRef> blocks = new ArrayList<>();
        for (BufferRef block : CollArgs.requiredAtRoot(collective, given)) {
            if (block == null) {
                throw new NullPointerException(
                        collective + "v was given null as block " + blocks.size() + "; give an empty buffer");
            }
            blocks.add(block);
        }
        if (blocks.size() != size) {
            throw new IllegalArgumentException(collective + "v was given " + blocks.size()
                    + " blocks; give one for each of the " + size + " ranks, empty if need be");
        }
        return blocks;
    }

    private long[] lengthsOf(long[] counts, BufferRef in) {
        if (counts.length != size
                || LongStream.of(counts).anyMatch(count -> count < 0 || count > in.count)
                || LongStream.of(counts).sum() != in.count) {
            throw new IllegalArgumentException("reduceScatter cannot cut " + in + " into " + Arrays.toString(counts)
                    + "; give a count for each of the " + size + " ranks, that add up to the input");
        }
        return LongStream.of(counts).map(count -> count * in.type.byteSize).toArray();
    }

    /** Whether this rank has the list of all blocks, and its own block is the one in that list. */
    private boolean isInPlace(BufferRef own, List<BufferRef> all) {
        if (all.isEmpty()) {
            return false;
        }
        CollArgs.checkFit(collective, own, all.get(rank), 1);
        return CollArgs.offsetIn(collective, own, all.get(rank), 0) == 0;
    }
}
