package io.jmpi.train;

import io.jmpi.MpiBuffer;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.ArrayList;
import java.util.List;

/** Copies and kernels on jmpi's stream of one device. Closing it waits for those that have started, come what may. */
final class DeviceWork implements AutoCloseable {
    private final List<Memory> retained = new ArrayList<>();
    private DeviceEvent last = DeviceEvent.DONE;

    /** Returns the address of a buffer, and keeps it from being freed until the work has ended. */
    long use(MpiBuffer buffer) {
        long address = buffer.address();
        Memory memory = RuntimeAccess.refOf(buffer).memory;
        memory.retain();
        retained.add(memory);
        return address;
    }

    /** An event follows all earlier work on the stream, so only the last is awaited. */
    void add(DeviceEvent event) {
        last = event;
    }

    @Override
    public void close() {
        try {
            last.await();
        } finally {
            retained.forEach(Memory::release);
        }
    }
}
