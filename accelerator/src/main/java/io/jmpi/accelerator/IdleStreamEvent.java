package io.jmpi.accelerator;

import org.jspecify.annotations.Nullable;

/** Stands for an event on a stream that takes none. It is done from the first poll that finds the whole stream idle. */
final class IdleStreamEvent implements DeviceEvent {
    private final Accelerator device;
    private final long stream;
    private boolean done;
    private @Nullable AcceleratorException failure;

    IdleStreamEvent(Accelerator device, long stream) {
        this.device = device;
        this.stream = stream;
    }

    @Override
    public synchronized boolean isDone() {
        try {
            done = done || device.isIdle(stream);
        } catch (AcceleratorException e) {
            failure = e;
            done = true;
        }
        if (failure != null) {
            throw new AcceleratorException(String.valueOf(failure.getMessage()), failure);
        }
        return done;
    }
}
