package io.jmpi.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Collection;
import java.util.Map;
import java.util.function.Consumer;

/** Writes the fields of a message for a {@link FieldReader}. Numbers are big-endian, and a length is an int. */
public final class FieldWriter {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    public FieldWriter putByte(int value) {
        out.write(value);
        return this;
    }

    public FieldWriter putBoolean(boolean value) {
        return putByte(value ? 1 : 0);
    }

    public FieldWriter putInt(int value) {
        return putByte(value >> 24).putByte(value >> 16).putByte(value >> 8).putByte(value);
    }

    public FieldWriter putLong(long value) {
        return putInt((int) (value >> 32)).putInt((int) value);
    }

    @SuppressWarnings("EnumOrdinal") // Both ends run one version.
    public FieldWriter putEnum(Enum<?> value) {
        return putInt(value.ordinal());
    }

    public FieldWriter putBytes(byte[] value) {
        putInt(value.length);
        out.writeBytes(value);
        return this;
    }

    public FieldWriter putString(String value) {
        return putBytes(value.getBytes(UTF_8));
    }

    /** Cuts a longer string after {@code maxChars}, and adds "...". A character takes at most three bytes. */
    public FieldWriter putString(String value, int maxChars) {
        return putString(value.length() <= maxChars ? value : value.substring(0, maxChars) + "...");
    }

    /** Writes the count, and has {@code element} write each value. */
    public <T> FieldWriter putList(Collection<T> values, Consumer<T> element) {
        putInt(values.size());
        values.forEach(element);
        return this;
    }

    public <T> FieldWriter putMap(Map<String, T> values, Consumer<T> value) {
        return putList(values.entrySet(), entry -> {
            putString(entry.getKey());
            value.accept(entry.getValue());
        });
    }

    public byte[] toByteArray() {
        return out.toByteArray();
    }
}
