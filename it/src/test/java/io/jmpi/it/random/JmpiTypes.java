package io.jmpi.it.random;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.random.Step.Blocks;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Turns a program's types, buffers and operators into those of {@code io.jmpi}. */
final class JmpiTypes {
    private JmpiTypes() {}

    static Datatype of(Element element) {
        return switch (element) {
            case BYTE -> Datatype.BYTE;
            case SHORT -> Datatype.SHORT;
            case INT -> Datatype.INT;
            case LONG -> Datatype.LONG;
            case FLOAT -> Datatype.FLOAT;
            case DOUBLE -> Datatype.DOUBLE;
        };
    }

    static Datatype of(Element element, Layout layout) {
        Datatype value = of(element);
        int runs = layout.runs();
        int stride = layout.run() + layout.gap();
        long extent = (long) layout.extent() * element.bytes;
        long[] lengths = layout.starts().mapToLong(_ -> layout.run()).toArray();
        return switch (layout.shape()) {
            case PLAIN -> value;
            case CONTIGUOUS -> Datatype.contiguous(layout.size(), value);
            case VECTOR -> Datatype.vector(runs, layout.run(), stride, value).resized(0, extent);
            case SUBARRAY ->
                Datatype.subarray(
                        new long[] {runs, stride},
                        new long[] {runs, layout.run()},
                        new long[] {0, layout.gap()},
                        value);
            case INDEXED ->
                Datatype.indexed(lengths, layout.starts().asLongStream().toArray(), value)
                        .resized(0, extent);
            case STRUCT ->
                Datatype.struct(
                                lengths,
                                layout.starts()
                                        .mapToLong(start -> (long) start * element.bytes)
                                        .toArray(),
                                Collections.nCopies(runs, value).toArray(Datatype[]::new))
                        .resized(0, extent);
        };
    }

    static MpiBuffer view(Storage storage) {
        return view(storage, 0, storage.spec.count());
    }

    static List<MpiBuffer> views(Storage storage, Blocks blocks) {
        return IntStream.range(0, blocks.counts().size())
                .mapToObj(block -> view(
                        storage, blocks.offsets().get(block), blocks.counts().get(block)))
                .toList();
    }

    /** All blocks as one buffer, for the calls whose blocks follow each other without a gap. */
    static MpiBuffer joined(Storage storage, Blocks blocks) {
        return view(
                storage,
                Collections.min(blocks.offsets()),
                blocks.counts().stream().mapToInt(Integer::intValue).sum());
    }

    static Op of(Operator operator, BufferSpec like, boolean throwing) {
        Op.Combiner function = (left, right, count, _) -> operator.combine(like, left, right, count, throwing);
        return switch (operator) {
            case SUM -> Op.SUM;
            case PROD -> Op.PROD;
            case MIN -> Op.MIN;
            case MAX -> Op.MAX;
            case BAND -> Op.BAND;
            case BOR -> Op.BOR;
            case BXOR -> Op.BXOR;
            case REPLACE -> Op.REPLACE;
            case NO_OP -> Op.NO_OP;
            case USER_SUM -> Op.commutative(function);
            case USER_ORDERED -> Op.nonCommutative(function);
        };
    }

    private static MpiBuffer view(Storage storage, int offset, int count) {
        Layout layout = storage.spec.layout();
        return storage.whole()
                .as(
                        of(storage.spec.element(), layout),
                        storage.spec.lead() + (long) offset * layout.extent(),
                        layout.scale(count));
    }
}
