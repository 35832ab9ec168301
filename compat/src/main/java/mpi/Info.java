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

/**
 * A map of hints, which some calls take as an argument. It keeps its keys in the order in which they were first set.
 * jmpi acts only on {@code no_locks} for a window and {@code wdir} for a spawn, and refuses the keys that ask for a
 * spawn on another host.
 *
 * {@snippet :
 * Info info = new Info();
 * info.set("wdir", "results");
 * }
 */
public final class Info implements Freeable, Cloneable {
    private volatile @Nullable Map<String, String> entries;

    /**
     * Makes an empty map ({@code MPI_Info_create}).
     *
     * @throws MPIException never; Open MPI's API declares it
     */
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

    /**
     * Sets a hint, and replaces any earlier value ({@code MPI_Info_set}).
     *
     * @param key 1 to 35 characters
     * @param value 1 to 255 characters
     * @throws MPIException if a length is out of range, or this object has been freed
     */
    public void set(String key, String value) throws MPIException {
        Errors.WORLD.run(() -> entries()
                .put(
                        checkLength(key, "key", MPI.MAX_INFO_KEY, ERR_INFO_KEY),
                        checkLength(value, "value", MPI.MAX_INFO_VAL, ERR_INFO_VALUE)));
    }

    /**
     * Returns the value of a hint ({@code MPI_Info_get}).
     *
     * @param key the key
     * @return the value, or null if the key has none
     * @throws MPIException if this object has been freed
     */
    public @Nullable String get(String key) throws MPIException {
        return Errors.WORLD.<@Nullable String>call(() -> entries().get(key));
    }

    /**
     * Removes a hint ({@code MPI_Info_delete}).
     *
     * @param key the key
     * @throws MPIException if the key has no value, or this object has been freed
     */
    public void delete(String key) throws MPIException {
        Errors.WORLD.run(() -> {
            if (entries().remove(key) == null) {
                throw ERR_INFO_NOKEY.error("there is no key " + key + " to delete; see whether get finds it first");
            }
        });
    }

    /**
     * Counts the hints ({@code MPI_Info_get_nkeys}).
     *
     * @return their number
     * @throws MPIException if this object has been freed
     */
    public int size() throws MPIException {
        return Errors.WORLD.call(() -> entries().size());
    }

    /**
     * Returns one of the keys ({@code MPI_Info_get_nthkey}).
     *
     * @param i its position, from 0 to {@code size() - 1}
     * @return the key
     * @throws MPIException if there is no such position, or this object has been freed
     */
    public String getKey(int i) throws MPIException {
        return Errors.WORLD.call(() -> List.copyOf(entries().keySet()).get(i));
    }

    /**
     * Copies the hints ({@code MPI_Info_dup}).
     *
     * @return the copy
     * @throws MPIException if this object has been freed
     */
    public Info dup() throws MPIException {
        return Errors.WORLD.call(() -> new Info(entries()));
    }

    /**
     * Copies the hints, as {@link #dup} does.
     *
     * @return the copy
     */
    @Override
    public Info clone() {
        return dup();
    }

    /**
     * Releases this object ({@code MPI_Info_free}).
     *
     * @throws MPIException if this object has been freed
     */
    @Override
    public void free() throws MPIException {
        Errors.WORLD.run(() -> {
            entries().clear();
            entries = null;
        });
    }

    /**
     * Tells whether this is {@code MPI_INFO_NULL}.
     *
     * @return true if it is {@link MPI#INFO_NULL} or has been freed
     */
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
