package io.jmpi.accelerator.cuda;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.GpuDevice;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/**
 * One CUDA device. A context belongs to a thread of the system, and the thread that polls may have none or another
 * device's. So each call runs with the device's primary context pushed, and nothing between the push and the pop can
 * park, which would move a virtual thread. With unified addressing that context reaches the memory of any other.
 *
 * <p>{@code cudaMemcpy} may return while its bytes are still under way on the default stream. The flag
 * {@code SYNC_MEMOPS} prevents that, so it is set for all memory that jmpi sees. A blocking stream would not order a
 * NIC's access, and would make each of jmpi's copies wait for the program's kernels.
 */
final class CudaDevice extends GpuDevice {
    private static final int CUDA_ERROR_INVALID_HANDLE = 400;
    private static final int CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6;
    private static final int CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED = 124;
    private static final int CU_CTX_SYNC_MEMOPS = 0x80;
    private static final long DEFAULT_STREAM = 0;
    private static final int CU_MEM_ATTACH_GLOBAL = 1;
    private static final int CU_MEMHOSTALLOC_PORTABLE = 1;
    private static final int CU_STREAM_NON_BLOCKING = 1;
    private static final int CU_EVENT_DISABLE_TIMING = 2;
    private static final int CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD = 1;
    private static final int CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE = 1;

    /** Where the driver stores each context that is popped. Nothing reads it. */
    private static final long POPPED =
            Arena.global().allocate(Long.BYTES, Long.BYTES).address();

    private final CudaDriver driver;
    private final CudaKernels kernels = new CudaKernels(this);
    private volatile @Nullable Handles handles;

    /** Whether {@code SYNC_MEMOPS} has been set for the whole context. */
    private volatile boolean contextSynchronized;

    /** Whether the device has memory for which {@code SYNC_MEMOPS} could not be set in either way. */
    private volatile boolean followsDefaultStream;

    /**
     * Made on first use, since a context takes hundreds of megabytes of the device.
     *
     * @param copies a stream of our own, so that a copy neither waits for the user's kernels nor holds them up
     * @param defaultStreamEvent the event by which that stream follows the default stream, where it must
     */
    private record Handles(int device, long context, long copies, long defaultStreamEvent) {}

    CudaDevice(CudaDriver driver, int ordinal) {
        super(driver, ordinal);
        this.driver = driver;
    }

    @Override
    public @Nullable String pciAddress() {
        try (CallArgs device = new CallArgs()) {
            return driver.call("cuDeviceGet", device.address(0), ordinal()) == 0
                    ? driver.queryPciAddress("cuDeviceGetPCIBusId", device.first(0))
                    : null;
        }
    }

    @Override
    protected void allocate(MemoryType type, long bytes, long result) {
        switch (type) {
            case UNIFIED -> require("cuMemAllocManaged", result, bytes, CU_MEM_ATTACH_GLOBAL);
            case DEVICE_ONLY -> require("cuMemAlloc_v2", result, bytes);
            case HOST, PINNED -> require("cuMemHostAlloc", result, bytes, CU_MEMHOSTALLOC_PORTABLE);
        }
    }

    @Override
    public void free(MemoryType type, long address) {
        driver.ipc()
                .free(address, () -> require(type == MemoryType.PINNED ? "cuMemFreeHost" : "cuMemFree_v2", address));
    }

    @Override
    protected long queueCopy(long to, long from, long bytes) {
        require("cuMemcpyAsync", to, from, bytes, streamForWork());
        return bytes;
    }

    @Override
    public @Nullable ReductionKernel loadReduction(ReductionSpec spec) {
        return kernels.reduction(spec);
    }

    @Override
    public @Nullable CopyKernel loadCopyKernel() {
        return kernels.copy();
    }

    @Override
    public long launchedKernels() {
        return kernels.launches();
    }

    /** jmpi's stream, for a copy or a kernel that is about to be queued behind the program's own copies. */
    long streamForWork() {
        followDefaultStream();
        return handles().copies;
    }

    @Override
    protected long createEvent() {
        return create(handles().context, "cuEventCreate", CU_EVENT_DISABLE_TIMING);
    }

    @Override
    protected void recordEvent(long event) {
        require("cuEventRecord", event, handles().copies);
    }

    @Override
    protected boolean takesEvents() {
        return true;
    }

    @Override
    protected boolean tryRecordEvent(long event, long stream) {
        int status = call("cuEventRecord", event, stream);
        return driver.isReady("cuEventRecord", status, CUDA_ERROR_INVALID_HANDLE);
    }

    @Override
    public long createStream() {
        return create(handles().context, "cuStreamCreate", CU_STREAM_NON_BLOCKING);
    }

    @Override
    public void queueLateCopy(long stream, long pauseMicros, long to, long from, long bytes) {
        require(
                "cuLaunchHostFunc",
                stream,
                NativeLibrary.LIBC.function("usleep").address(),
                pauseMicros);
        require("cuMemcpyAsync", to, from, bytes, stream);
    }

    @Override
    public void destroyStream(long stream) {
        require("cuStreamDestroy_v2", stream);
    }

