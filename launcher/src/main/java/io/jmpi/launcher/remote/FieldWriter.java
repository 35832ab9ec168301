package io.jmpi.launcher.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.function.Consumer;

/** Writes what a {@link FieldReader} reads. */
final class FieldWriter {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    void number(long value) {
        out.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
    }

    void flag(boolean value) {
        out.write(value ? 1 : 0);
    }

    void choice(Enum<?> value) {
        text(value.name());
    }

    void bytes(byte[] value) {
        number(value.length);
        out.writeBytes(value);
    }

    void text(String value) {
        bytes(value.getBytes(UTF_8));
    }

    <T> void list(Collection<T> values, Consumer<T> element) {
        number(values.size());
        values.forEach(element);
    }

    <T> void map(Map<String, T> values, Consumer<T> value) {
        list(values.entrySet(), entry -> {
            text(entry.getKey());
            value.accept(entry.getValue());
        });
    }

    byte[] written() {
        return out.toByteArray();
    }
}
