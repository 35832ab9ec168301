package io.jmpi.accelerator;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Level Zero's loader, which stands for any number of drivers. Each gets a context of our own. Like libfabric, we rely
 * on that context reaching memory that the user allocated in another, as Intel's drivers allow.
 */
final class LevelZeroDriver extends Driver {
    private static final int ZE_INIT_FLAG_GPU_ONLY = 1;
    private static final int ZE_STRUCTURE_TYPE_CONTEXT_DESC = 0xd;

    /** The most drivers, and devices of each, that are looked at. */
    private static final int MOST = Scratch.WORDS - 1;

    LevelZeroDriver(NativeLibrary library) {
        super(Vendor.LEVEL_ZERO, library);
    }

    @Override
    List<Device> start() {
        require("zeInit", ZE_INIT_FLAG_GPU_ONLY);
        List<Device> found = new ArrayList<>();
        try (Scratch drivers = new Scratch()) {
            require("zeDriverGet", drivers.set(0, MOST), drivers.address(1));
            for (int index = 0; index < drivers.first(0); index++) {
                addDevices(drivers.get(1 + index), index, found);
            }
        }
        return found;
    }

    @Override
    String describe(int status) {
        return "status 0x" + Integer.toHexString(status);
    }

    @Override
    @Nullable
    Location locate(long address, long length) {
        if (!isRunning()) {
            return null;
        }
        long asked = 0;
        for (Device each : devices()) {
            LevelZeroDevice device = (LevelZeroDevice) each;
            // The devices of one driver are neighbours, and one answer holds for them all.
            LevelZeroDevice.Allocation allocation = device.context == asked ? null : device.allocationAt(address);
            asked = device.context;
            if (allocation != null) {
                Location location = new Location(allocation.kind(), withHandle(allocation.device(), device));
                return ifInside(location, address, length, allocation.base(), allocation.size());
            }
        }
        return null;
    }

    private void addDevices(long driver, int driverIndex, List<Device> found) {
        try (Scratch context = new Scratch();
                Scratch handles = new Scratch()) {
            require("zeContextCreate", driver, context.set(1, ZE_STRUCTURE_TYPE_CONTEXT_DESC), context.address(0));
            require("zeDeviceGet", driver, handles.set(0, MOST), handles.address(1));
            for (int index = 0; index < handles.first(0); index++) {
                long fabricDevice = (long) driverIndex << 16 | index;
                found.add(
                        new LevelZeroDevice(this, found.size(), fabricDevice, context.get(0), handles.get(1 + index)));
            }
        }
    }

    /** Host and shared memory need have no device, and a tile is not among ours. */
    private Device withHandle(long handle, Device otherwise) {
        return devices().stream()
                .filter(device -> ((LevelZeroDevice) device).handle == handle)
                .findFirst()
                .orElse(otherwise);
    }

    @Override
    boolean isRunning() {
        try (Scratch count = new Scratch()) {
            return library.call("zeDriverGet", count.address(0), 0) == 0 && count.first(0) > 0;
        }
    }
}
