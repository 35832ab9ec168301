package io.jmpi;

import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * A Java value that was received, with its sender and its tag. Immutable.
 *
 * {@snippet :
 * Received<String> greeting = world.recv(Codec.of(String.class), Communicator.ANY_SOURCE, tag);
 * System.out.println("rank " + greeting.source() + " says " + greeting.value());
 * }
 *
 * @param <T> the type of the value
 */
public final class Received<T> {
    private final @Nullable T value;
    private final int source;
    private final int tag;

    Received(@Nullable T value, int source, int tag) {
        this.value = value;
        this.source = source;
        this.tag = tag;
    }

    static <T> Received<T> fromNobody() {
        return new Received<>(null, Communicator.PROC_NULL, Communicator.ANY_TAG);
    }

    /**
     * {@return the value, which is never null}
     *
     * @throws NoSuchElementException if the source was {@link Communicator#PROC_NULL}
     */
    public T value() {
        if (value == null) {
            throw new NoSuchElementException("a receive from PROC_NULL has no value; use valueOr, or check the source");
        }
        return value;
    }

    /**
     * Returns the value, or a substitute if the source was {@link Communicator#PROC_NULL}, as at the edge of a grid.
     *
     * @param other the substitute
     * @return the value, or {@code other} if there is none
     */
    public T valueOr(T other) {
        return value == null ? other : value;
    }

    /** {@return the rank that sent the value, or {@link Communicator#PROC_NULL} for a receive from no rank} */
    public int source() {
        return source;
    }

    /** {@return the tag that the value was sent with} */
    public int tag() {
        return tag;
    }

    @Override
    public String toString() {
        return "Received[source=" + source + ", tag=" + tag + ", value=" + value + "]";
    }
}
