package io.jmpi.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.function.Consumer;

/** Writes what a {@link FieldReader} reads. */
public final class FieldWriter {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    public void number(long value) {
        out.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
    }

    public void flag(boolean value) {
        out.write(value ? 1 : 0);
    }

    public void choice(Enum<?> value) {
        text(value.name());
    }

    public void bytes(byte[] value) {
        number(value.length);
        out.writeBytes(value);
    }

    public void text(String value) {
        bytes(value.getBytes(UTF_8));
    }

    public <T> void list(Collection<T> values, Consumer<T> element) {
        number(values.size());
        values.forEach(element);
    }

    public <T> void map(Map<String, T> values, Consumer<T> value) {
        list(values.entrySet(), entry -> {
            text(entry.getKey());
            value.accept(entry.getValue());
        });
    }

    public byte[] written() {
        return out.toByteArray();
    }
}
