package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.sys.Native;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Gives a provider's calls the context of a device whose memory is in use. A provider calls the driver in whatever
 * context its thread has, and the thread that polls may have none, or that of a device which its rank never uses.
 */
public final class DeviceContext {
    private int uses;
    private @Nullable Accelerator device;

    /** Does nothing for host memory, whose device is null. */
    void beginUse(@Nullable Accelerator of) {
        if (of != null) {
            uses++;
            device = of;
        }
    }

    void endUse(@Nullable Accelerator of) {
        if (of != null && --uses == 0) {
            device = null;
        }
    }

    /** As {@link Native#invoke}. */
    public long invoke(MemorySegment function, long a, long b, long c, long d, long e, long f, long g, long h) {
        Accelerator current = device;
        if (current == null) {
            return Native.invoke(function, a, b, c, d, e, f, g, h);
        }
        current.enterContext();
        try {
            return Native.invoke(function, a, b, c, d, e, f, g, h);
        } finally {
            current.leaveContext();
        }
    }
}
