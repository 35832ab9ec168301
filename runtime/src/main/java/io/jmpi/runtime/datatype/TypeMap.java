package io.jmpi.runtime.datatype;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a datatype is made of and where that lies, by MPI's rules. Arithmetic that overflows throws {@link
 * ArithmeticException}.
 *
 * @param primitive the type of all its values, or null if they differ
 * @param bounds the lower and upper bound, whose difference is the distance between consecutive elements
 * @param reach the bytes that it really touches
 * @param resized whether the user set the bounds, which then override those of the other parts of a concatenation
 */
public record TypeMap(
        Layout layout, @Nullable Primitive primitive, Range bounds, Range reach, int alignment, boolean resized) {
    private static final Range NOWHERE = new Range(0, 0);

    /** Byte offsets, from {@code start} up to {@code end}. */
    public record Range(long start, long end) {
        public long length() {
            return Math.subtractExact(end, start);
        }

        Range shifted(long distance) {
            return new Range(Math.addExact(start, distance), Math.addExact(end, distance));
        }

        Range union(Range other) {
            return new Range(Math.min(start, other.start), Math.max(end, other.end));
        }

        Range repeated(long count, long stride) {
            return count == 0 ? NOWHERE : union(shifted(Math.multiplyExact(count - 1, stride)));
        }
    }

    public static TypeMap of(Primitive primitive) {
        Range range = new Range(0, primitive.bytes);
        return new TypeMap(new Layout.Run(0, primitive.bytes), primitive, range, range, primitive.partBytes, false);
    }

    /** The parts follow each other in the message, wherever each lies in memory. */
    public static TypeMap concatenate(List<TypeMap> parts) {
        List<TypeMap> filled =
                parts.stream().filter(part -> part.layout.size() > 0).toList();
        List<TypeMap> resized = parts.stream().filter(TypeMap::resized).toList();
        List<TypeMap> typed = filled.isEmpty() ? parts : filled;
        Primitive first = typed.isEmpty() ? Primitive.BYTE : typed.getFirst().primitive;
        return new TypeMap(
                Layout.concatenate(filled.stream().map(TypeMap::layout).toList()),
                typed.stream().allMatch(part -> part.primitive == first) ? first : null,
                cover(resized.isEmpty() ? filled : resized, TypeMap::bounds),
                cover(filled, TypeMap::reach),
                filled.stream().mapToInt(TypeMap::alignment).max().orElse(1),
                !resized.isEmpty());
    }

    public long extent() {
        return bounds.length();
    }

    /** Whether consecutive elements are simply consecutive bytes. */
    public boolean isDense() {
        return layout instanceof Layout.Run(long start, long size) && start == 0 && size == extent();
    }

    /** Consecutive elements. */
    public TypeMap times(long count) {
        return repeated(count, extent());
    }

    public TypeMap repeated(long count, long strideBytes) {
        return new TypeMap(
                layout.repeated(count, strideBytes),
                primitive,
                bounds.repeated(count, strideBytes),
                layout.size() == 0 ? NOWHERE : reach.repeated(count, strideBytes),
                alignment,
                resized && count > 0);
    }

    public TypeMap shifted(long bytes) {
        return new TypeMap(
                layout.shifted(bytes), primitive, bounds.shifted(bytes), reach.shifted(bytes), alignment, resized);
    }

    public TypeMap withBounds(long lowerBound, long extent) {
        return bounded(lowerBound, Math.addExact(lowerBound, extent), true);
    }

    /** With natural bounds, such as a struct's, which do not override those of other parts. */
    TypeMap spanning(long extent) {
        return bounded(0, extent, false);
    }

    /** With the padding that C puts at the end of a struct. */
    public TypeMap padded() {
        long padding = resized ? 0 : Math.floorMod(-extent(), alignment);
        return bounded(bounds.start, Math.addExact(bounds.end, padding), resized);
    }

    private TypeMap bounded(long lower, long upper, boolean byUser) {
        return new TypeMap(layout, primitive, new Range(lower, upper), reach, alignment, byUser);
    }

    private static Range cover(List<TypeMap> parts, Function<TypeMap, Range> range) {
        return parts.stream().map(range).reduce(Range::union).orElse(NOWHERE);
    }
}
