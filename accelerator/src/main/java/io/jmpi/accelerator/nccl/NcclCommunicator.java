package io.jmpi.accelerator.nccl;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.sys.Threads;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One rank's end of a communicator of NCCL. It does one task at a time, and the caller starts the next only when the
 * event of the last is done. Thread-safe.
 *
 * <p>A platform thread of its own makes every call of the library. Those calls may take seconds, keep state in the
 * calling thread, and must not run at the same time as the abort. So no method but {@link #awaitEnd} blocks.
 */
public final class NcclCommunicator {
    /** A thread that has parked takes longer to wake than a collective of several megabytes takes. */
    private static final long YIELD_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int WAIT_PER_PAUSE = 32;
    private static final String ABORTED = "its NCCL communicator was aborted";

    private final Runnable onTaskEnd;
    private final Thread thread;

    private volatile boolean aborted;

    /** The task that has yet to end. It is set under this object's lock, and never after an abort. */
    private volatile @Nullable Task current;

    /**
     * Starts the thread.
     *
     * @param onTaskEnd runs on that thread whenever an event has become done
     */
    public NcclCommunicator(
            NcclLibrary library, Accelerator device, int rank, int size, String threadName, Runnable onTaskEnd) {
        this.onTaskEnd = onTaskEnd;
        this.thread = Thread.ofPlatform().name(threadName).daemon().unstarted(() -> serve(library, device, rank, size));
        thread.start();
    }

    /** Fills an array of {@link NcclLibrary#ID_BYTES}. One rank does this, and passes the id to the others. */
    public DeviceEvent startMakingId(byte[] id) {
        return submit(new Task(handle -> handle.makeId(id), /* usesBuffers */ false));
    }

    /** The event is done when all ranks have connected. If another rank fails, it may never be done before an abort. */
    public DeviceEvent startConnecting(byte[] id) {
        return submit(new Task(handle -> handle.connect(id), /* usesBuffers */ false));
    }

    /**
     * Starts a collective, whose input must be ready. If it fails, the communicator is aborted before the event is
     * done. An operation that a peer has aborted may seem to succeed here, with wrong data.
     */
    public DeviceEvent start(NcclOperation operation) {
        return submit(new Task(handle -> handle.run(operation), /* usesBuffers */ true));
    }

    /** Has the thread give up its task, free the communicator and end. */
    public synchronized void abort() {
        aborted = true;
        LockSupport.unpark(thread);
    }

    public boolean isAborted() {
        return aborted;
    }

    /** Whether an abort has freed everything. */
    public boolean hasEnded() {
        return !thread.isAlive();
    }

    /** Waits for at most that long until it {@link #hasEnded}. */
    public void awaitEnd(Duration limit) {
        Threads.joinUninterruptibly(thread, limit);
    }

    private synchronized DeviceEvent submit(Task task) {
        if (aborted) {
            task.end(new AcceleratorException(ABORTED));
        } else {
            current = task;
            LockSupport.unpark(thread);
        }
        return task;
    }

    private void serve(NcclLibrary library, Accelerator device, int rank, int size) {
        Throwable failure = null;
        try (NcclHandle handle = new NcclHandle(library, device, rank, size, this::await)) {
            for (Task task; (task = awaitTask()) != null; ) {
                finish(task, perform(task, handle));
            }
        } catch (RuntimeException | Error e) {
            failure = e;
        } finally {
            abort();
            Task left = current;
            if (left != null) {
                finish(left, failure != null ? failure : new AcceleratorException(ABORTED));
            }
        }
    }

    /**
     * Returns the failure of a task that uses no buffers. To abort at once would make the other ranks fail too, before
     * this one has reported the cause.
     */
    private static @Nullable AcceleratorException perform(Task task, NcclHandle handle) {
        try {
            task.work.accept(handle);
            return null;
        } catch (AcceleratorException failure) {
            if (task.usesBuffers) {
                throw failure;
            }
            return failure;
        }
    }

    private void finish(Task task, @Nullable Throwable failure) {
        current = null;
        task.end(failure);
        onTaskEnd.run();
    }

    /** Returns null after an abort. */
    private @Nullable Task awaitTask() {
        for (long start = System.nanoTime(); current == null && !aborted; ) {
            pause(start, Long.MAX_VALUE);
        }
        return aborted ? null : current;
    }

    private void await(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
            if (aborted) {
                throw new AcceleratorException(ABORTED);
            }
            pause(start, Math.min((System.nanoTime() - start) / WAIT_PER_PAUSE, LONGEST_PAUSE_NANOS));
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // yielding is for speed alone
    private static void pause(long start, long parkNanos) {
        if (System.nanoTime() - start < YIELD_NANOS) {
            Thread.yield();
        } else {
            var _ = Thread.interrupted();
            LockSupport.parkNanos(parkNanos);
        }
    }

    private static final class Task implements DeviceEvent {
        final Consumer<NcclHandle> work;
        final boolean usesBuffers;
        private volatile boolean done;
        private @Nullable Throwable failure;

        Task(Consumer<NcclHandle> work, boolean usesBuffers) {
            this.work = work;
            this.usesBuffers = usesBuffers;
        }

        void end(@Nullable Throwable cause) {
            failure = cause;
            done = true;
        }

        @Override
        public boolean isDone() {
            boolean ended = done;
            if (ended && failure != null) {
                throw new AcceleratorException(
                        failure instanceof AcceleratorException
                                ? String.valueOf(failure.getMessage())
                                : failure.toString());
            }
            return ended;
        }
    }
}
