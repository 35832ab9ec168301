package io.jmpi.runtime.codec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one type are laid out as bytes. Every value takes at least one byte, which {@link
 * ValueReader#readCount} relies on. Immutable once it is built, and compared by identity.
 */
abstract class Format {
    /** The class of its values, as an array of them has it. */
    final Class<?> javaType;

    /** The type as a program would write it, such as {@code List<Task>}. */
    final String name;

    Format(Class<?> javaType, String name) {
        this.javaType = javaType;
        this.name = name;
    }

    void writeOrRefuseNull(ValueWriter out, @Nullable Object value) {
        if (value == null) {
            throw new CodecFailure(
                    "is null, which the type " + name + " does not allow; mark the type @Nullable, or use Optional");
        }
        write(out, value);
    }

    abstract void write(ValueWriter out, Object value);

    abstract @Nullable Object read(ValueReader in);

    /** Whether its values never hold a record. */
    boolean isLeaf() {
        return false;
    }

    /** Adds all that a sender and a receiver must agree on. */
    void describe(Fingerprint fingerprint) {
        fingerprint.add(name);
    }

    static String nameOf(Class<?> type, List<Format> arguments) {
        StringBuilder name = new StringBuilder(type.getSimpleName());
        for (int i = 0; i < arguments.size(); i++) {
            name.append(i == 0 ? "<" : ", ").append(arguments.get(i).name);
        }
        return arguments.isEmpty() ? name.toString() : name.append('>').toString();
    }
}
