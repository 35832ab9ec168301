package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_KEYVAL;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The attributes, the hints and the name of one communicator, datatype or window. Thread-safe. */
final class Attributes {
    /** Above the predefined keys. */
    private static final AtomicInteger NEXT_KEY = new AtomicInteger(16);

    private final Keys keys;
    private final Map<Integer, @Nullable Object> values = new HashMap<>();
    private final Map<String, String> hints = new LinkedHashMap<>();
    private String name = "";

    /** The keys that are in use for one kind of object. */
    static final class Keys {
        private final Set<Integer> live = ConcurrentHashMap.newKeySet();

        int create() {
            int key = NEXT_KEY.getAndIncrement();
            live.add(key);
            return key;
        }

        void free(int key) throws MPIException {
            Errors.WORLD.run(() -> live.remove(check(key)));
        }

        private int check(int key) {
            if (!live.contains(key)) {
                throw ERR_KEYVAL.error(
                        "key " + key + " is predefined, freed or unknown; give one from this class's createKeyval");
            }
            return key;
        }
    }

    Attributes(Keys keys) {
        this.keys = keys;
    }

    synchronized void set(int key, @Nullable Object value) {
        values.put(keys.check(key), value);
    }

    /** A key that has been freed still finds the value that it was given. */
    synchronized @Nullable Object get(int key) {
        return values.get(values.containsKey(key) ? key : keys.check(key));
    }

    synchronized void delete(int key) {
        values.remove(values.containsKey(key) ? key : keys.check(key));
    }

    /** Hands the attributes on to a duplicate, which no other thread has yet. */
    synchronized void copyTo(Attributes duplicate) {
        duplicate.values.putAll(values);
    }

    synchronized String name() {
        return name;
    }

    synchronized void rename(String other) {
        name = other.substring(0, Math.min(other.length(), MPI.MAX_OBJECT_NAME - 1));
    }

    synchronized Info hints() {
        return new Info(hints);
    }

    synchronized void addHints(@Nullable Info info) {
        hints.putAll(Info.hintsOf(info));
    }

    synchronized boolean hasHint(String key, String value) {
        return value.equalsIgnoreCase(hints.get(key));
    }
}
