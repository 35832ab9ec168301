package io.jmpi.accelerator.ze;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Level Zero's loader, which stands for any number of drivers. Each gets a context of our own. Like libfabric, we rely
 * on that context reaching memory that the user allocated in another, as Intel's drivers allow.
 */
public final class LevelZeroDriver extends Driver {
    private static final int ZE_INIT_FLAG_GPU_ONLY = 1;
    private static final int ZE_STRUCTURE_TYPE_CONTEXT_DESC = 0xd;

    /** The most drivers, and the most devices of each, that jmpi lists. */
    private static final int MAX_HANDLES = CallArgs.WORDS - 1;

    public LevelZeroDriver(NativeLibrary library) {
        super(Vendor.LEVEL_ZERO, library);
    }

    @Override
    protected List<Accelerator> start() {
        require("zeInit", ZE_INIT_FLAG_GPU_ONLY);
        List<Accelerator> found = new ArrayList<>();
        try (CallArgs drivers = new CallArgs()) {
            require("zeDriverGet", drivers.set(0, MAX_HANDLES), drivers.address(1));
            for (int index = 0; index < drivers.first(0); index++) {
                addDevices(drivers.get(1 + index), index, found);
            }
        }
        return found;
    }

    @Override
    protected String describe(int status) {
        return "status 0x" + Integer.toHexString(status);
    }

    @Override
    public @Nullable MemoryLocation locate(long address, long length) {
        if (!isRunning()) {
            return null;
        }
        long asked = 0;
        for (Accelerator each : devices()) {
            LevelZeroDevice device = (LevelZeroDevice) each;
            // The devices of one driver are adjacent in the list and share a context, so only the first is asked.
            LevelZeroDevice.Allocation allocation = device.context == asked ? null : device.allocationAt(address);
            asked = device.context;
            if (allocation != null) {
                MemoryLocation location =
                        new MemoryLocation(allocation.type(), withHandle(allocation.device(), device));
                return checkBounds(location, address, length, allocation.base(), allocation.size());
            }
        }
        return null;
    }

    private void addDevices(long driver, int driverIndex, List<Accelerator> found) {
        try (CallArgs context = new CallArgs();
                CallArgs handles = new CallArgs()) {
            require("zeContextCreate", driver, context.set(1, ZE_STRUCTURE_TYPE_CONTEXT_DESC), context.address(0));
            require("zeDeviceGet", driver, handles.set(0, MAX_HANDLES), handles.address(1));
            for (int index = 0; index < handles.first(0); index++) {
                long fabricDevice = (long) driverIndex << 16 | index;
                found.add(
                        new LevelZeroDevice(this, found.size(), fabricDevice, context.get(0), handles.get(1 + index)));
            }
        }
    }

    /** Falls back to {@code otherwise} for host or shared memory without a device, and for a sub-device's memory. */
    private Accelerator withHandle(long handle, Accelerator otherwise) {
        return devices().stream()
                .filter(device -> ((LevelZeroDevice) device).handle == handle)
                .findFirst()
                .orElse(otherwise);
    }

    @Override
    public boolean isRunning() {
        try (CallArgs count = new CallArgs()) {
            return call("zeDriverGet", count.address(0), 0) == 0 && count.first(0) > 0;
        }
    }
}
