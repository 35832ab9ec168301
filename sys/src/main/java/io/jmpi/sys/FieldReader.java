package io.jmpi.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Reads what a {@link FieldWriter} wrote. A field that is cut short or out of bounds gets an
 * {@link IllegalArgumentException}, and no length is trusted beyond the bytes that the message has left.
 *
 * <p>Linking a lambda would slow a rank's start, so code that runs then loops over {@link #getCount} and does not call
 * {@link #getList}.
 */
public final class FieldReader {
    private final ByteBuffer in;

    public FieldReader(byte[] message) {
        this.in = ByteBuffer.wrap(message);
    }

    public byte getByte() {
        return require(1).get();
    }

    public boolean getBoolean() {
        return getByte() != 0;
    }

    public int getInt() {
        return require(Integer.BYTES).getInt();
    }

    /** Both bounds are inclusive. */
    public int getInt(int min, int max) {
        int value = getInt();
        if (value < min || value > max) {
            throw new IllegalArgumentException("a message has " + value + " before byte " + in.position() + ", where "
                    + min + " to " + max + " is allowed");
        }
        return value;
    }

    public long getLong() {
        return require(Long.BYTES).getLong();
    }

    /** Takes the enum's {@code values()}. */
    public <E extends Enum<E>> E getEnum(E[] values) {
        return values[getInt(0, values.length - 1)];
    }

    /** Reads the number of elements that follow, each of which takes at least a byte. */
    public int getCount(int max) {
        int count = getInt(0, max);
        require(count);
        return count;
    }

    public byte[] getBytes() {
        return getBytes(Integer.MAX_VALUE);
    }

    public byte[] getBytes(int maxLength) {
        byte[] value = new byte[getCount(maxLength)];
        in.get(value);
        return value;
    }

    public String getString() {
        return new String(getBytes(), UTF_8);
    }

    /** Reads the bytes of {@link BitSet#toByteArray}, for a set whose members are all below {@code limit}. */
    public BitSet getBitSet(int limit) {
        BitSet bits = BitSet.valueOf(getBytes(Math.ceilDiv(limit, Byte.SIZE)));
        if (bits.length() > limit) {
            throw new IllegalArgumentException(
                    "a message has " + (bits.length() - 1) + " in a set of numbers below " + limit);
        }
        return bits;
    }

    public <T> List<T> getList(Supplier<T> element) {
        return getList(Integer.MAX_VALUE, element);
    }

    public <T> List<T> getList(int maxCount, Supplier<T> element) {
        List<T> values = new ArrayList<>();
        for (int left = getCount(maxCount); left > 0; left--) {
            values.add(element.get());
        }
        return values;
    }

    public <T> Map<String, T> getMap(Supplier<T> value) {
        return getMap(Integer.MAX_VALUE, value);
    }

    public <T> Map<String, T> getMap(int maxCount, Supplier<T> value) {
        Map<String, T> values = new HashMap<>();
        for (int left = getCount(maxCount); left > 0; left--) {
            values.put(getString(), value.get());
        }
        return values;
    }

    private ByteBuffer require(int bytes) {
        if (bytes > in.remaining()) {
            throw new IllegalArgumentException("a message of " + in.limit() + " bytes has no room for a field of "
                    + bytes + " at byte " + in.position());
        }
        return in;
    }
}
