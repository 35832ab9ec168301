package io.jmpi.compat.file;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/** The file pointer that all ranks share, in a window at rank 0. Its lock also serves atomic mode. Thread-safe. */
final class SharedPointer {
    private static final int OWNER = 0;

    private final Window window;

    /** The window's lock belongs to the rank, so its threads take turns. */
    private final ReentrantLock threadLock = new ReentrantLock();

    /** Collective. */
    SharedPointer(Communicator ranks) {
        this.window = Window.allocate(ranks, Datatype.LONG, ranks.rank() == OWNER ? 1 : 0);
    }

    long getAndAdd(long distance) {
        return update(distance, Op.SUM);
    }

    void set(long offset) {
        update(offset, Op.REPLACE);
    }

    /** Runs a step while no other rank or thread does. */
    long exclusively(LongSupplier step) {
        threadLock.lock();
        try {
            window.lock(OWNER);
            try {
                return step.getAsLong();
            } finally {
                window.unlock(OWNER);
            }
        } finally {
            threadLock.unlock();
        }
    }

    /** Collective. */
    void close() {
        window.close();
    }

    private long update(long operand, Op op) {
        long[] before = new long[1];
        return exclusively(() -> {
            window.fetchAndOp(MpiBuffer.of(new long[] {operand}), MpiBuffer.of(before), OWNER, 0, op);
            window.flush(OWNER);
            return before[0];
        });
    }
}
