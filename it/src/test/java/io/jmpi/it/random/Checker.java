package io.jmpi.it.random;

import io.jmpi.Mpi;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds one rank's buffers for one task, and compares them with the oracle's.
 *
 * <p>As soon as a call has ended, its buffer is checked and then overwritten, as a program would reuse it. If jmpi
 * reads the buffer later, another rank gets wrong data. If jmpi writes it later, {@link #checkUntouched} sees that.
 */
final class Checker implements AutoCloseable {
    private final Mpi mpi;
    private final Map<BufferSpec, Storage> storages = new HashMap<>();
    private final List<Storage> released = new ArrayList<>();
    private Oracle oracle;
    private int pass;

    Checker(Mpi mpi) {
        this.mpi = mpi;
    }

    static void require(boolean holds, String problem, Object... details) {
        if (!holds) {
            throw new AssertionError(problem.formatted(details));
        }
    }

    synchronized void beginPass(Step step, int number) {
        checkUntouched();
        released.clear();
        oracle = new Oracle(step, number);
        pass = number;
    }

    Oracle oracle() {
        return oracle;
    }

    /** A buffer with its initial contents, for a call that is about to start. */
    synchronized Storage acquire(BufferSpec spec) {
        Storage storage = storages.get(spec);
        if (storage == null) {
            storage = new Storage(mpi, spec);
            storages.put(spec, storage);
        }
        storage.write(spec.initial(pass));
        return storage;
    }

    /** The call has returned, so the buffer must hold what the oracle says. */
    void release(Storage storage) {
        release(storage, storage.spec, new int[0]);
    }

    /** The call has failed or has not used the buffer, so only the guards and the gaps must be as they were. */
    void releaseUnknown(Storage storage) {
        release(storage, storage.spec, storage.spec.cells());
    }

    /** The buffer must hold what the oracle says of {@code like}, except in the cells that are unknown. */
    synchronized void release(Storage storage, BufferSpec like, int[] unknown) {
        require(!Thread.interrupted(), "a call left an interrupt behind");
        if (storage.state() == Storage.State.INTACT) {
            compare(storage, like, unknown);
            storage.reuse();
        }
        if (storage.state() != Storage.State.SHORTENED) {
            released.add(storage);
        }
    }

    private void compare(Storage storage, BufferSpec like, int[] unknown) {
        long[] expected = oracle.cells(like);
        long[] actual = storage.read();
        for (int cell : unknown) {
            actual[cell] = expected[cell];
        }
        int wrong = Arrays.mismatch(expected, actual);
        if (wrong >= 0) {
            throw new AssertionError("cell %d of %d holds %d in place of %d, and held %d before pass %d: %s"
                    .formatted(
                            wrong,
                            actual.length,
                            actual[wrong],
                            expected[wrong],
                            like.initial(pass)[wrong],
                            pass,
                            storage.spec));
        }
    }

    synchronized void checkUntouched() {
        for (Storage storage : released) {
            long changed = storage.firstChange();
            require(
                    changed < 0,
                    "byte %d changed after its call had ended or its arena was closed: %s",
                    changed,
                    storage.spec);
        }
    }

    @Override
    public synchronized void close() {
        for (Storage storage : storages.values()) {
            storage.close();
        }
    }
}
