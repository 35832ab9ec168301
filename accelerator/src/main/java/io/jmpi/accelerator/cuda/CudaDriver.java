package io.jmpi.accelerator.cuda;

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
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** CUDA's driver API. The constants are those of {@code cuda.h}. */
public final class CudaDriver extends Driver {
    static final int CUDA_ERROR_INVALID_VALUE = 1;
    static final int CUDA_ERROR_NOT_READY = 600;
    static final int CUDA_ERROR_NOT_SUPPORTED = 801;

    private static final int CU_MEMORYTYPE_DEVICE = 2;
    private static final int CU_MEM_LOCATION_TYPE_DEVICE = 1;
    private static final int CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3;

    /** The values of {@code CUpointer_attribute} that one query asks for. */
    enum Attribute {
        CONTEXT(1),
        MEMORY_TYPE(2),
        BUFFER_ID(7),
        IS_MANAGED(8),
        DEVICE_ORDINAL(9),
        RANGE_START_ADDR(11),
        RANGE_SIZE(12),
        MEMPOOL_HANDLE(17);

        private final int code;

        Attribute(int code) {
            this.code = code;
        }
    }

    private final DriverIpc ipc = new CudaIpc(this);

    public CudaDriver(NativeLibrary library) {
        super(Vendor.CUDA, library);
    }

    @Override
    protected List<Accelerator> start() {
        require("cuInit", 0);
        return listDevices("cuDeviceGetCount", ordinal -> new CudaDevice(this, ordinal));
    }

    @Override
    public DriverIpc ipc() {
        return ipc;
    }

    @Override
    public String description() {
        int version = queryInt("cuDriverGetVersion");
        return library.name() + " for CUDA " + version / 1000 + "." + version % 1000 / 10;
    }

    @Override
    protected String describe(int status) {
        try (CallArgs name = new CallArgs()) {
            boolean known = call("cuGetErrorName", status, name.address(0)) == 0;
            return known ? NativeMemory.getString(name.get(0)) + " (" + status + ")" : super.describe(status);
        }
    }

    @Override
    public @Nullable MemoryLocation locate(long address, long length) {
        try (CallArgs facts = new CallArgs()) {
            int status = query(
                    facts,
                    address,
                    Attribute.MEMORY_TYPE,
                    Attribute.IS_MANAGED,
                    Attribute.DEVICE_ORDINAL,
                    Attribute.CONTEXT,
                    Attribute.RANGE_START_ADDR,
                    Attribute.RANGE_SIZE);
            int type = facts.first(0);
            if (status == 0 ? type == 0 : status == CUDA_ERROR_INVALID_VALUE || !isRunning()) {
                return null;
            }
            // After any other failure the memory must not pass for the host's, or the CPU might read a device's.
            check("cuPointerGetAttributes", status);
            Accelerator device = device(Math.max(facts.first(2), 0));
            MemoryLocation location;
            if (facts.first(1) != 0) {
                location = new MemoryLocation(MemoryType.UNIFIED, device);
            } else if (type == CU_MEMORYTYPE_DEVICE) {
                location = new MemoryLocation(MemoryType.DEVICE_ONLY, device);
            } else {
                Accelerator holder = facts.get(3) == 0 ? holderOfContextless(address) : null;
                location = holder == null
                        ? new MemoryLocation(MemoryType.PINNED, device)
                        : new MemoryLocation(MemoryType.DEVICE_ONLY, holder);
            }
            if (location.isOnDevice()) {
                ((CudaDevice) location.requireDevice()).synchronizeProgramsCopies(address);
            }
            return checkBounds(location, address, length, facts.get(4), facts.get(5));
        }
    }

    /** Leaves each attribute in the word of its index, or 0 for memory that the driver does not know. */
    int query(CallArgs facts, long address, Attribute... attributes) {
        int pointers = attributes.length;
        int codes = 2 * attributes.length;
        for (int i = 0; i < attributes.length; i++) {
            facts.set(pointers + i, facts.address(i));
        }
        for (int i = 0; i < attributes.length; i += 2) {
            facts.set(codes + i / 2, attributes[i].code, i + 1 < attributes.length ? attributes[i + 1].code : 0);
        }
        return call(
                "cuPointerGetAttributes", attributes.length, facts.address(codes), facts.address(pointers), address);
    }

    @Override
    public boolean isRunning() {
        try (CallArgs count = new CallArgs()) {
            return call("cuDeviceGetCount", count.address(0)) == 0;
        }
    }

    @Override
    public @Nullable Accelerator current() {
        try (CallArgs device = new CallArgs()) {
            return call("cuCtxGetDevice", device.address(0)) == 0 ? device(device.first(0)) : null;
        }
    }

    /**
     * Memory of the VMM calls and of pools belongs to no context, and may claim to be the host's though the CPU cannot
     * read it. It is a device's if it lies there, or if that device may read and write it.
     */
    private @Nullable Accelerator holderOfContextless(long address) {
        try (CallArgs scratch = new CallArgs()) {
            if (call("cuMemRetainAllocationHandle", scratch.address(0), address) == 0) {
                return holderOfMapped(address, scratch.get(0));
            }
            long pool = query(scratch, address, Attribute.MEMPOOL_HANDLE) == 0 ? scratch.get(0) : 0;
            return pool == 0
                    ? null
                    : firstWithAccess((access, place) -> call("cuMemPoolGetAccess", access, pool, place));
        }
    }

    private @Nullable Accelerator holderOfMapped(long address, long handle) {
        try (CallArgs properties = new CallArgs()) {
            require("cuMemGetAllocationPropertiesFromHandle", properties.address(0), handle);
            int location = 1; // the word of CUmemAllocationProp.location: a type and an id
            return properties.first(location) == CU_MEM_LOCATION_TYPE_DEVICE
                    ? device(properties.second(location))
                    : firstWithAccess((access, place) -> call("cuMemGetAccess", access, place, address));
        } finally {
            call("cuMemRelease", handle);
        }
    }

    /** {@code ask} takes where to store the access flags and a {@code CUmemLocation}, and returns a status. */
    private @Nullable Accelerator firstWithAccess(LongBinaryOperator ask) {
        try (CallArgs scratch = new CallArgs()) {
            for (Accelerator device : devices()) {
                long place = scratch.set(1, CU_MEM_LOCATION_TYPE_DEVICE, device.ordinal());
                if (ask.applyAsLong(scratch.address(0), place) == 0
                        && scratch.first(0) == CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
                    return device;
                }
            }
            return null;
        }
    }
}
