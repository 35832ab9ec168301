package io.jmpi;

import io.jmpi.runtime.datatype.MemoryLayouts;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import java.lang.foreign.MemoryLayout;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The type of a buffer's elements. The constants of this class are the <em>predefined</em> types, and they use the
 * machine's byte order. Immutable.
 *
 * <p>A <em>derived</em> type picks values out of memory and skips the gaps between them, so that you can send scattered
 * values without first copying them together. The static methods make such types, and {@link MpiBuffer#as} applies one
 * to a buffer. This example sends column {@code j} of a matrix that is stored row by row:
 *
 * {@snippet :
 * double[] matrix = new double[rows * columns];
 * Datatype column = Datatype.vector(rows, 1, columns, Datatype.DOUBLE);
 * world.send(MpiBuffer.of(matrix).as(column, j, 1), dest, tag);
 * }
 *
 * <p>Only the picked values travel, so the receiver may lay the same values out differently. A type's <em>extent</em>
 * is the distance from one element of a buffer to the next. A derived type needs no registering and no freeing.
 *
 * <p>A method that makes a type throws {@link IllegalArgumentException} if a count or a length is negative, if its
 * arrays differ in length, if the type would span more than 2<sup>63</sup> bytes, or if types would be nested more than
 * 1,000 levels deep.
 */
public final class Datatype {
    /** Filled as the predefined types are made. */
    private static final Datatype[] BY_ID = new Datatype[Primitive.values().length];

    /** Java's {@code byte}. It also stands for raw bytes: a message of any type may be sent or received as bytes. */
    public static final Datatype BYTE = new Datatype(Primitive.BYTE);

    /** Java's {@code short}. */
    public static final Datatype SHORT = new Datatype(Primitive.SHORT);
    /** Java's {@code int}. */
    public static final Datatype INT = new Datatype(Primitive.INT);
    /** Java's {@code long}. */
    public static final Datatype LONG = new Datatype(Primitive.LONG);
    /** Java's {@code float}. */
    public static final Datatype FLOAT = new Datatype(Primitive.FLOAT);
    /** Java's {@code double}. */
    public static final Datatype DOUBLE = new Datatype(Primitive.DOUBLE);

    /** Java's {@code char}: 16 bits, unsigned. */
    public static final Datatype CHAR = new Datatype(Primitive.CHAR);

    /** One byte, which is true unless it is 0. */
    public static final Datatype BOOLEAN = new Datatype(Primitive.BOOLEAN);

    /** An unsigned integer of 8 bits. */
    public static final Datatype UINT8 = new Datatype(Primitive.UINT8);
    /** An unsigned integer of 16 bits. */
    public static final Datatype UINT16 = new Datatype(Primitive.UINT16);
    /** An unsigned integer of 32 bits. */
    public static final Datatype UINT32 = new Datatype(Primitive.UINT32);
    /** An unsigned integer of 64 bits. */
    public static final Datatype UINT64 = new Datatype(Primitive.UINT64);

    /** IEEE 754 binary16. Reductions accumulate in {@code float} and round once. */
    public static final Datatype FLOAT16 = new Datatype(Primitive.FLOAT16);

    /** The upper half of a {@code float}. Reductions accumulate in {@code float} and round once. */
    public static final Datatype BFLOAT16 = new Datatype(Primitive.BFLOAT16);

    /** A complex number: a {@code float} for the real part, and then one for the imaginary part. */
    public static final Datatype FLOAT_COMPLEX = new Datatype(Primitive.FLOAT_COMPLEX);

    /** A complex number: a {@code double} for the real part, and then one for the imaginary part. */
    public static final Datatype DOUBLE_COMPLEX = new Datatype(Primitive.DOUBLE_COMPLEX);

    /** A {@code short} value and an {@code int} index at byte 4, for {@link Op#MINLOC} and {@link Op#MAXLOC}. */
    public static final Datatype SHORT_INT = new Datatype(Primitive.SHORT_INT);

    /** An {@code int} value and an {@code int} index, for {@link Op#MINLOC} and {@link Op#MAXLOC}. */
    public static final Datatype INT_INT = new Datatype(Primitive.INT_INT);

    /** A {@code long} value and an {@code int} index, padded to 16 bytes. */
    public static final Datatype LONG_INT = new Datatype(Primitive.LONG_INT);

    /** A {@code float} value and an {@code int} index. */
    public static final Datatype FLOAT_INT = new Datatype(Primitive.FLOAT_INT);

    /** A {@code double} value and an {@code int} index, padded to 16 bytes. */
    public static final Datatype DOUBLE_INT = new Datatype(Primitive.DOUBLE_INT);

    /** A {@code double} value and a {@code double} index, so that a {@code double[]} can hold the pairs. */
    public static final Datatype DOUBLE_DOUBLE = new Datatype(Primitive.DOUBLE_DOUBLE);

    private static final int MAX_QUOTED_NAME_LENGTH = 160;

    static {
        new ApiBridgeImpl().install();
    }

    final NamedType named;

    private Datatype(Primitive primitive) {
        this(NamedType.of(primitive));
        BY_ID[primitive.id()] = this;
    }

    private Datatype(NamedType named) {
        this.named = named;
    }

    /**
     * Makes a type of consecutive elements.
     *
     * @param count the number of elements
     * @param element the type of the elements
     * @return the derived type
     */
    public static Datatype contiguous(long count, Datatype element) {
        checkCount("count", count);
        return derive("contiguous(" + count + ", " + element.shortName() + ")", () -> element.named.map.times(count));
    }

    /**
     * Makes a type of equal blocks at equal distances, such as a column of a matrix.
     *
     * @param count the number of blocks
     * @param blockLength the number of elements in each block
     * @param stride the distance from the start of one block to the start of the next, in elements; may be negative
     * @param element the type of the elements
     * @return the derived type
     */
    public static Datatype vector(long count, long blockLength, long stride, Datatype element) {
        checkCount("count", count);
        checkCount("block length", blockLength);
        return derive(
                "vector(" + count + ", " + blockLength + ", " + stride + ", " + element.shortName() + ")",
                () -> element.named
                        .map
                        .times(blockLength)
                        .repeated(blockLength == 0 ? 0 : count, Math.multiplyExact(stride, element.extent())));
    }

    /**
     * Makes a type of blocks that have any lengths and lie anywhere. The blocks travel in the order given.
     *
     * @param blockLengths the number of elements in each block
     * @param displacements where each block starts, in elements
     * @param element the type of the elements
     * @return the derived type
     */
    public static Datatype indexed(long[] blockLengths, long[] displacements, Datatype element) {
        checkBlocks(blockLengths, displacements.length, "displacements");
        return derive(
                "indexed(" + blockLengths.length + " blocks of " + element.shortName() + ")",
                () -> TypeMap.concatenate(IntStream.range(0, blockLengths.length)
                        .mapToObj(i -> element.named
                                .map
                                .times(blockLengths[i])
                                .shifted(Math.multiplyExact(displacements[i], element.extent())))
                        .toList()));
    }

    /**
     * Makes a type of blocks that have different types, like a struct in C. As in C, the extent is padded to the
     * alignment of the widest member.
     *
     * @param blockLengths the number of elements in each block
     * @param byteDisplacements where each block starts, in bytes
     * @param types the type of each block's elements
     * @return the derived type
     */
    public static Datatype struct(long[] blockLengths, long[] byteDisplacements, Datatype... types) {
        checkBlocks(blockLengths, byteDisplacements.length, "displacements");
        checkBlocks(blockLengths, types.length, "types");
        return derive(
                "struct(" + types.length + " blocks)",
                () -> TypeMap.concatenate(IntStream.range(0, types.length)
                                .mapToObj(i -> types[i].named
                                        .map
                                        .times(blockLengths[i])
                                        .shifted(byteDisplacements[i]))
                                .toList())
                        .padded());
    }

    /**
     * Makes a type for a rectangular part of an array with several dimensions. The last dimension varies fastest, as in
     * C. For Fortran's order, reverse all three arrays. The type's extent is that of the whole array.
     *
     * @param sizes the length of the whole array along each dimension, in elements
     * @param subsizes the length of the part along each dimension
     * @param starts the index at which the part starts along each dimension
     * @param element the type of the elements
     * @return the derived type
     * @throws IllegalArgumentException if there is no dimension, or the part does not fit the array
     */
    public static Datatype subarray(long[] sizes, long[] subsizes, long[] starts, Datatype element) {
        String box = Arrays.toString(subsizes) + " at " + Arrays.toString(starts) + " of " + Arrays.toString(sizes);
        if (sizes.length == 0
                || subsizes.length != sizes.length
                || starts.length != sizes.length
                || IntStream.range(0, sizes.length)
                        .anyMatch(d -> sizes[d] < 0
                                || subsizes[d] < 0
                                || starts[d] < 0
                                || subsizes[d] > sizes[d] - starts[d])) {
            throw new IllegalArgumentException(
                    "there is no subarray " + box + "; give each dimension a start and a subsize that fit its size");
        }
        return derive("subarray(" + box + " " + element.shortName() + ")", () -> {
            TypeMap map = element.named.map;
            for (int d = sizes.length - 1; d >= 0; d--) {
                map = map.times(subsizes[d])
                        .shifted(Math.multiplyExact(starts[d], map.extent()))
                        .withBounds(0, Math.multiplyExact(sizes[d], map.extent()));
            }
            return map;
        });
    }

    /**
     * Makes a type that has the values of a memory layout, without its padding. The layout's size is the type's extent.
     * An address counts as a {@link #LONG}.
     *
     * @param layout the layout of one element
     * @return the derived type
     * @throws IllegalArgumentException for a union, a value that is not in native byte order, or a layout that is
     *     nested more than 1,000 levels deep
     */
    public static Datatype of(MemoryLayout layout) {
        return derive(
                "layout " + layout.name().orElse("of " + layout.byteSize() + " bytes"),
                () -> MemoryLayouts.typeMapOf(layout));
    }

    static Datatype withId(long id) {
        return BY_ID[Primitive.withId(id).id()];
    }

    /**
     * Makes a type with the same values and another extent. For example, resize a column of a matrix to the extent of
     * one value, and consecutive elements of the new type are neighbouring columns.
     *
     * @param lowerBound where the new extent begins, in bytes after the element's origin; usually 0
     * @param extent the new distance from one element to the next, in bytes, 0 or more
     * @return the derived type
     */
    public Datatype resized(long lowerBound, long extent) {
        checkCount("extent", extent);
        return derive(
                shortName() + ".resized(" + lowerBound + ", " + extent + ")",
                () -> named.map.withBounds(lowerBound, extent));
    }

    /** {@return the number of bytes that one element takes in a message, which does not include gaps} */
    public long byteSize() {
        return named.byteSize;
    }

    /** {@return the distance from one element of a buffer to the next, in bytes} */
    public long extent() {
        return named.map.extent();
    }

    /**
     * {@return where the {@linkplain #extent extent} begins, in bytes after the element's origin} The origin is the
     * point from which displacements count.
     */
    public long lowerBound() {
        return named.map.bounds().start();
    }

    /**
     * Compares two types. Derived types are equal if they describe the same layout of values, with the same bounds and
     * alignment, whichever methods made them. A derived type never equals a predefined one.
     *
     * @param other the object to compare with
     * @return whether it is an equal type
     */
    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean equals(@Nullable Object other) {
        return this == other
                || (named.derived
                        && other instanceof Datatype that
                        && that.named.derived
                        && named.map.equals(that.named.map));
    }

    @Override
    public int hashCode() {
        return 31 * named.primitive.id() + Long.hashCode(named.byteSize);
    }

    @Override
    public String toString() {
        return named.toString();
    }

    static Datatype derive(String name, Supplier<TypeMap> map) {
        try {
            TypeMap made = map.get();
            var _ = made.extent();
            return new Datatype(NamedType.derived(name, made));
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    name + " would span more than 2^63 bytes; check its counts and strides", e);
        }
    }

    /** How the name of another type quotes this one. Full names would grow with every level of nesting. */
    private String shortName() {
        String name = named.toString();
        return name.length() <= MAX_QUOTED_NAME_LENGTH ? name : "derived(" + named.byteSize + " bytes)";
    }

    private static void checkBlocks(long[] blockLengths, int others, String what) {
        if (others != blockLengths.length) {
            throw new IllegalArgumentException("there are " + blockLengths.length + " block lengths but " + others + " "
                    + what + "; give as many of each");
        }
        for (long length : blockLengths) {
            checkCount("block length", length);
        }
    }

    private static void checkCount(String what, long count) {
        if (count < 0) {
            throw new IllegalArgumentException("a datatype's " + what + " cannot be " + count + "; give 0 or more");
        }
    }
}
