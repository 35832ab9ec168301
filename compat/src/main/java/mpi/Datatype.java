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
 * An MPI datatype. Sizes, extents and bounds are reported in elements of the Java array that goes with it, which for a
 * struct or a pair is a byte. A type can be used whether or not it has been committed. One that would be
 * nested more than 1,000 levels deep is refused with {@link MPI#ERR_TYPE}.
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

    /** {@code MPI_Type_contiguous}. */
    public static Datatype createContiguous(int count, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(1, count, 0));
    }

    /** {@code MPI_Type_vector}. The stride is in elements of the old type. */
    public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(count, blockLength, stride * old.extent()));
    }

    /** {@code MPI_Type_create_hvector}. The stride is in bytes. */
    public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(count, blockLength, stride));
    }

    /** {@code MPI_Type_indexed}. The displacements are in elements of the old type. */
    public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(oldType, old -> old.indexed(blockLengths, displacements, old.extent()));
    }

    /** {@code MPI_Type_create_hindexed}. The displacements are in bytes. */
    public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(oldType, old -> old.indexed(blockLengths, displacements, 1));
    }

    /** {@code MPI_Type_create_struct}. The displacements are in bytes. */
    public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types) throws MPIException {
        return Errors.WORLD.call(() -> struct(TypeGeometry.struct(
                blockLengths,
                displacements,
                Stream.of(types).map(Datatype::geometryOf).toList())));
    }

    /** {@code MPI_Type_create_resized}. The bounds are in bytes, though {@link #getExtent} reports elements. */
    public static Datatype createResized(Datatype oldType, int lb, int extent) throws MPIException {
        return derive(oldType, old -> old.resized(lb, extent));
    }

    public int getLb() throws MPIException {
        return measure(map -> map.bounds().start());
    }

    public int getExtent() throws MPIException {
        return measure(TypeMap::extent);
    }

    public int getTrueLb() throws MPIException {
        return measure(map -> map.reach().start());
    }

    public int getTrueExtent() throws MPIException {
        return measure(map -> map.reach().length());
    }

    public int getSize() throws MPIException {
        return measure(map -> map.layout().size());
    }

    /** Only checks that the type has not been freed. */
    public void commit() throws MPIException {
        Errors.WORLD.run(geometry::checked);
    }

    /** Operations that use the type, and types that were made of it, go on. A second call does nothing. */
    @Override
    public void free() throws MPIException {
        if (predefined) {
            throw Errors.WORLD.raise(ERR_TYPE.error(attributes.name() + " is predefined; free only derived types"));
        }
        geometry = TypeGeometry.INVALID;
    }

    public boolean isNull() {
        return geometry.equals(TypeGeometry.INVALID);
    }

    /** {@code MPI_Type_dup}, with the attributes. */
    public Datatype dup() throws MPIException {
        Datatype duplicate = derive(this, TypeGeometry::checked);
        attributes.copyTo(duplicate.attributes);
        return duplicate;
    }

    @Override
    public Datatype clone() {
        return dup();
    }

    public void setName(String name) throws MPIException {
        Errors.WORLD.run(() -> attributes().rename(name));
    }

    public String getName() throws MPIException {
        return attributes.name();
    }

    public static int createKeyval() throws MPIException {
        return KEYS.create();
    }

    public static void freeKeyval(int keyval) throws MPIException {
        KEYS.free(keyval);
    }

    public void setAttr(int keyval, @Nullable Object value) throws MPIException {
        Errors.WORLD.run(() -> attributes().set(keyval, value));
    }

    /** Returns null if the key has no value here. */
    public @Nullable Object getAttr(int keyval) throws MPIException {
        return Errors.WORLD.<@Nullable Object>call(() -> attributes().get(keyval));
    }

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
