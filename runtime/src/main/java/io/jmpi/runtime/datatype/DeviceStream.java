package io.jmpi.runtime.datatype;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A queue of the program's work on a device. A call touches a buffer only after the work that was queued before it. */
public record DeviceStream(Accelerator device, long handle) {
    /** Records an event behind the work that is on the stream now. */
    public DeviceEvent mark() {
        try {
            return device.markStream(handle);
        } catch (AcceleratorException e) {
            throw BufferRef.driverFailure(e);
        }
    }

    /** Marks each stream of those buffers once. Returns an event that follows them all, or null if there are none. */
    public static @Nullable DeviceEvent markAll(List<BufferRef> buffers) {
        List<DeviceStream> streams = new ArrayList<>(1);
        List<DeviceEvent> events = new ArrayList<>(1);
        for (BufferRef buffer : buffers) {
            DeviceStream stream = buffer.stream;
            if (stream != null && !streams.contains(stream)) {
                streams.add(stream);
                events.add(stream.mark());
            }
        }
        return events.isEmpty() ? null : DeviceEvent.allOf(events);
    }
}
