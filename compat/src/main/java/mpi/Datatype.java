package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_TYPE;

import io.jmpi.compat.data.TypeGeometry;
import io.jmpi.compat.data.TypedBuffer;
import io.jmpi.runtime.datatype.TypeMap;
import java.lang.foreign.ValueLayout;
import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what kind of values a buffer holds, and where in the buffer they lie. The basic datatypes, such as
 * {@link MPI#INT}, are constants of {@link MPI}. A <em>derived</em> datatype picks values that are not adjacent, so
 * that one call can send them.
 *
 * {@snippet :
 * double[] matrix = new double[4 * 5]; // Four rows of five values.
 * Datatype column = Datatype.createVector(4, 1, 5, MPI.DOUBLE);
 * column.commit();
 * MPI.COMM_WORLD.bcast(MPI.slice(matrix, 2), 1, column, 0); // Copies only column 2.
 * column.free();
 * }
 *
 * <p>Sizes, extents and bounds are reported in elements of the Java array that goes with the datatype. For a struct or
 * a pair, that element is a byte. A datatype can be used whether or not it has been committed. One that would be nested
 * more than 1,000 levels deep is refused with {@link MPI#ERR_TYPE}.
 */
public final class Datatype implements Freeable, Cloneable {
    private static final Attributes.Keys KEYS = new Attributes.Keys();

    /** An element of the Java array that goes with the type. It is the unit of the size, the extent and the bounds. */
    final ValueLayout kind;

    private final Attributes attributes = new Attributes(KEYS);
    private final boolean predefined;

    /** Stays valid after {@link #free}, since a {@link Struct} or a file's view may still use the type. */
    private final TypeGeometry original;

    private TypeGeometry geometry;

    private Datatype(TypeGeometry geometry, ValueLayout kind, @Nullable String predefinedName) {
        this.original = geometry;
        this.geometry = geometry;
        this.kind = kind;
        this.predefined = predefinedName != null;
        attributes.rename(Objects.requireNonNullElse(predefinedName, ""));
    }

    static Datatype none() {
        return new Datatype(TypeGeometry.INVALID, ValueLayout.JAVA_BYTE, "MPI_DATATYPE_NULL");
    }

    static Datatype basic(String name, io.jmpi.Datatype type, ValueLayout kind) {
        return new Datatype(TypeGeometry.basic(type), kind, name);
    }

    static Datatype bool() {
        return new Datatype(TypeGeometry.bool(), ValueLayout.JAVA_BOOLEAN, "MPI_UINT8_T");
    }

    static Datatype pair(String name, io.jmpi.Datatype pair, io.jmpi.Datatype value) {
        return new Datatype(TypeGeometry.pair(pair, value), ValueLayout.JAVA_BYTE, name);
    }

    static Datatype struct(TypeGeometry geometry) {
        return new Datatype(geometry, ValueLayout.JAVA_BYTE, null);
    }

    static TypeGeometry geometryOf(@Nullable Datatype type) {
        return type == null ? TypeGeometry.INVALID : type.geometry;
    }

    static TypedBuffer typedBuffer(@Nullable Object buffer, int count, @Nullable Datatype type) {
        return new TypedBuffer(buffer, count, geometryOf(type));
    }

    /**
     * Makes a datatype of adjacent elements ({@code MPI_Type_contiguous}).
     *
     * @param count the number of elements; 0 or more
     * @param oldType the datatype of the elements
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public static Datatype createContiguous(int count, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(1, count, 0));
    }

    /**
     * Makes a datatype of equal blocks at a regular distance ({@code MPI_Type_vector}).
     *
     * @param count the number of blocks; 0 or more
     * @param blockLength the number of elements in each block
     * @param stride the distance from the start of one block to the next, in elements of {@code oldType}
     * @param oldType the datatype of the elements
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(count, blockLength, stride * old.extent()));
    }

    /**
     * Makes a datatype of equal blocks at a regular distance in bytes ({@code MPI_Type_create_hvector}).
     *
     * @param count the number of blocks; 0 or more
     * @param blockLength the number of elements in each block
     * @param stride the distance from the start of one block to the next, in bytes
     * @param oldType the datatype of the elements
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(count, blockLength, stride));
    }

    /**
     * Makes a datatype of blocks with their own lengths and positions ({@code MPI_Type_indexed}).
     *
     * @param blockLengths the number of elements in each block
     * @param displacements where each block starts, in elements of {@code oldType}
     * @param oldType the datatype of the elements
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(oldType, old -> old.indexed(blockLengths, displacements, old.extent()));
    }

    /**
     * Makes a datatype of blocks with their own lengths and positions in bytes ({@code MPI_Type_create_hindexed}).
     *
     * @param blockLengths the number of elements in each block
     * @param displacements where each block starts, in bytes
     * @param oldType the datatype of the elements
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(oldType, old -> old.indexed(blockLengths, displacements, 1));
    }

    /**
     * Makes a datatype of blocks that each have their own datatype ({@code MPI_Type_create_struct}).
     *
     * @param blockLengths the number of elements in each block
     * @param displacements where each block starts, in bytes
     * @param types the datatype of each block
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types) throws MPIException {
        return Errors.WORLD.call(() -> struct(TypeGeometry.struct(
                blockLengths,
                displacements,
                Stream.of(types).map(Datatype::geometryOf).toList())));
    }

    /**
     * Makes a datatype with the same values as another, but a different distance from one element to the next
     * ({@code MPI_Type_create_resized}).
     *
     * @param oldType the datatype of the elements
     * @param lb the new lower bound, in bytes
     * @param extent the new extent in bytes, although {@link #getExtent} reports array elements
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public static Datatype createResized(Datatype oldType, int lb, int extent) throws MPIException {
        return derive(oldType, old -> old.resized(lb, extent));
    }

    /**
     * Returns the lower bound, which is the offset at which an element begins ({@code MPI_Type_get_extent}).
     *
     * @return the number of array elements, or {@link MPI#UNDEFINED} if it does not fit an {@code int}
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public int getLb() throws MPIException {
        return measure(map -> map.bounds().start());
    }

    /**
     * Returns the extent, which is the distance from one element to the next ({@code MPI_Type_get_extent}).
     *
     * @return the number of array elements, or {@link MPI#UNDEFINED} if it does not fit an {@code int}
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public int getExtent() throws MPIException {
        return measure(TypeMap::extent);
    }

    /**
     * Returns the offset of the lowest value, whatever bounds were set by resizing ({@code MPI_Type_get_true_extent}).
     *
     * @return the number of array elements, or {@link MPI#UNDEFINED} if it does not fit an {@code int}
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public int getTrueLb() throws MPIException {
        return measure(map -> map.reach().start());
    }

    /**
     * Returns the span from the lowest value to the end of the highest, whatever bounds were set by resizing
     * ({@code MPI_Type_get_true_extent}).
     *
     * @return the number of array elements, or {@link MPI#UNDEFINED} if it does not fit an {@code int}
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public int getTrueExtent() throws MPIException {
        return measure(map -> map.reach().length());
    }

    /**
     * Returns the amount of data in one element, without any gaps ({@code MPI_Type_size}).
     *
     * @return the number of array elements, or {@link MPI#UNDEFINED} if it does not fit an {@code int}
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public int getSize() throws MPIException {
        return measure(map -> map.layout().size());
    }

    /**
     * Declares the datatype ready for use ({@code MPI_Type_commit}). jmpi only checks that it has not been freed.
     *
     * @throws MPIException if it has been freed
     */
    public void commit() throws MPIException {
        Errors.WORLD.run(geometry::checked);
    }

    /**
     * Releases this datatype ({@code MPI_Type_free}). Operations that use it, and datatypes that were made from it, are
     * not affected. A second call does nothing.
     *
     * @throws MPIException if it is predefined
     */
    @Override
    public void free() throws MPIException {
        if (predefined) {
            throw Errors.WORLD.raise(ERR_TYPE.error(attributes.name() + " is predefined; free only derived types"));
        }
        geometry = TypeGeometry.INVALID;
    }

    /**
     * Tells whether this is {@code MPI_DATATYPE_NULL}.
     *
     * @return true if it is {@link MPI#DATATYPE_NULL} or has been freed
     */
    public boolean isNull() {
        return geometry.equals(TypeGeometry.INVALID);
    }

    /**
     * Copies this datatype, with its attributes ({@code MPI_Type_dup}).
     *
     * @return the new datatype
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public Datatype dup() throws MPIException {
        Datatype duplicate = derive(this, TypeGeometry::checked);
        attributes.copyTo(duplicate.attributes);
        return duplicate;
    }

    /**
     * Copies this datatype, as {@link #dup} does.
     *
     * @return the new datatype
     */
    @Override
    public Datatype clone() {
        return dup();
    }

    /**
     * Gives this object a name ({@code MPI_Type_set_name}).
     *
     * @param name any text, which is cut to 63 characters
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public void setName(String name) throws MPIException {
        Errors.WORLD.run(() -> attributes().rename(name));
    }

    /**
     * Returns the datatype's name ({@code MPI_Type_get_name}).
     *
     * @return the name, which is empty for a derived datatype that was given none
     * @throws MPIException never; Open MPI's API declares it
     */
    public String getName() throws MPIException {
        return attributes.name();
    }

    /**
     * Returns a new key, under which attributes can be stored ({@code MPI_Type_create_keyval}).
     *
     * @return the key
     * @throws MPIException never; Open MPI's API declares it
     */
    public static int createKeyval() throws MPIException {
        return KEYS.create();
    }

    /**
     * Releases a key ({@code MPI_Type_free_keyval}). Values that were stored under it stay readable.
     *
     * @param keyval a key from {@link #createKeyval}
     * @throws MPIException if the key is predefined, freed or unknown
     */
    public static void freeKeyval(int keyval) throws MPIException {
        KEYS.free(keyval);
    }

    /**
     * Stores a value on this object, in this process only ({@code MPI_Type_set_attr}).
     *
     * @param keyval a key from {@link #createKeyval}
     * @param value any object, or null
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public void setAttr(int keyval, @Nullable Object value) throws MPIException {
        Errors.WORLD.run(() -> attributes().set(keyval, value));
    }

    /**
     * Returns the value of an attribute ({@code MPI_Type_get_attr}).
     *
     * @param keyval a key from {@link #createKeyval}
     * @return the value, or null if the key has none here
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public @Nullable Object getAttr(int keyval) throws MPIException {
        return Errors.WORLD.<@Nullable Object>call(() -> attributes().get(keyval));
    }

    /**
     * Removes the value that is stored under a key ({@code MPI_Type_delete_attr}).
     *
     * @param keyval a key from {@link #createKeyval}
     * @throws MPIException if an argument is not valid, or a datatype has been freed
     */
    public void deleteAttr(int keyval) throws MPIException {
        Errors.WORLD.run(() -> attributes().delete(keyval));
    }

    long extentInBytes() {
        return original.extent();
    }

    /** This type, or if it has been freed, one like it. */
    Datatype revived() {
        return isNull() ? new Datatype(original, kind, null) : this;
    }

    private Attributes attributes() {
        geometry.checked();
        return attributes;
    }

    private int measure(ToLongFunction<TypeMap> bytes) throws MPIException {
        long units = Errors.WORLD.call(() -> bytes.applyAsLong(geometry.map())) / kind.byteSize();
        return units == (int) units ? (int) units : MPI.UNDEFINED;
    }

    private static Datatype derive(Datatype old, UnaryOperator<TypeGeometry> arrange) throws MPIException {
        return Errors.WORLD.call(
                () -> new Datatype(arrange.apply(geometryOf(old).checked()), old.kind, null));
    }
}
