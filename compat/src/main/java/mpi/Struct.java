package mpi;

import io.jmpi.compat.data.TypeGeometry;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Describes a record of several fields in a byte buffer, like a struct in C. It provides both the datatype and access
 * to the fields. A subclass adds its fields in order, and keeps the offset in bytes that each {@code add} method
 * returns. There is no padding between fields, unless {@link #setOffset} puts it there.
 *
 * {@snippet :
 * class Particle extends Struct {
 *     final int mass = addDouble();
 *     final int id = addInt();
 *     class View extends Struct.Data {
 *         void setMass(double value) {
 *             putDouble(mass, value);
 *         }
 *     }
 *     protected View newData() {
 *         return new View();
 *     }
 * }
 * Particle particle = new Particle();
 * ByteBuffer buffer = MPI.newByteBuffer(10 * particle.getExtent());
 * Particle.View third = particle.getData(buffer, 2);
 * third.setMass(1.5);
 * MPI.COMM_WORLD.bcast(buffer, 10, particle.getType(), 0);
 * }
 *
 * <table class="striped">
 * <caption>Parameters and exceptions of the methods</caption>
 * <tr><th>Name<th>Meaning
 * <tr><td>{@code length}<td>The number of elements in a field that is an array; 0 or more.
 * <tr><td>{@code struct}, {@code type}<td>The description or the datatype of a field's elements.
 * <tr><td>{@code buffer}, {@code array}<td>The memory that holds the structs, one after another.
 * <tr><td>{@code index}<td>The position of a struct in that memory, from 0.
 * <tr><td>{@code T}<td>The subclass of {@link Data} that {@link #newData} returns.
 * <tr><td>{@link IllegalArgumentException}<td>A length is negative, or an offset lies within earlier fields.
 * <tr><td>{@link IllegalStateException}<td>A field is added after {@code getType}, {@code getExtent} or {@code getData}
 *     was called.
 * <tr><td>{@link MPIException}<td>{@code addStruct} and {@code addData} report those two errors, and a freed datatype,
 *     through the error handler of {@link MPI#COMM_WORLD}.
 * </table>
 */
public abstract class Struct {
    private final List<StructField> fields = new ArrayList<>();
    private int end;
    private @Nullable Datatype type;

    private record StructField(int offset, int length, TypeGeometry geometry) {}

    /** Makes a struct without fields. */
    public Struct() {}

    /** Returns the distance from one struct to the next, in bytes. No field can be added afterwards. */
    public final int getExtent() throws MPIException {
        return (int) type().extentInBytes();
    }

    /** Returns the datatype of one struct, which is committed. No field can be added afterwards. */
    public final Datatype getType() throws MPIException {
        return type();
    }

    /** Returns a new instance of your subclass of {@link Data}. */
    protected abstract Data newData();

    /** Returns a view of the first struct in the memory. */
    @SuppressWarnings("TypeParameterUnusedInFormals") // Open MPI's signature
    public final <T extends Data> T getData(ByteBuffer buffer) throws MPIException {
        return getData(buffer, 0);
    }

    /** Returns a view of the struct at an index. */
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public final <T extends Data> T getData(ByteBuffer buffer, int index) throws MPIException {
        return dataAt(buffer, 0, index);
    }

    /** Returns a view of the first struct in the memory. */
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public final <T extends Data> T getData(byte[] array) throws MPIException {
        return getData(array, 0);
    }

    /** Returns a view of the struct at an index. */
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public final <T extends Data> T getData(byte[] array, int index) throws MPIException {
        return getData(ByteBuffer.wrap(array).order(ByteOrder.nativeOrder()), index);
    }

    /**
     * Sets where the next field starts, and returns this struct.
     *
     * @param offset in bytes from the start of the struct, at or after the end of the last field
     */
    public final synchronized Struct setOffset(int offset) {
        checkUnused();
        if (offset < end) {
            throw new IllegalArgumentException(
                    "offset " + offset + " lies within earlier fields; give " + end + " or more");
        }
        end = offset;
        return this;
    }

    /** Adds a field of one {@code byte}, and returns its offset. */
    public final int addByte() {
        return addByte(1);
    }

    /** Adds a field that is an array of {@code byte}, and returns its offset. */
    public final int addByte(int length) {
        return add(MPI.BYTE, length);
    }

    /** Adds a field of one {@code char}, and returns its offset. */
    public final int addChar() {
        return addChar(1);
    }

    /** Adds a field that is an array of {@code char}, and returns its offset. */
    public final int addChar(int length) {
        return add(MPI.CHAR, length);
    }

    /** Adds a field of one {@code short}, and returns its offset. */
    public final int addShort() {
        return addShort(1);
    }

    /** Adds a field that is an array of {@code short}, and returns its offset. */
    public final int addShort(int length) {
        return add(MPI.SHORT, length);
    }

    /** Adds a field of one {@code int}, and returns its offset. */
    public final int addInt() {
        return addInt(1);
    }

    /** Adds a field that is an array of {@code int}, and returns its offset. */
    public final int addInt(int length) {
        return add(MPI.INT, length);
    }

    /** Adds a field of one {@code long}, and returns its offset. */
    public final int addLong() {
        return addLong(1);
    }

    /** Adds a field that is an array of {@code long}, and returns its offset. */
    public final int addLong(int length) {
        return add(MPI.LONG, length);
    }

    /** Adds a field of one {@code float}, and returns its offset. */
    public final int addFloat() {
        return addFloat(1);
    }

    /** Adds a field that is an array of {@code float}, and returns its offset. */
    public final int addFloat(int length) {
        return add(MPI.FLOAT, length);
    }

    /** Adds a field of one {@code double}, and returns its offset. */
    public final int addDouble() {
        return addDouble(1);
    }

    /** Adds a field that is an array of {@code double}, and returns its offset. */
    public final int addDouble(int length) {
        return add(MPI.DOUBLE, length);
    }

    /** Adds a field that is another struct, and returns its offset. */
    public final int addStruct(Struct struct) throws MPIException {
        return addStruct(struct, 1);
    }

    /** Adds a field that is an array of structs, and returns its offset. */
    public final int addStruct(Struct struct, int length) throws MPIException {
        return addData(struct.getType(), length);
    }

    /** Adds a field of any datatype, and returns its offset. */
    public final int addData(Datatype type) throws MPIException {
        return addData(type, 1);
    }

    /** Adds a field that is an array of any datatype, and returns its offset. */
    public final int addData(Datatype type, int length) throws MPIException {
        return Errors.WORLD.call(() -> add(type, length));
    }

    private synchronized int add(Datatype member, int length) {
        checkUnused();
        if (length < 0) {
            throw new IllegalArgumentException("a field cannot have " + length + " elements; give 0 or more");
        }
        TypeGeometry geometry = Datatype.geometryOf(member);
        int offset = end;
        end = Math.toIntExact(offset + length * geometry.extent());
        fields.add(new StructField(offset, length, geometry));
        return offset;
    }

    private void checkUnused() {
        if (type != null) {
            throw new IllegalStateException("this struct is in use already; add its fields in its constructor");
        }
    }

    private synchronized Datatype type() {
        if (type == null) {
            type = Datatype.struct(TypeGeometry.struct(
                    fields.stream().mapToInt(StructField::length).toArray(),
                    fields.stream().mapToInt(StructField::offset).toArray(),
                    fields.stream().map(StructField::geometry).toList()));
        }
        return type;
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The caller names its own subclass of Data.
    private <T extends Data> T dataAt(ByteBuffer buffer, int first, int index) {
        Data data = newData();
        data.buffer = buffer;
        data.start = Math.toIntExact(first + index * type().extentInBytes());
        return (T) data;
    }

    /**
     * A view of one struct in a buffer. A subclass gives the fields names, by methods that call the protected ones
     * here.
     *
     * <table class="striped">
     * <caption>Parameters and exceptions of the methods</caption>
     * <tr><th>Name<th>Meaning
     * <tr><td>{@code field}<td>The offset that the field's {@code add} method returned.
     * <tr><td>{@code index}<td>The position of an element in a field that is an array, from 0.
     * <tr><td>{@code v}<td>The value to store.
     * <tr><td>{@code struct}, {@code type}<td>The description or the datatype that the field was added with.
     * <tr><td>{@code S}, {@code D}<td>The class of that description, and its subclass of {@code Data}.
     * <tr><td>{@link IndexOutOfBoundsException}<td>The element lies outside the buffer.
     * </table>
     */
    @SuppressWarnings("ClassCanBeStatic") // Compiled subclasses pass their Struct to the constructor.
    public abstract class Data {
        private static final ByteBuffer NOWHERE = ByteBuffer.allocate(0);

        private ByteBuffer buffer = NOWHERE;
        private int start;

        /** Makes a view, which {@code getData} then points at a buffer. */
        public Data() {}

        /** Returns the buffer from this struct on. */
        public final ByteBuffer getBuffer() {
            return start == 0 ? buffer : MPI.slice(buffer, start);
        }

        /** Returns the value of a field of one {@code byte}. */
        protected final byte getByte(int field) {
            return getByte(field, 0);
        }

        /** Returns one element of a field that is an array of {@code byte}. */
        protected final byte getByte(int field, int index) {
            return buffer.get(start + field + index);
        }

        /** Sets a field of one {@code byte}. */
        protected final void putByte(int field, byte v) {
            putByte(field, 0, v);
        }

        /** Sets one element of a field that is an array of {@code byte}. */
        protected final void putByte(int field, int index, byte v) {
            buffer.put(start + field + index, v);
        }

        /** Returns the value of a field of one {@code char}. */
        protected final char getChar(int field) {
            return getChar(field, 0);
        }

        /** Returns one element of a field that is an array of {@code char}. */
        protected final char getChar(int field, int index) {
            return buffer.getChar(start + field + index * Character.BYTES);
        }

        /** Sets a field of one {@code char}. */
        protected final void putChar(int field, char v) {
            putChar(field, 0, v);
        }

        /** Sets one element of a field that is an array of {@code char}. */
        protected final void putChar(int field, int index, char v) {
            buffer.putChar(start + field + index * Character.BYTES, v);
        }

        /** Returns the value of a field of one {@code short}. */
        protected final short getShort(int field) {
            return getShort(field, 0);
        }

        /** Returns one element of a field that is an array of {@code short}. */
        protected final short getShort(int field, int index) {
            return buffer.getShort(start + field + index * Short.BYTES);
        }

        /** Sets a field of one {@code short}. */
        protected final void putShort(int field, short v) {
            putShort(field, 0, v);
        }

        /** Sets one element of a field that is an array of {@code short}. */
        protected final void putShort(int field, int index, short v) {
            buffer.putShort(start + field + index * Short.BYTES, v);
        }

        /** Returns the value of a field of one {@code int}. */
        protected final int getInt(int field) {
            return getInt(field, 0);
        }

        /** Returns one element of a field that is an array of {@code int}. */
        protected final int getInt(int field, int index) {
            return buffer.getInt(start + field + index * Integer.BYTES);
        }

        /** Sets a field of one {@code int}. */
        protected final void putInt(int field, int v) {
            putInt(field, 0, v);
        }

        /** Sets one element of a field that is an array of {@code int}. */
        protected final void putInt(int field, int index, int v) {
            buffer.putInt(start + field + index * Integer.BYTES, v);
        }

        /** Returns the value of a field of one {@code long}. */
        protected final long getLong(int field) {
            return getLong(field, 0);
        }

        /** Returns one element of a field that is an array of {@code long}. */
        protected final long getLong(int field, int index) {
            return buffer.getLong(start + field + index * Long.BYTES);
        }

        /** Sets a field of one {@code long}. */
        protected final void putLong(int field, long v) {
            putLong(field, 0, v);
        }

        /** Sets one element of a field that is an array of {@code long}. */
        protected final void putLong(int field, int index, long v) {
            buffer.putLong(start + field + index * Long.BYTES, v);
        }

        /** Returns the value of a field of one {@code float}. */
        protected final float getFloat(int field) {
            return getFloat(field, 0);
        }

        /** Returns one element of a field that is an array of {@code float}. */
        protected final float getFloat(int field, int index) {
            return buffer.getFloat(start + field + index * Float.BYTES);
        }

        /** Sets a field of one {@code float}. */
        protected final void putFloat(int field, float v) {
            putFloat(field, 0, v);
        }

        /** Sets one element of a field that is an array of {@code float}. */
        protected final void putFloat(int field, int index, float v) {
            buffer.putFloat(start + field + index * Float.BYTES, v);
        }

        /** Returns the value of a field of one {@code double}. */
        protected final double getDouble(int field) {
            return getDouble(field, 0);
        }

        /** Returns one element of a field that is an array of {@code double}. */
        protected final double getDouble(int field, int index) {
            return buffer.getDouble(start + field + index * Double.BYTES);
        }

        /** Sets a field of one {@code double}. */
        protected final void putDouble(int field, double v) {
            putDouble(field, 0, v);
        }

        /** Sets one element of a field that is an array of {@code double}. */
        protected final void putDouble(int field, int index, double v) {
            buffer.putDouble(start + field + index * Double.BYTES, v);
        }

        /** Returns a view of a field that is itself a struct. */
        @SuppressWarnings("TypeParameterUnusedInFormals")
        protected final <S extends Struct, D extends Data> D getData(S struct, int field) {
            return getData(struct, field, 0);
        }

        /** Returns a view of one element of a field that is an array of structs. */
        @SuppressWarnings("TypeParameterUnusedInFormals")
        protected final <S extends Struct, D extends Data> D getData(S struct, int field, int index) {
            return ((Struct) struct).dataAt(buffer, start + field, index);
        }

        /** Returns the buffer from a field on. */
        protected final ByteBuffer getBuffer(Datatype type, int field) {
            return MPI.slice(buffer, start + field);
        }

        /** Returns the buffer from one element of a field on. */
        protected final ByteBuffer getBuffer(Datatype type, int field, int index) throws MPIException {
            return getBuffer(type, Math.toIntExact(field + index * type.extentInBytes()));
        }
    }
}
