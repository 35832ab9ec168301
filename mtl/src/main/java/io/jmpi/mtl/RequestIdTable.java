package io.jmpi.mtl;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The small numbers by which one peer names this rank's side of each rendezvous. */
final class RequestIdTable<T extends Operation> {
    private final List<@Nullable T> operations = new ArrayList<>();
    private int[] free = {};
    private int freeCount;
    private int cursor;

    void add(T operation) {
        if (freeCount > 0) {
            operation.id = free[--freeCount];
            operations.set(operation.id, operation);
        } else {
            operation.id = operations.size();
            operations.add(operation);
        }
    }

    T get(int id) {
        T operation = id >= 0 && id < operations.size() ? operations.get(id) : null;
        if (operation == null) {
            throw new ProtocolException("it named transfer " + id + ", which does not exist");
        }
        return operation;
    }

    /** Gives the id of an operation that has no transfer to another. */
    void replace(T operation, T successor) {
        successor.id = operation.id;
        operations.set(operation.id, successor);
        operation.id = Operation.NO_ID;
    }

    void remove(T operation) {
        if (freeCount == free.length) {
            free = Arrays.copyOf(free, Math.max(8, 2 * freeCount));
        }
        free[freeCount++] = operation.id;
        operations.set(operation.id, null);
        operation.id = Operation.NO_ID;
        RndvTransfer<?, ?> transfer = operation.transfer;
        if (transfer != null) {
            operation.transfer = null;
            transfer.onBufferReleased();
            transfer.onEnded();
        }
    }

    /** A send that was detached is done, though it keeps its id until the peer answers. */
    boolean allDone() {
        return freeCount == operations.size() || find(operation -> !operation.isDone()) == null;
    }

    /** Any operation that passes the test, or null. It goes on from its last find, so repeated calls stay quick. */
    @Nullable
    T find(Predicate<T> wanted) {
        for (int left = operations.size(); left > 0; left--) {
            T operation = operations.get(cursor);
            if (operation != null && wanted.test(operation)) {
                return operation;
            }
            cursor = (cursor + 1) % operations.size();
        }
        return null;
    }

    /** Removes every operation, and returns them. */
    List<T> clear() {
        List<T> live = snapshot();
        live.forEach(this::remove);
        return live;
    }

    List<T> snapshot() {
        List<T> live = new ArrayList<>();
        for (T operation : operations) {
            if (operation != null) {
                live.add(operation);
            }
        }
        return live;
    }
}
