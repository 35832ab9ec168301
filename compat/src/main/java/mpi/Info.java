package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_INFO;
import static io.jmpi.compat.base.ErrorClass.ERR_INFO_KEY;
import static io.jmpi.compat.base.ErrorClass.ERR_INFO_NOKEY;
import static io.jmpi.compat.base.ErrorClass.ERR_INFO_VALUE;

import io.jmpi.compat.base.ErrorClass;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Hints, as keys with values, in the order in which they were first set. */
public final class Info implements Freeable, Cloneable {
    private volatile @Nullable Map<String, String> entries;

    public Info() throws MPIException {
        this(Map.of());
    }

    Info(Map<String, String> initial) {
        this.entries = Collections.synchronizedMap(new LinkedHashMap<>(initial));
    }

    static Info none() {
        Info info = new Info(Map.of());
        info.entries = null;
        return info;
    }

    /** A copy of the entries of an argument, which may be {@code null} or {@code INFO_NULL}. */
    static Map<String, String> hintsOf(@Nullable Info info) {
        return info == null || info.isNull() ? Map.of() : new LinkedHashMap<>(info.entries());
    }

    public void set(String key, String value) throws MPIException {
        Errors.WORLD.run(() -> entries()
                .put(
                        checkLength(key, "key", MPI.MAX_INFO_KEY, ERR_INFO_KEY),
                        checkLength(value, "value", MPI.MAX_INFO_VAL, ERR_INFO_VALUE)));
    }

    /** Returns null if the key has no value. */
    public @Nullable String get(String key) throws MPIException {
        return Errors.WORLD.<@Nullable String>call(() -> entries().get(key));
    }

    public void delete(String key) throws MPIException {
        Errors.WORLD.run(() -> {
            if (entries().remove(key) == null) {
                throw ERR_INFO_NOKEY.error("there is no key " + key + " to delete; see whether get finds it first");
            }
        });
    }

    public int size() throws MPIException {
        return Errors.WORLD.call(() -> entries().size());
    }

    public String getKey(int i) throws MPIException {
        return Errors.WORLD.call(() -> List.copyOf(entries().keySet()).get(i));
    }

    public Info dup() throws MPIException {
        return Errors.WORLD.call(() -> new Info(entries()));
    }

    @Override
    public Info clone() {
        return dup();
    }

    @Override
    public void free() throws MPIException {
        Errors.WORLD.run(() -> {
            entries().clear();
            entries = null;
        });
    }

    public boolean isNull() {
        return entries == null;
    }

    Map<String, String> entries() {
        Map<String, String> current = entries;
        if (current == null) {
            throw ERR_INFO.error("this Info is null or has been freed; make one with new Info()");
        }
        return current;
    }

    private static String checkLength(@Nullable String text, String role, int limit, ErrorClass errorClass) {
        if (text == null || text.isEmpty() || text.length() >= limit) {
            throw errorClass.error(
                    "\"" + text + "\" cannot be a " + role + "; give 1 to " + (limit - 1) + " characters");
        }
        return text;
    }
}
