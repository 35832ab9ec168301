package io.jmpi.accelerator.rocm;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.GpuDevice;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import org.jspecify.annotations.Nullable;

/** One ROCm device. HIP's current device belongs to the thread, so each call sets it and puts the user's back. */
final class RocmDevice extends GpuDevice {
    private static final int HIP_ERROR_INVALID_HANDLE = 400;
    private static final int HIP_ERROR_NOT_READY = 600;
    private static final int HIP_POINTER_ATTRIBUTE_BUFFER_ID = 7;
    private static final int HIP_MEM_ATTACH_GLOBAL = 1;
    private static final int HIP_HOST_MALLOC_PORTABLE = 1;
    private static final int HIP_STREAM_DEFAULT = 0;
    private static final int HIP_STREAM_NON_BLOCKING = 1;
    private static final int HIP_EVENT_DISABLE_TIMING = 2;
    private static final long NULL_STREAM = 0;
    private static final int HIP_MEMCPY_DEFAULT = 4;
    private static final int HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED = 0x204;

    private final RocmDriver driver;
    private long copies;
    private long nullStreamEvent;

    RocmDevice(RocmDriver driver, int ordinal) {
        super(driver, ordinal);
        this.driver = driver;
    }

    @Override
    public @Nullable String pciAddress() {
        return driver.queryPciAddress("hipDeviceGetPCIBusId", ordinal());
    }

    @Override
    protected void allocate(MemoryType type, long bytes, long result) {
        switch (type) {
            case UNIFIED -> require("hipMallocManaged", result, bytes, HIP_MEM_ATTACH_GLOBAL);
            case DEVICE_ONLY -> require("hipMalloc", result, bytes);
            case HOST, PINNED -> require("hipHostMalloc", result, bytes, HIP_HOST_MALLOC_PORTABLE);
        }
    }

    @Override
    public void free(MemoryType type, long address) {
        driver.ipc().free(address, () -> require(type == MemoryType.PINNED ? "hipHostFree" : "hipFree", address));
    }

    /** HIP may refuse a copy that leaves a mapping of its VMM calls, so each mapping gets a copy of its own. */
    @Override
    protected long queueCopy(long to, long from, long bytes) {
        long part = driver.withinMapping(to, driver.withinMapping(from, bytes));
        require("hipMemcpyAsync", to, from, part, HIP_MEMCPY_DEFAULT, copies());
        return part;
    }

    @Override
    protected long createEvent() {
        return create("hipEventCreateWithFlags", HIP_EVENT_DISABLE_TIMING);
    }

    @Override
    protected void recordEvent(long event) {
        require("hipEventRecord", event, copies());
    }

    @Override
    protected boolean takesEvents() {
        return true;
    }

    @Override
    protected boolean tryRecordEvent(long event, long stream) {
        int status = call("hipEventRecord", event, stream);
        return driver.isReady("hipEventRecord", status, HIP_ERROR_INVALID_HANDLE);
    }

    @Override
    public long createStream() {
        return create("hipStreamCreateWithFlags", HIP_STREAM_NON_BLOCKING);
    }

    @Override
    public void queueLateCopy(long stream, long pauseMicros, long to, long from, long bytes) {
        require(
                "hipLaunchHostFunc",
                stream,
                NativeLibrary.LIBC.function("usleep").address(),
                pauseMicros);
        require("hipMemcpyAsync", to, from, bytes, HIP_MEMCPY_DEFAULT, stream);
    }

    @Override
    public void destroyStream(long stream) {
        require("hipStreamDestroy", stream);
    }

    /** An event knows its device, so this poll need not set the thread's. */
    @Override
    protected boolean hasOccurred(long event) {
        return driver.isReady("hipEventQuery", driver.call("hipEventQuery", event), HIP_ERROR_NOT_READY);
    }

    @Override
    protected synchronized boolean followDefaultStream() {
        if (nullStreamEvent == 0) {
            nullStreamEvent = createEvent();
        }
        require("hipEventRecord", nullStreamEvent, NULL_STREAM);
        require("hipStreamWaitEvent", copies(), nullStreamEvent, 0);
        return true;
    }

    @Override
    public void checkForFabric(long address, long length, boolean ipc) {
        if (!driver.sharedWithLibfabric) {
            throw new AcceleratorException("the memory belongs to " + driver.library.name()
                    + ", which has its own HSA runtime. libfabric uses the system's, which does not know that memory");
        }
        if (driver.withinMapping(address, length) < length) {
            throw new AcceleratorException("the buffer spans several mappings, which ROCm cannot export as one");
        }
    }

    @Override
    protected boolean isIdle(long stream) {
        return driver.isReady("hipStreamQuery", call("hipStreamQuery", stream), HIP_ERROR_NOT_READY);
    }

    @Override
    public long bufferId(long address) {
        try (CallArgs id = new CallArgs()) {
            int status = driver.call("hipPointerGetAttribute", id.address(0), HIP_POINTER_ATTRIBUTE_BUFFER_ID, address);
            return status == 0 && id.get(0) != 0 ? id.get(0) : NO_BUFFER_ID;
        }
    }

    @Override
    public Dmabuf exportDmabuf(long address, long length) {
        NativeLibrary runtime = driver.hsa;
        try (CallArgs results = new CallArgs()) {
            if (runtime == null
                    || runtime.callInt(
                                    RocmDriver.HSA_FUNCTION, HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED, results.address(0))
                            != 0
                    || results.get(0) == 0) {
                throw new AcceleratorException("ROCm exports no dmabuf here. That takes ROCm 5.6 or later, and a kernel"
                        + " with CONFIG_DMABUF_MOVE_NOTIFY and CONFIG_PCI_P2PDMA");
            }
            int status = runtime.callInt(
                    "hsa_amd_portable_export_dmabuf", address, length, results.address(1), results.address(2));
            if (status != 0) {
                throw new AcceleratorException(
                        "hsa_amd_portable_export_dmabuf failed with status 0x" + Integer.toHexString(status));
            }
            return new Dmabuf(
                    results.first(1), results.get(2), fd -> runtime.callInt("hsa_amd_portable_close_dmabuf", fd));
        }
    }

    /** A stream that waits for the null stream, where the bytes of a {@code hipMemcpy} may still be under way. */
    private synchronized long copies() {
        if (copies == 0) {
            copies = create("hipStreamCreateWithFlags", HIP_STREAM_DEFAULT);
        }
        return copies;
    }

    private long create(String function, int flags) {
        try (CallArgs handle = new CallArgs()) {
            require(function, handle.address(0), flags);
            return handle.get(0);
        }
    }

    void require(String function, long... arguments) {
        driver.check(function, call(function, arguments));
    }

    int call(String function, long... arguments) {
        // A first look-up takes locks, at which a virtual thread may change its carrier. So the look-ups come first.
        driver.library.function(function);
        driver.library.function("hipSetDevice");
        driver.library.function("hipGetLastError");
        try (CallArgs users = new CallArgs()) {
            driver.require("hipGetDevice", users.address(0));
            if (users.first(0) == ordinal()) {
                return driver.call(function, arguments);
            }
            driver.require("hipSetDevice", ordinal());
            try {
                return driver.call(function, arguments);
            } finally {
                driver.call("hipSetDevice", users.first(0));
            }
        }
    }
}
