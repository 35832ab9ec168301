package io.jmpi.accelerator.rocm;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.Driver;
import io.jmpi.accelerator.DriverIpc;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.Vendor;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NativeMemory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** ROCm: HIP for memory and streams, and the HSA runtime below it for dmabufs. */
public final class RocmDriver extends Driver {
    private static final int HIP_ERROR_INVALID_VALUE = 1;
    private static final int HSA_STATUS_ERROR_NOT_INITIALIZED = 0x100B;
    private static final int HSA_SYSTEM_INFO_VERSION_MAJOR = 0;

    /** HIP's version is its major number times this, plus the rest. */
    private static final int MAJOR = 10_000_000;

    private static final int MINOR = 100_000;

    static final String HSA_FUNCTION = "hsa_system_get_info";
    private static final List<String> HSA_NAMES = List.of("libhsa-runtime64.so.1", "libhsa-runtime64.so");

    /** Whether this copy of HIP runs on the HSA runtime that libfabric finds by its name. Set at the start. */
    boolean sharedWithLibfabric;

    final @Nullable NativeLibrary hsa;

    private final DriverIpc ipc = new RocmIpc(this);

    public RocmDriver(NativeLibrary library) {
        super(Vendor.ROCM, library);
        // A look-up in HIP also searches the runtime that this copy was linked with, which may not be the system's.
        hsa = library.has(HSA_FUNCTION) ? library : load(HSA_NAMES);
    }

    @Override
    protected List<Accelerator> start() {
        // Found out here, because it loads a library, and registration may not.
        NativeLibrary systems = load(HSA_NAMES);
        sharedWithLibfabric = hsa == null || (systems != null && shareFunction(systems, hsa, HSA_FUNCTION));
        return listDevices("hipGetDeviceCount", ordinal -> new RocmDevice(this, ordinal));
    }

    @Override
    public DriverIpc ipc() {
        return ipc;
    }

    @Override
    public String description() {
        int version = queryInt("hipRuntimeGetVersion");
        return library.name() + " of HIP " + version / MAJOR + "." + version % MAJOR / MINOR;
    }

    @Override
    protected String describe(int status) {
        return NativeMemory.getString(library.callLong("hipGetErrorName", status)) + " (" + status + ")";
    }

    @Override
    public @Nullable MemoryLocation locate(long address, long length) {
        if (!isRunning()) {
            return null;
        }
        // A hipPointerAttribute_t: type and device, two pointers, isManaged.
        try (CallArgs facts = new CallArgs()) {
            int status = call("hipPointerGetAttributes", facts.address(0), address);
            if (status != 0
                    && (status == HIP_ERROR_INVALID_VALUE || call("hipGetDeviceCount", facts.address(0)) != 0)) {
                return null;
            }
            check("hipPointerGetAttributes", status);
            MemoryType type = facts.first(3) != 0 ? MemoryType.UNIFIED : typeOf(facts.first(0));
            if (type == MemoryType.HOST) {
                return null;
            }
            MemoryLocation location = new MemoryLocation(type, device(Math.max(facts.second(0), 0)));
            return checkBounds(location, address, length, address, reachFrom(address, length, location));
        }
    }

    /** How many of {@code length} bytes lie in the same allocation or mapping as the first, or all if HIP has none. */
    long withinMapping(long address, long length) {
        long room = roomAt(address);
        return room == 0 ? length : Math.min(room, length);
    }

    /**
     * How far the memory at an address goes on, up to about {@code length}, or 0 if HIP does not tell. HIP reports each
     * mapping of its VMM calls as an allocation, and PyTorch's expandable segments put one tensor across several.
     */
    private long reachFrom(long address, long length, MemoryLocation location) {
        long reach = roomAt(address);
        while (reach > 0 && reach < length && location.kind() == MemoryType.DEVICE_ONLY) {
            long more = roomAt(address + reach);
            if (more == 0 || !location.equals(locate(address + reach, 1))) {
                break;
            }
            reach += more;
        }
        return reach;
    }

    /** The bytes from an address to the end of its allocation or mapping, or 0 if HIP knows of none. */
    private long roomAt(long address) {
        try (CallArgs range = new CallArgs()) {
            int status = call("hipMemGetAddressRange", range.address(0), range.address(1), address);
            return status == 0 ? Math.max(range.get(0) + range.get(1) - address, 0) : 0;
        }
    }

    /** HIP keeps a failure for the thread's next {@code hipGetLastError}, where it would be blamed on the user. */
    @Override
    public int call(String function, long... arguments) {
        int status = super.call(function, arguments);
        if (status != 0) {
            super.call("hipGetLastError");
        }
        return status;
    }

    /** Any call of HIP would start it, so the runtime below is asked. */
    @Override
    public boolean isRunning() {
        try (CallArgs version = new CallArgs()) {
            return hsa == null
                    || hsa.callInt(HSA_FUNCTION, HSA_SYSTEM_INFO_VERSION_MAJOR, version.address(0))
                            != HSA_STATUS_ERROR_NOT_INITIALIZED;
        }
    }

    /** A thread that has chosen no device has device 0, so only another one shows a choice. */
    @Override
    public @Nullable Accelerator current() {
        try (CallArgs device = new CallArgs()) {
            boolean chosen = isRunning() && call("hipGetDevice", device.address(0)) == 0 && device.first(0) != 0;
            return chosen ? device(device.first(0)) : null;
        }
    }

    /** ROCm 6 gave {@code hipMemoryType} the numbers that CUDA has. */
    private MemoryType typeOf(int type) {
        if (queryInt("hipRuntimeGetVersion") < 6 * MAJOR) {
            return switch (type) {
                case 0 -> MemoryType.PINNED;
                case 3, 4 -> MemoryType.UNIFIED;
                default -> MemoryType.DEVICE_ONLY;
            };
        }
        return switch (type) {
            case 0 -> MemoryType.HOST;
            case 1 -> MemoryType.PINNED;
            case 3, 11 -> MemoryType.UNIFIED;
            default -> MemoryType.DEVICE_ONLY;
        };
    }
}
