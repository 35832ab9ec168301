package io.jmpi.accelerator;

import io.jmpi.sys.NonBlocking;
import java.util.List;

/**
 * The end of work that has been queued on a device. Until then the memory that the work touches must stay
 * allocated. The events of one stream complete in the order in which their work was started.
 */
@FunctionalInterface
public interface DeviceEvent {
    /** The event of work that had already ended when the call that started it returned. */
    DeviceEvent DONE = new DeviceEvent() {
        @Override
        public boolean isDone() {
            return true;
        }

        @Override
        public void await() {}

        @Override
        public DeviceEvent thenThrow(RuntimeException failure) {
            throw failure;
        }
    };

    /** An event that is done when all of these are. It throws as soon as it comes to one that has failed. */
    static DeviceEvent allOf(List<DeviceEvent> events) {
        return events.size() == 1 ? events.getFirst() : () -> events.stream().allMatch(DeviceEvent::isDone);
    }

    /**
     * Whether the work has ended. This never blocks, and may be asked again afterwards. There is nothing to free.
     *
     * @throws AcceleratorException each time, if the work failed. The work then counts as ended.
     */
    boolean isDone();

    /** Blocks until {@link #isDone}. An interrupt does not end the wait, since the device would go on writing. */
    default void await() {
        assert NonBlocking.mayBlock("waiting for a device");
        boolean interrupted = false;
        try {
            for (long start = System.nanoTime(); !isDone(); Accelerator.pause(start)) {
                interrupted |= Thread.interrupted();
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * Reports that a later part of the same work could not be started. The result fails once this event is done, so
     * that no caller frees memory which the earlier parts still use. {@link #DONE} throws at once.
     */
    default DeviceEvent thenThrow(RuntimeException failure) {
        return () -> {
            if (isDone()) {
                throw failure;
            }
            return false;
        };
    }
}