    /** An event knows its context, so none is pushed. */
    @Override
    protected boolean hasOccurred(long event) {
        return driver.isReady("cuEventQuery", driver.call("cuEventQuery", event), CudaDriver.CUDA_ERROR_NOT_READY);
    }

    @Override
    protected boolean isIdle(long stream) {
        return driver.isReady("cuStreamQuery", call("cuStreamQuery", stream), CudaDriver.CUDA_ERROR_NOT_READY);
    }

    @Override
    public long bufferId(long address) {
        try (CallArgs facts = new CallArgs()) {
            int status = driver.query(facts, address, CudaDriver.Attribute.BUFFER_ID);
            return status == 0 && facts.get(0) != 0 ? facts.get(0) : NO_BUFFER_ID;
        }
    }

    @Override
    protected void synchronizeProgramsCopies(long address) {
        if (setSyncMemops(address) == 0 || contextSynchronized || followsDefaultStream) {
            return;
        }
        // Memory of the VMM calls has no such attribute. From CUDA 12.1 a context has one.
        try (CallArgs flags = new CallArgs()) {
            boolean set = driver.library.has("cuCtxSetFlags")
                    && call("cuCtxGetFlags", flags.address(0)) == 0
                    && call("cuCtxSetFlags", flags.first(0) | CU_CTX_SYNC_MEMOPS) == 0
                    && call("cuStreamSynchronize", DEFAULT_STREAM) == 0;
            if (set) {
                contextSynchronized = true;
            } else {
                followsDefaultStream = true;
            }
        }
    }

    @Override
    protected boolean followDefaultStream() {
        if (!followsDefaultStream) {
            return false;
        }
        Handles own = handles();
        require("cuEventRecord", own.defaultStreamEvent, DEFAULT_STREAM);
        require("cuStreamWaitEvent", own.copies, own.defaultStreamEvent, 0);
        return true;
    }

    @Override
    public void checkForFabric(long address, long length, boolean ipc) {
        int status = setSyncMemops(address);
        if (status != CudaDriver.CUDA_ERROR_NOT_SUPPORTED) {
            driver.check("cuPointerSetAttribute", status);
        } else if (ipc) {
            throw new AcceleratorException("the driver's copies of such memory may return before they have ended");
        }
    }

    /** This also waits for the copies of that allocation which are under way. */
    private int setSyncMemops(long address) {
        try (CallArgs value = new CallArgs()) {
            return call("cuPointerSetAttribute", value.set(0, 1, 0), CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
        }
    }

    @Override
    public void enterContext() {
        push(handles().context);
    }

    @Override
    public void leaveContext() {
        driver.call("cuCtxPopCurrent_v2", POPPED);
    }

    @Override
    public Dmabuf exportDmabuf(long address, long length) {
        try (CallArgs result = new CallArgs()) {
            int status = call(
                    "cuDeviceGetAttribute", result.address(0), CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, handles().device);
            if (status != 0 || result.first(0) == 0) {
                throw new AcceleratorException(this + " exports no dmabuf. That takes NVIDIA's open kernel modules");
            }
            long page = NativeLibrary.LIBC.callInt("getpagesize");
            long start = address & -page;
            long size = (address + length - start + page - 1) & -page;
            status = export(result.address(1), start, size, CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE);
            // Older drivers lack the flag, and most hosts have no need of it.
            if (status == CudaDriver.CUDA_ERROR_INVALID_VALUE || status == CudaDriver.CUDA_ERROR_NOT_SUPPORTED) {
                status = export(result.address(1), start, size, 0);
            }
            driver.check("cuMemGetHandleForAddressRange", status);
            return Dmabuf.owned(result.first(1), address - start);
        }
    }

    private int export(long fd, long start, long size, int flags) {
        return call("cuMemGetHandleForAddressRange", fd, start, size, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, flags);
    }

    void require(String function, long... arguments) {
        driver.check(function, call(function, arguments));
    }

    int call(String function, long... arguments) {
        return callIn(handles().context, function, arguments);
    }

    private int callIn(long context, String function, long... arguments) {
        // The function is looked up before the push, because a first look-up takes locks and so may park.
        driver.library.function(function);
        push(context);
        try {
            return driver.call(function, arguments);
        } finally {
            leaveContext();
        }
    }

    private void push(long context) {
        driver.library.function("cuCtxPopCurrent_v2");
        driver.require("cuCtxPushCurrent_v2", context);
    }

    private Handles handles() {
        Handles known = handles;
        return known != null ? known : open();
    }

    private synchronized Handles open() {
        Handles known = handles;
        if (known != null) {
            return known;
        }
        try (CallArgs results = new CallArgs()) {
            driver.require("cuDeviceGet", results.address(0), ordinal());
            driver.require("cuDevicePrimaryCtxRetain", results.address(1), results.first(0));
            long context = results.get(1);
            known = new Handles(
                    results.first(0),
                    context,
                    create(context, "cuStreamCreate", CU_STREAM_NON_BLOCKING),
                    create(context, "cuEventCreate", CU_EVENT_DISABLE_TIMING));
            handles = known;
            return known;
        }
    }

    private long create(long context, String function, int flags) {
        try (CallArgs handle = new CallArgs()) {
            driver.check(function, callIn(context, function, handle.address(0), flags));
            return handle.get(0);
        }
    }
}
