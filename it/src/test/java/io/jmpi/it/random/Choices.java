package io.jmpi.it.random;

import io.jmpi.it.random.BufferSpec.Kind;
import io.jmpi.it.random.Layout.Shape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The random choices that all kinds of step have in common. */
final class Choices {
    /** The sizes in bytes at which a transport or a collective changes its protocol. */
    private static final int[] SMALL_LIMITS = {0, 8, 32, 64, 256, 1 << 10};

    private static final int[] MEDIUM_LIMITS = {2 << 10, 4 << 10, 8 << 10, 16 << 10, 32 << 10, 64 << 10};
    private static final int[] LARGE_LIMITS = {128 << 10, 256 << 10, 512 << 10, 1 << 20};

    /** The specification of this class fixes its sequence, so a seed means the same program on every JDK. */
    private final Random random;

    private int buffers;

    Choices(long seed) {
        this.random = new Random(new SplittableRandom(seed).nextLong());
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int cases) {
        return below(cases) == 0;
    }

    <T> T of(List<T> options) {
        return options.get(below(options.size()));
    }

    <T> T of(T[] options) {
        return options[below(options.length)];
    }

    <T> T of(T[] options, Predicate<T> allowed) {
        return of(Stream.of(options).filter(allowed).toList());
    }

    List<Integer> permutation(int size) {
        List<Integer> order = new ArrayList<>(IntStream.range(0, size).boxed().toList());
        Collections.shuffle(order, random);
        return List.copyOf(order);
    }

    /** How many values make one element. */
    int elementSize() {
        return of(List.of(1, 1, 1, 2, 3, 4, 6, 8, 40));
    }

    /** A number of elements whose size is near one of the limits. Headers move some limits by a few dozen bytes. */
    int count(Element element, int size) {
        // Only wide elements make large buffers, since the oracle's time grows with the number of values.
        int[] limits =
                element.bytes >= Integer.BYTES && oneIn(16) ? LARGE_LIMITS : oneIn(2) ? MEDIUM_LIMITS : SMALL_LIMITS;
        int bytes = limits[below(limits.length)];
        if (oneIn(3)) {
            bytes += oneIn(2) ? below(257) - 128 : below(bytes + 1) - bytes / 2;
        }
        return Math.max(0, bytes / (element.bytes * size) + below(3) - 1);
    }

    Layout layout(int size) {
        return oneIn(3) ? derivedLayout(size) : Layout.plain(size);
    }

    Layout derivedLayout(int size) {
        Shape shape = of(Shape.values(), each -> each != Shape.PLAIN);
        int run = of(IntStream.rangeClosed(1, size)
                .filter(each -> size % each == 0)
                .boxed()
                .toList());
        return shape == Shape.CONTIGUOUS ? new Layout(shape, size, size, 0) : new Layout(shape, size, run, below(3));
    }

    BufferSpec buffer(Element element, Layout layout, int count) {
        // On a device each run of a type with gaps is a call of the driver.
        boolean manyRuns = layout.shape() != Shape.PLAIN && count * layout.runs() > 500;
        Kind kind = of(Kind.values(), each -> each != Kind.DEVICE || !manyRuns);
        return new BufferSpec(buffers++, random.nextInt(), kind, element, layout, count, oneIn(2) ? 0 : below(17));
    }

    Fault fault(Fault.Kind kind, int rank, boolean atSource) {
        return new Fault(kind, rank, atSource, micros(), micros());
    }

    /** Moves a buffer into the kind of memory that a fault needs. */
    static BufferSpec exposedTo(Fault fault, BufferSpec buffer) {
        return switch (fault.kind()) {
            case CLOSED_ARENA -> buffer.in(buffer.id() % 4 == 0 ? Kind.CONFINED : Kind.SHARED);
            case SHORTENED_FILE -> buffer.in(Kind.MAPPED_FILE);
            default -> buffer;
        };
    }

    private int micros() {
        return oneIn(5) ? 0 : 1 + below(1 << (3 + below(10)));
    }
}
