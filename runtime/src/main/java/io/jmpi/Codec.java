package io.jmpi;

import io.jmpi.runtime.codec.ValueType;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Turns the values of one type into messages and back, for the {@link ValueCalls} of a communicator. Immutable and
 * thread-safe.
 *
 * {@snippet :
 * record Task(int id, String name, double[] input) {}
 *
 * Codec<Task> codec = Codec.of(Task.class);
 * world.send(new Task(1, "first", new double[] {0.5}), codec, 1, 0);
 * Task task = world.recv(codec, 0, 0).value();
 * }
 *
 * <p>Codecs are built in for primitives and their boxes, {@code String}, enums, and for arrays, {@code List}, {@code
 * Set}, {@code Map}, {@code Optional}, records and sealed interfaces of all those. {@link #custom} makes one for any
 * other class. A component or an element may be null only if its type has an annotation named {@code Nullable} that is
 * kept at run time, as JSpecify's is.
 *
 * <p>The receiver names the type, and no class is ever loaded because of what a peer sent. Each message carries a hash
 * of its type's structure, which covers the simple names of classes, components and constants. A codec refuses a
 * message with another hash.
 *
 * <p>A value may take up to 1 GiB when it is encoded, may be nested up to 500 deep, and must not contain itself. An
 * object that it holds twice arrives as two copies.
 *
 * @param <T> the type of the values
 */
public final class Codec<T> {
    private static final ClassValue<Codec<?>> OF_PROGRAM_CLASSES = new ClassValue<>() {
        @Override
        protected Codec<?> computeValue(Class<?> type) {
            return new Codec<>(ValueType.of(type, List.of()));
        }
    };

    final ValueType type;

    /**
     * Names a generic type, which a {@code Class} cannot. Write an anonymous subclass, as in {@code new
     * Codec.TypeOf<Pair<String, Integer>>() {}}.
     *
     * @param <T> the type that it names
     */
    public abstract static class TypeOf<T> {
        /**
         * Makes the name. Only an anonymous subclass calls this.
         */
        protected TypeOf() {}
    }

    /**
     * One direction of a {@linkplain #custom custom codec}. Several threads may call it at once.
     *
     * @param <A> what it is given
     * @param <B> what it returns, which is never null
     */
    @FunctionalInterface
    public interface Converter<A, B> {
        /**
         * Converts one value.
         *
         * @param input a value to encode, or bytes to decode
         * @return the bytes or the value
         * @throws Exception if the input cannot be converted. It becomes the cause of the exception that the call of
         *     jmpi throws
         */
        B convert(A input) throws Exception;
    }

    private Codec(ValueType type) {
        this.type = type;
    }

    /**
     * Returns the codec of a record, a sealed interface, an enum, {@code String}, an array or a boxed value. This is
     * cheap enough to call in a loop.
     *
     * @param <T> the type of the values
     * @param type its class, which need not be public
     * @return the codec
     * @throws IllegalArgumentException if the type is generic, or if it or a type within it has no built-in codec
     */
    @SuppressWarnings("unchecked")
    public static <T> Codec<T> of(Class<T> type) {
        // A class of the JDK would keep the codec, and so jmpi's class loader, for ever. Its codec is quick to make.
        return type.getClassLoader() == null
                ? new Codec<>(ValueType.of(type, List.of()))
                : (Codec<T>) OF_PROGRAM_CLASSES.get(type);
    }

    /**
     * As {@link #of(Class)}, for a type that holds classes without a built-in codec.
     *
     * @param <T> the type of the values
     * @param type its class
     * @param custom codecs from {@link #custom}. Each is used wherever its class is declared within the type
     * @return the codec
     * @throws IllegalArgumentException if the type, or a type within it, has no codec
     */
    public static <T> Codec<T> of(Class<T> type, Codec<?>... custom) {
        return new Codec<>(ValueType.of(type, typesOf(custom)));
    }

    /**
     * As {@link #of(Class, Codec...)}, for a generic type.
     *
     * {@snippet :
     * record Pair<A, B>(A first, B second) {}
     * Codec<Pair<String, Integer>> codec = Codec.of(new Codec.TypeOf<Pair<String, Integer>>() {});
     * }
     *
     * @param <T> the type of the values
     * @param type an anonymous subclass that names it
     * @param custom codecs from {@link #custom}. Each is used wherever its class is declared within the type
     * @return the codec
     * @throws IllegalArgumentException if the type, or a type within it, has no codec
     */
    public static <T> Codec<T> of(TypeOf<T> type, Codec<?>... custom) {
        AnnotatedType superclass = type.getClass().getAnnotatedSuperclass();
        if (type.getClass().getSuperclass() != TypeOf.class
                || !(superclass instanceof AnnotatedParameterizedType generic)) {
            throw new IllegalArgumentException(
                    type.getClass() + " names no type; write new Codec.TypeOf<YourType>() {}");
        }
        return new Codec<>(ValueType.of(generic.getAnnotatedActualTypeArguments()[0], typesOf(custom)));
    }

    /**
     * Returns the codec of lists, which arrive as an {@code ArrayList}.
     *
     * @param <E> the type of the elements
     * @param elements the codec of one element
     * @return the codec
     */
    public static <E> Codec<List<E>> listOf(Codec<E> elements) {
        return new Codec<>(elements.type.inList());
    }

    /**
     * Returns the codec of sets, which arrive as a {@code LinkedHashSet} in the sender's order.
     *
     * @param <E> the type of the elements
     * @param elements the codec of one element
     * @return the codec
     */
    public static <E> Codec<Set<E>> setOf(Codec<E> elements) {
        return new Codec<>(elements.type.inSet());
    }

    /**
     * Returns the codec of maps, which arrive as a {@code LinkedHashMap} in the sender's order.
     *
     * @param <K> the type of the keys
     * @param <V> the type of the values
     * @param keys the codec of one key
     * @param values the codec of one value
     * @return the codec
     */
    public static <K, V> Codec<Map<K, V>> mapOf(Codec<K> keys, Codec<V> values) {
        return new Codec<>(keys.type.mappedTo(values.type));
    }

    /**
     * Returns the codec of a value that may be absent.
     *
     * @param <E> the type of the value
     * @param present the codec of a value that is there
     * @return the codec
     */
    public static <E> Codec<Optional<E>> optionalOf(Codec<E> present) {
        return new Codec<>(present.type.inOptional());
    }

    /**
     * Makes a codec from your own functions, which may call a library such as Jackson or Kryo. jmpi checks that the
     * sender and the receiver name classes of the same simple name. The functions decide what the bytes mean, and which
     * classes they may load.
     *
     * {@snippet :
     * Codec<BigInteger> codec = Codec.custom(BigInteger.class, BigInteger::toByteArray, BigInteger::new);
     * }
     *
     * @param <T> the type of the values
     * @param type its class
     * @param encoder turns a value into bytes
     * @param decoder turns bytes into a value. It is given just the bytes that the encoder returned, and may keep them
     * @return the codec
     * @throws IllegalArgumentException if the type is a primitive
     */
    public static <T> Codec<T> custom(
            Class<T> type, Converter<? super T, byte[]> encoder, Converter<byte[], ? extends T> decoder) {
        Objects.requireNonNull(encoder, "encoder");
        Objects.requireNonNull(decoder, "decoder");
        return new Codec<>(ValueType.custom(type, value -> encoder.convert(type.cast(value)), decoder::convert));
    }

    /**
     * Returns the value that a {@code sendRecv} received, although its send failed and it threw.
     *
     * @param failure what that call threw
     * @return the value with its sender and its tag, or nothing if the call has received no value of this type
     * @throws MpiException if the value cannot be decoded
     */
    public Optional<Received<T>> receivedDespite(MpiException failure) {
        for (Throwable suppressed : failure.getSuppressed()) {
            if (suppressed instanceof ValueMessages.FinishedReceive receive) {
                return receive.decodeWith(this);
            }
        }
        return Optional.empty();
    }

    @Override
    public String toString() {
        return "Codec[" + type + "]";
    }

    /** Gives its static type to what {@link #type} has decoded. */
    @SuppressWarnings("unchecked")
    T cast(Object decoded) {
        return (T) decoded;
    }

    private static List<ValueType> typesOf(Codec<?>[] codecs) {
        List<ValueType> types = new ArrayList<>();
        for (Codec<?> codec : codecs) {
            types.add(codec.type);
        }
        return types;
    }
}
