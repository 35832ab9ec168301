package mpi;

import io.jmpi.compat.data.TypeGeometry;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Describes a C struct, for both its datatype and access to its fields in a buffer. A subclass adds its fields in order
 * and keeps what each {@code add} returns, which is the field's offset in bytes. No padding goes between fields unless
 * {@link #setOffset} puts it there.
 */
public abstract class Struct {
    private final List<StructField> fields = new ArrayList<>();
    private int end;
    private @Nullable Datatype type;

    private record StructField(int offset, int length, TypeGeometry geometry) {}

    public Struct() {}

    /** The distance from one struct to the next, in bytes. No field can be added afterwards. */
    public final int getExtent() throws MPIException {
        return (int) type().extentInBytes();
    }

    /** The datatype, which is committed. No field can be added afterwards. */
    public final Datatype getType() throws MPIException {
        return type();
    }

    protected abstract Data newData();

    @SuppressWarnings("TypeParameterUnusedInFormals") // Open MPI's signature
    public final <T extends Data> T getData(ByteBuffer buffer) throws MPIException {
        return getData(buffer, 0);
    }

    /** A view of the struct at an index. */
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public final <T extends Data> T getData(ByteBuffer buffer, int index) throws MPIException {
        return dataAt(buffer, 0, index);
    }

    @SuppressWarnings("TypeParameterUnusedInFormals")
    public final <T extends Data> T getData(byte[] array) throws MPIException {
        return getData(array, 0);
    }

    @SuppressWarnings("TypeParameterUnusedInFormals")
    public final <T extends Data> T getData(byte[] array, int index) throws MPIException {
        return getData(ByteBuffer.wrap(array).order(ByteOrder.nativeOrder()), index);
    }

    /** Says where the next field lies. */
    public final synchronized Struct setOffset(int offset) {
        checkUnused();
        if (offset < end) {
            throw new IllegalArgumentException(
                    "offset " + offset + " lies within earlier fields; give " + end + " or more");
        }
        end = offset;
        return this;
    }

    public final int addByte() {
        return addByte(1);
    }

    public final int addByte(int length) {
        return add(MPI.BYTE, length);
    }

    public final int addChar() {
        return addChar(1);
    }

    public final int addChar(int length) {
        return add(MPI.CHAR, length);
    }

    public final int addShort() {
        return addShort(1);
    }

    public final int addShort(int length) {
        return add(MPI.SHORT, length);
    }

    public final int addInt() {
        return addInt(1);
    }

    public final int addInt(int length) {
        return add(MPI.INT, length);
    }

    public final int addLong() {
        return addLong(1);
    }

    public final int addLong(int length) {
        return add(MPI.LONG, length);
    }

    public final int addFloat() {
        return addFloat(1);
    }

    public final int addFloat(int length) {
        return add(MPI.FLOAT, length);
    }

    public final int addDouble() {
        return addDouble(1);
    }

    public final int addDouble(int length) {
        return add(MPI.DOUBLE, length);
    }

    public final int addStruct(Struct struct) throws MPIException {
        return addStruct(struct, 1);
    }

    public final int addStruct(Struct struct, int length) throws MPIException {
        return addData(struct.getType(), length);
    }

    public final int addData(Datatype type) throws MPIException {
        return addData(type, 1);
    }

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

    /** One struct in a buffer. A subclass names its fields, by the offsets that its {@link Struct} has kept. */
    @SuppressWarnings("ClassCanBeStatic") // Compiled subclasses pass their Struct to the constructor.
    public abstract class Data {
        private static final ByteBuffer NOWHERE = ByteBuffer.allocate(0);

        private ByteBuffer buffer = NOWHERE;
        private int start;

        public Data() {}

        /** The buffer from this struct on. */
        public final ByteBuffer getBuffer() {
            return start == 0 ? buffer : MPI.slice(buffer, start);
        }

        protected final byte getByte(int field) {
            return getByte(field, 0);
        }

        protected final byte getByte(int field, int index) {
            return buffer.get(start + field + index);
        }

        protected final void putByte(int field, byte v) {
            putByte(field, 0, v);
        }

        protected final void putByte(int field, int index, byte v) {
            buffer.put(start + field + index, v);
        }

        protected final char getChar(int field) {
            return getChar(field, 0);
        }

        protected final char getChar(int field, int index) {
            return buffer.getChar(start + field + index * Character.BYTES);
        }

        protected final void putChar(int field, char v) {
            putChar(field, 0, v);
        }

        protected final void putChar(int field, int index, char v) {
            buffer.putChar(start + field + index * Character.BYTES, v);
        }

        protected final short getShort(int field) {
            return getShort(field, 0);
        }

        protected final short getShort(int field, int index) {
            return buffer.getShort(start + field + index * Short.BYTES);
        }

        protected final void putShort(int field, short v) {
            putShort(field, 0, v);
        }

        protected final void putShort(int field, int index, short v) {
            buffer.putShort(start + field + index * Short.BYTES, v);
        }

        protected final int getInt(int field) {
            return getInt(field, 0);
        }

        protected final int getInt(int field, int index) {
            return buffer.getInt(start + field + index * Integer.BYTES);
        }

        protected final void putInt(int field, int v) {
            putInt(field, 0, v);
        }

        protected final void putInt(int field, int index, int v) {
            buffer.putInt(start + field + index * Integer.BYTES, v);
        }

        protected final long getLong(int field) {
            return getLong(field, 0);
        }

        protected final long getLong(int field, int index) {
            return buffer.getLong(start + field + index * Long.BYTES);
        }

        protected final void putLong(int field, long v) {
            putLong(field, 0, v);
        }

        protected final void putLong(int field, int index, long v) {
            buffer.putLong(start + field + index * Long.BYTES, v);
        }

        protected final float getFloat(int field) {
            return getFloat(field, 0);
        }

        protected final float getFloat(int field, int index) {
            return buffer.getFloat(start + field + index * Float.BYTES);
        }

        protected final void putFloat(int field, float v) {
            putFloat(field, 0, v);
        }

        protected final void putFloat(int field, int index, float v) {
            buffer.putFloat(start + field + index * Float.BYTES, v);
        }

        protected final double getDouble(int field) {
            return getDouble(field, 0);
        }

        protected final double getDouble(int field, int index) {
            return buffer.getDouble(start + field + index * Double.BYTES);
        }

        protected final void putDouble(int field, double v) {
            putDouble(field, 0, v);
        }

        protected final void putDouble(int field, int index, double v) {
            buffer.putDouble(start + field + index * Double.BYTES, v);
        }

        @SuppressWarnings("TypeParameterUnusedInFormals")
        protected final <S extends Struct, D extends Data> D getData(S struct, int field) {
            return getData(struct, field, 0);
        }

        /** A struct within this one. */
        @SuppressWarnings("TypeParameterUnusedInFormals")
        protected final <S extends Struct, D extends Data> D getData(S struct, int field, int index) {
            return ((Struct) struct).dataAt(buffer, start + field, index);
        }

        /** The buffer from a field on. */
        protected final ByteBuffer getBuffer(Datatype type, int field) {
            return MPI.slice(buffer, start + field);
        }

        /** The buffer from an element of a field on. */
        protected final ByteBuffer getBuffer(Datatype type, int field, int index) throws MPIException {
            return getBuffer(type, Math.toIntExact(field + index * type.extentInBytes()));
        }
    }
}
