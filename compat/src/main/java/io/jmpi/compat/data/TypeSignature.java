package io.jmpi.compat.data;

import java.util.ArrayDeque;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The basic elements of a datatype, in the order in which they travel. No method recurses, since a program may nest
 * thousands of structs whose bytes are still one run.
 *
 * @param width the size of each number, of which a complex element has two, or {@link #MIXED}
 * @param runs empty for a single basic element, or for none
 */
public record TypeSignature(long bytes, long elements, int width, List<Repeat> runs) {
    /** What {@link #elementsIn} returns for bytes that end inside an element. */
    public static final long BROKEN = -1;

    /** The width of a signature whose numbers differ in size. */
    public static final int MIXED = 0;

    /** Copies of one signature. */
    record Repeat(long count, TypeSignature item) {
        long bytes() {
            return count * item.bytes;
        }
    }

    /** Visits consecutive numbers of one size. */
    @FunctionalInterface
    public interface NumberVisitor {
        void visit(long position, long length, int width);
    }

    static TypeSignature basic(int bytes, int width) {
        return new TypeSignature(bytes, 1, width, List.of());
    }

    static TypeSignature of(List<Repeat> runs) {
        List<Repeat> filled = runs.stream().filter(run -> run.bytes() > 0).toList();
        int width = filled.isEmpty() ? 1 : filled.getFirst().item.width;
        return new TypeSignature(
                filled.stream().mapToLong(Repeat::bytes).sum(),
                filled.stream().mapToLong(run -> run.count * run.item.elements).sum(),
                filled.stream().allMatch(run -> run.item.width == width) ? width : MIXED,
                filled);
    }

    TypeSignature times(long count) {
        return count == 1 ? this : of(List.of(new Repeat(count, this)));
    }

    /** How many basic elements a message of that length holds. */
    public long elementsIn(long length) {
        return convert(length, TypeSignature::bytes, TypeSignature::elements);
    }

    /** The length of a message of that many basic elements. */
    public long lengthOf(long count) {
        return convert(count, TypeSignature::elements, TypeSignature::bytes);
    }

    /** Visits the first {@code length} bytes of a message of this signature, in order. */
    public void forEachRun(long length, NumberVisitor visitor) {
        ArrayDeque<Repeat> rest = new ArrayDeque<>();
        rest.push(new Repeat(Math.ceilDiv(length, Math.max(1, bytes)), this));
        for (long position = 0; position < length; ) {
            Repeat run = rest.pop();
            if (run.item.width != MIXED) {
                visitor.visit(position, Math.min(run.bytes(), length - position), run.item.width);
                position += run.bytes();
            } else {
                if (run.count > 1) {
                    rest.push(new Repeat(run.count - 1, run.item));
                }
                run.item.runs.reversed().forEach(rest::push);
            }
        }
    }

    /** Converts the size of a message from bytes to basic elements, or back. */
    private long convert(long size, ToLongFunction<TypeSignature> from, ToLongFunction<TypeSignature> to) {
        if (bytes == 0) {
            return 0;
        }
        long converted = 0;
        long rest = size;
        for (TypeSignature level = this; ; ) {
            converted += rest / from.applyAsLong(level) * to.applyAsLong(level);
            rest %= from.applyAsLong(level);
            if (rest == 0 || level.runs.isEmpty()) {
                return rest == 0 ? converted : BROKEN;
            }
            for (Repeat run : level.runs) {
                level = run.item;
                if (rest < run.count * from.applyAsLong(level)) {
                    break;
                }
                rest -= run.count * from.applyAsLong(level);
                converted += run.count * to.applyAsLong(level);
            }
        }
    }
}
