package io.jmpi.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Reads a message's fields. What is malformed or cut short gets an {@link IllegalArgumentException}. */
public final class FieldReader {
    private final ByteBuffer in;

    public FieldReader(byte[] message) {
        this.in = ByteBuffer.wrap(message);
    }

    public long number() {
        require(Long.BYTES);
        return in.getLong();
    }

    public int smallNumber() {
        return Math.clamp(number(), Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    public boolean flag() {
        require(1);
        return in.get() != 0;
    }

    public <E extends Enum<E>> E choice(Class<E> type) {
        return Enum.valueOf(type, text());
    }

    public byte[] bytes() {
        byte[] value = new byte[length()];
        in.get(value);
        return value;
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    public <T> List<T> list(Supplier<T> element) {
        List<T> values = new ArrayList<>();
        for (int left = length(); left > 0; left--) {
            values.add(element.get());
        }
        return values;
    }

    public <T> Map<String, T> map(Supplier<T> value) {
        Map<String, T> values = new HashMap<>();
        for (int left = length(); left > 0; left--) {
            values.put(text(), value.get());
        }
        return values;
    }

    private int length() {
        int length = smallNumber();
        require(length);
        return length;
    }

    private void require(int bytes) {
        if (bytes < 0 || bytes > in.remaining()) {
            throw new IllegalArgumentException("a field of " + bytes + " bytes does not fit in its message");
        }
    }
}
