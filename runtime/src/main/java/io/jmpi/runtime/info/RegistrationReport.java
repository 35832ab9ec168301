package io.jmpi.runtime.info;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.RegistrationMethod;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says how each type of this host's device memory would be transferred, by registering a little of it. */
final class RegistrationReport {
    private static final List<MemoryType> TYPES =
            List.of(MemoryType.DEVICE_ONLY, MemoryType.UNIFIED, MemoryType.PINNED);

    private RegistrationReport() {}

    /**
     * A line for each type of each vendor's first device.
     *
     * @param fabric the endpoint that messages between hosts would take, if there is one
     * @param ipc an endpoint of the shm provider, if there is one
     */
    static List<String> lines(List<Accelerator> devices, @Nullable Endpoint fabric, @Nullable Endpoint ipc) {
        List<String> lines = new ArrayList<>();
        for (Accelerator device : devices) {
            for (MemoryType type : TYPES) {
                if (device.ordinal() == 0 && (type == MemoryType.DEVICE_ONLY || device.canAllocate(type))) {
                    MemoryLocation location = new MemoryLocation(type, device);
                    lines.add("  " + location + ": " + describe(location, fabric, ipc));
                }
            }
        }
        return lines;
    }

    private static String describe(MemoryLocation location, @Nullable Endpoint fabric, @Nullable Endpoint ipc) {
        try {
            String within = "within the host " + withinHost(location, ipc);
            return fabric == null
                    ? within
                    : "over " + fabric.provider() + " "
                            + phrase(fabric.registrar().probe(location), location) + "; " + within;
        } catch (AcceleratorException e) {
            return "unknown, because " + e.getMessage();
        }
    }

    private static String withinHost(MemoryLocation location, @Nullable Endpoint ipc) {
        if (ipc != null
                && ipc.registrar().usesIpc(location)
                && ipc.registrar().probe(location) != RegistrationMethod.STAGED) {
            return "from device to device";
        }
        return phrase(location.isOnDevice() ? RegistrationMethod.STAGED : RegistrationMethod.HOST, location);
    }

    private static String phrase(RegistrationMethod method, MemoryLocation location) {
        return method == RegistrationMethod.STAGED && !location.isCopyable() ? "not at all" : method.phrase();
    }
}
