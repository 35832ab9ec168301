package io.jmpi.compat.data;

import java.util.ArrayDeque;
import java.util.List;

/**
 * The basic elements of a datatype, in the order in which they travel. No method recurses, since a program may nest
 * thousands of structs whose bytes are still one run.
 *
 * @param width the size of each number, of which a complex element has two, or {@link #MIXED}
 * @param runs empty for a single basic element, or for none
 */
public record TypeSignature(long bytes, long elements, int width, List<Run> runs) {
    /** What {@link #elementsIn} returns for bytes that end inside an element. */
    public static final long BROKEN = -1;

    /** The width of a signature whose numbers differ in size. */
    public static final int MIXED = 0;

    /** Copies of one signature. */
    record Run(long count, TypeSignature item) {
        long bytes() {
            return count * item.bytes;
        }

        long elements() {
            return count * item.elements;
        }
    }

    /** Is shown consecutive numbers of one size. */
    @FunctionalInterface
    public interface NumberVisitor {
        void visit(long position, long length, int width);
    }

    static TypeSignature basic(int bytes, int width) {
        return new TypeSignature(bytes, 1, width, List.of());
    }

    static TypeSignature of(List<Run> runs) {
        List<Run> filled = runs.stream().filter(run -> run.bytes() > 0).toList();
        int width = filled.isEmpty() ? 1 : filled.getFirst().item.width;
        return new TypeSignature(
                filled.stream().mapToLong(Run::bytes).sum(),
                filled.stream().mapToLong(Run::elements).sum(),
                filled.stream().allMatch(run -> run.item.width == width) ? width : MIXED,
                filled);
    }

    TypeSignature times(long count) {
        return count == 1 ? this : of(List.of(new Run(count, this)));
    }

    /** How many basic elements a message of that length holds. */
    public long elementsIn(long length) {
        if (bytes == 0) {
            return 0;
        }
        long found = 0;
        long rest = length;
        for (TypeSignature level = this; ; ) {
            found += rest / level.bytes * level.elements;
            rest %= level.bytes;
            if (rest == 0 || level.runs.isEmpty()) {
                return rest == 0 ? found : BROKEN;
            }
            int index = 0;
            for (; rest >= level.runs.get(index).bytes(); index++) {
                rest -= level.runs.get(index).bytes();
                found += level.runs.get(index).elements();
            }
            level = level.runs.get(index).item;
        }
    }

    /** The length of a message of that many basic elements. */
    public long lengthOf(long count) {
        if (elements == 0) {
            return 0;
        }
        long length = 0;
        long rest = count;
        for (TypeSignature level = this; ; ) {
            length += rest / level.elements * level.bytes;
            rest %= level.elements;
            if (rest == 0) {
                return length;
            }
            int index = 0;
            for (; rest >= level.runs.get(index).elements(); index++) {
                rest -= level.runs.get(index).elements();
                length += level.runs.get(index).bytes();
            }
            level = level.runs.get(index).item;
        }
    }

    /** Visits the first {@code length} bytes of a message of this signature, in order. */
    public void forEachRun(long length, NumberVisitor visitor) {
        ArrayDeque<Run> rest = new ArrayDeque<>();
        rest.push(new Run(Math.ceilDiv(length, Math.max(1, bytes)), this));
        for (long position = 0; position < length; ) {
            Run run = rest.pop();
            if (run.item.width != MIXED) {
                visitor.visit(position, Math.min(run.bytes(), length - position), run.item.width);
                position += run.bytes();
            } else {
                if (run.count > 1) {
                    rest.push(new Run(run.count - 1, run.item));
                }
                run.item.runs.reversed().forEach(rest::push);
            }
        }
    }
}
