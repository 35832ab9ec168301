package io.jmpi.runtime.codec;

import io.jmpi.MpiException;
import io.jmpi.runtime.datatype.NamedType;
import java.lang.reflect.AnnotatedType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The runtime's view of a {@code Codec}. Immutable. */
public final class ValueType {
    /** The longest that an encoded value may be. */
    public static final int MAX_BYTES = 1 << 30;

    /** How many records and containers may lie within each other. This bounds the stack that a value needs. */
    public static final int MAX_DEPTH = 500;

    private static final int MAX_NAMES = 1024;

    /** The names of the types that this JVM has made codecs for, by id. They serve only to explain a mismatch. */
    private static final Map<Long, String> NAMES = new ConcurrentHashMap<>();

    /** The type of the messages that carry such values. Its id holds the fingerprint. */
    public final NamedType messageType;

    private final Format format;

    /** One direction of a program's own codec. */
    @FunctionalInterface
    public interface Conversion<A, B> {
        @Nullable
        B apply(A input) throws Exception;
    }

    private ValueType(Format format) {
        this.format = format;
        this.messageType = NamedType.ofValues(format.name, Fingerprint.of(format));
        if (NAMES.size() < MAX_NAMES) {
            NAMES.putIfAbsent(messageType.id, format.name);
        }
    }

    /** {@code custom} has the types within it that the program converts itself. */
    public static ValueType of(Class<?> type, List<ValueType> custom) {
        try {
            return new ValueType(builderWith(custom).of(type));
        } catch (CodecFailure e) {
            throw noCodec(type.getTypeName(), e);
        }
    }

    /** As {@link #of(Class, List)}, for a generic type. */
    public static ValueType of(AnnotatedType type, List<ValueType> custom) {
        try {
            Format format = builderWith(custom).of(type, Map.of());
            if (format instanceof NullableFormat) {
                throw new CodecFailure("cannot be @Nullable as a whole; use Optional");
            }
            return new ValueType(format);
        } catch (CodecFailure e) {
            throw noCodec(type.getType().getTypeName(), e);
        }
    }

    public static ValueType custom(
            Class<?> type, Conversion<Object, byte[]> encoder, Conversion<byte[], Object> decoder) {
        if (type.isPrimitive()) {
            throw new IllegalArgumentException("a custom codec cannot be for the primitive " + type + "; give a class");
        }
        return new ValueType(new CustomFormat(type, encoder, decoder));
    }

    public ValueType inList() {
        return new ValueType(new CollectionFormat(List.class, format));
    }

    public ValueType inSet() {
        return new ValueType(new CollectionFormat(Set.class, format));
    }

    public ValueType inOptional() {
        return new ValueType(new OptionalFormat(format));
    }

    /** A map from this type to another. */
    public ValueType mappedTo(ValueType values) {
        return new ValueType(new MapFormat(Map.class, format, values.format));
    }

    /**
     * Writes a value into an empty writer, and returns that.
     *
     * @throws IllegalArgumentException if the value cannot be sent
     */
    public ValueWriter encode(@Nullable Object value, ValueWriter out) {
        try {
            if (value == null) {
                throw new CodecFailure("is null; give a value, or send an Optional with Codec.optionalOf");
            }
            format.write(out, value);
            return out;
        } catch (RuntimeException e) {
            CodecFailure failure = CodecFailure.of(e);
            throw new IllegalArgumentException(
                    "cannot send this " + this + ": " + failure.explain(), failure.getCause());
        }
    }

    /**
     * Reads the value that fills a range of bytes, and keeps no reference to those.
     *
     * @param sender its rank in the world
     * @throws MpiException if the bytes are no such value, or the program's own code refuses it
     */
    public Object decode(byte[] bytes, int offset, int length, int sender) {
        try {
            ValueReader in = new ValueReader(bytes, offset, length);
            Object value = Objects.requireNonNull(format.read(in));
            in.checkEnd();
            return value;
        } catch (RuntimeException e) {
            CodecFailure failure = CodecFailure.of(e);
            throw new MpiException(
                    "cannot decode the " + this + " that rank " + sender + " sent: " + failure.explain(),
                    failure.getCause());
        }
    }

    /** Says what a message with another id holds, and how to receive it. */
    public String explainMismatch(long sentId) {
        String sent = NAMES.get(sentId);
        if (format.name.equals(sent)) {
            return "a value of another type that is also named " + sent + "; use the sender's codec";
        }
        return sent != null
                ? "a value of the type " + sent + ", but the codec is for " + this + "; use the sender's codec"
                : "a value of another type, but the codec is for " + this
                        + "; use the sender's codec, and give all ranks the same version of its classes";
    }

    @Override
    public String toString() {
        return format.name;
    }

    private static FormatBuilder builderWith(List<ValueType> custom) {
        List<Format> formats = new ArrayList<>();
        for (ValueType each : custom) {
            if (!(each.format instanceof CustomFormat)) {
                throw new IllegalArgumentException("the codec for " + each
                        + " is built in, and need not be supplied; give only codecs from Codec.custom");
            }
            formats.add(each.format);
        }
        return new FormatBuilder(formats);
    }

    private static IllegalArgumentException noCodec(String type, CodecFailure failure) {
        return new IllegalArgumentException(
                "cannot make a codec for " + type + ": " + failure.explain(), failure.getCause());
    }
}
