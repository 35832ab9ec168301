package io.jmpi.runtime;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.Device;
import io.jmpi.accelerator.Kind;
import io.jmpi.accelerator.Location;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Route;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The route that each kind of this host's device memory would take, found by registering a little of it. */
final class RouteReport {
    private static final List<Kind> KINDS = List.of(Kind.DEVICE_ONLY, Kind.UNIFIED, Kind.PINNED);

    private RouteReport() {}

    /**
     * A line for each kind of each vendor's first device.
     *
     * @param fabric the endpoint that messages between hosts would take, if there is one
     * @param ipc one of the shm provider, if there is one
     */
    static List<String> lines(List<Device> devices, @Nullable Endpoint fabric, @Nullable Endpoint ipc) {
        List<String> lines = new ArrayList<>();
        for (Device device : devices) {
            for (Kind kind : KINDS) {
                if (device.ordinal() == 0 && (kind == Kind.DEVICE_ONLY || device.canAllocate(kind))) {
                    Location location = new Location(kind, device);
                    lines.add("  " + location + ": " + describe(location, fabric, ipc));
                }
            }
        }
        return lines;
    }

    private static String describe(Location location, @Nullable Endpoint fabric, @Nullable Endpoint ipc) {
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

    private static String withinHost(Location location, @Nullable Endpoint ipc) {
        if (ipc != null && ipc.registrar().usesIpc(location) && ipc.registrar().probe(location) != Route.STAGED) {
            return "from device to device";
        }
        return phrase(location.isOnDevice() ? Route.STAGED : Route.HOST, location);
    }

    private static String phrase(Route route, Location location) {
        return route == Route.STAGED && !location.isCopyable() ? "not at all" : route.phrase();
    }
}
