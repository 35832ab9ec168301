package io.jmpi.runtime.codec;

import io.jmpi.runtime.datatype.Primitive;
import org.jspecify.annotations.Nullable;

/** A primitive or its box, which are laid out alike. A floating-point number keeps all of its bits. */
final class PrimitiveFormat extends Format {
    private final Primitive primitive;

    PrimitiveFormat(Class<?> type, Primitive primitive) {
        super(type, type.getSimpleName());
        this.primitive = primitive;
    }

    /** Returns null unless the class is one of Java's eight primitives, or the box of one. */
    static @Nullable Primitive primitiveOf(Class<?> type) {
        return switch (type.getName()) {
            case "boolean", "java.lang.Boolean" -> Primitive.BOOLEAN;
            case "byte", "java.lang.Byte" -> Primitive.BYTE;
            case "short", "java.lang.Short" -> Primitive.SHORT;
            case "char", "java.lang.Character" -> Primitive.CHAR;
            case "int", "java.lang.Integer" -> Primitive.INT;
            case "long", "java.lang.Long" -> Primitive.LONG;
            case "float", "java.lang.Float" -> Primitive.FLOAT;
            case "double", "java.lang.Double" -> Primitive.DOUBLE;
            default -> null;
        };
    }

    @Override
    boolean isLeaf() {
        return true;
    }

    @Override
    void write(ValueWriter out, Object value) {
        switch (primitive) {
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case BYTE -> out.writeByte((Byte) value);
            case SHORT -> out.writeShort((Short) value);
            case CHAR -> out.writeChar((Character) value);
            case INT -> out.writeInt((Integer) value);
            case LONG -> out.writeLong((Long) value);
            case FLOAT -> out.writeFloat((Float) value);
            case DOUBLE -> out.writeDouble((Double) value);
            default -> throw new AssertionError(primitive);
        }
    }

    @Override
    Object read(ValueReader in) {
        return switch (primitive) {
            case BOOLEAN -> in.readBoolean();
            case BYTE -> in.readByte();
            case SHORT -> in.readShort();
            case CHAR -> in.readChar();
            case INT -> in.readInt();
            case LONG -> in.readLong();
            case FLOAT -> in.readFloat();
            case DOUBLE -> in.readDouble();
            default -> throw new AssertionError(primitive);
        };
    }

    @Override
    void describe(Fingerprint fingerprint) {
        fingerprint.add(primitive.name());
    }
}
