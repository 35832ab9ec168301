package io.jmpi.mtl;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.mtl.progress.PendingWork;
import io.jmpi.sys.NativeMemory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The copies to and from device memory that an engine has started. The engine never waits for a driver:
 * each poll asks whether the oldest copy of each device has ended. An operation is not done until all of its copies
 * are.
 */
public final class DeviceCopies extends PendingWork.Task {
    private final PendingWork pendingWork;
    private final StagingPool pool = new StagingPool();
    private final List<DeviceQueue> queues = new ArrayList<>();
    private int inFlight;

    private record Copy(Operation operation, DeviceEvent event, Runnable then) {}

    /** A device ends its copies in the order in which they were started. */
    private record DeviceQueue(Accelerator device, ArrayDeque<Copy> copies) {}

    DeviceCopies(PendingWork pendingWork) {
        this.pendingWork = pendingWork;
    }

    /** A pinned buffer for the operation's device. Returns null if the operation has a fault, or gets one here. */
    public @Nullable StagingBuffer takeStaging(Operation operation, long bytes) {
        try {
            return operation.hasFault()
                    ? null
                    : pool.take(operation.memory().location(), Math.min(bytes, StagingPool.MAX_BYTES));
        } catch (AcceleratorException refusal) {
            operation.fault(refusal);
            return null;
        }
    }

    /**
     * Starts a copy between an operation's device memory and a staging buffer: out of a send, or into a receive. A
     * later poll runs {@code then}, also if the copy has failed or if the operation has been given up meanwhile.
     */
    public void start(Operation operation, long at, long staging, long count, Runnable then) {
        DeviceEvent event = DeviceEvent.DONE;
        try {
            if (!operation.hasFault()) {
                event = operation instanceof Send
                        ? operation.memory().startCopyTo(operation.offset() + at, staging, count)
                        : operation.memory().startCopyFrom(staging, operation.offset() + at, count);
            }
        } catch (IllegalStateException gone) {
            operation.fault(CompletionStatus.BUFFER_FREED);
        } catch (AcceleratorException refusal) {
            operation.fault(refusal);
        }
        follow(operation, event, then);
    }

    /** As {@link #start}, for a whole payload in memory that the receive's device can read. */
    public void startFromDevice(Receive receive, long from, Runnable then) {
        DeviceEvent event = DeviceEvent.DONE;
        try {
            if (!receive.hasFault()) {
                event = receive.memory().startCopyFromDevice(from, receive.offset(), receive.transferLength);
            }
        } catch (IllegalStateException gone) {
            receive.fault(CompletionStatus.BUFFER_FREED);
        } catch (AcceleratorException refusal) {
            receive.fault(refusal);
        }
        follow(receive, event, then);
    }

    /** Starts to fill a receive from a whole payload whose memory is valid only during this call. */
    void stageAndWrite(Receive receive, long payload) {
        long count = receive.transferLength;
        StagingBuffer staging = count == 0 ? null : takeStaging(receive, count);
        if (staging != null) {
            NativeMemory.copy(payload, staging.address(), count);
            start(receive, 0, staging.address(), count, staging::release);
        }
    }

    boolean isIdle() {
        return inFlight == 0;
    }

    /** Freeing pinned memory waits for the device, so this is called without the lock, once the engine has stopped. */
    synchronized void close() {
        pool.close();
    }

    @Override
    protected int resume() {
        int ended = 0;
        for (int i = 0; i < queues.size(); i++) {
            ArrayDeque<Copy> copies = queues.get(i).copies;
            for (int left = copies.size(); left > 0 && !copies.isEmpty() && hasEnded(copies.element()); left--) {
                Copy copy = copies.remove();
                inFlight--;
                ended++;
                copy.operation.onDeviceCopyEnded();
                copy.then.run();
            }
        }
        if (inFlight > 0) {
            pendingWork.retry(this);
        }
        return ended;
    }

    private void follow(Operation operation, DeviceEvent event, Runnable then) {
        queueOf(operation.memory().location().requireDevice()).add(new Copy(operation, event, then));
        operation.deviceCopies++;
        inFlight++;
        pendingWork.retry(this);
    }

    private static boolean hasEnded(Copy copy) {
        try {
            return copy.event.isDone();
        } catch (AcceleratorException refusal) {
            copy.operation.fault(refusal);
            return true;
        }
    }

    private ArrayDeque<Copy> queueOf(Accelerator device) {
        for (DeviceQueue queue : queues) {
            if (queue.device.equals(device)) {
                return queue.copies;
            }
        }
        queues.add(new DeviceQueue(device, new ArrayDeque<>()));
        return queues.getLast().copies;
    }
}
