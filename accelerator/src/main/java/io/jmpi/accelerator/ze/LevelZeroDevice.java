package io.jmpi.accelerator.ze;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.GpuDevice;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.NativeLibrary;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One Level Zero device. Each struct of that API starts with a word for its type and one for the next in a chain. */
final class LevelZeroDevice extends GpuDevice {
    private static final int ZE_RESULT_NOT_READY = 1;
    private static final int ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC = 0xe;
    private static final int ZE_STRUCTURE_TYPE_EVENT_POOL_DESC = 0x10;
    private static final int ZE_STRUCTURE_TYPE_EVENT_DESC = 0x11;
    private static final int ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC = 0x15;
    private static final int ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC = 0x16;
    private static final int ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES = 0x17;
    private static final int ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC = 0x18;
    private static final int ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD = 0x1a;
    private static final int ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF = 2;
    private static final int ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS = 2;
    private static final int ZE_EVENT_POOL_FLAG_HOST_VISIBLE = 1;
    private static final int ZE_EVENT_SCOPE_FLAG_HOST = 4;
    private static final int ALIGNMENT = 64;
    private static final int SEEK_SET = 0;
    private static final int SEEK_END = 2;
    private static final int NO_FD = -1;
    private static final long SMALL_PAGE = 4 << 10;
    private static final long DEVICE_PAGE = 64 << 10;
    private static final long HUGE_PAGE = 2 << 20;

    /** Indexed by {@code ze_memory_type_t}. */
    private static final List<MemoryType> TYPES =
            List.of(MemoryType.HOST, MemoryType.PINNED, MemoryType.DEVICE_ONLY, MemoryType.UNIFIED);

    final long context;
    final long handle;

    private final LevelZeroDriver driver;
    private final long fabricDevice;
    private long copies;

    /** Whether the last command on that list is a copy. Only a barrier keeps the next from overtaking it. */
    private boolean needsBarrier;

    record Allocation(MemoryType type, long device, long id, long base, long size) {}

    LevelZeroDevice(LevelZeroDriver driver, int ordinal, long fabricDevice, long context, long handle) {
        super(driver, ordinal);
        this.driver = driver;
        this.fabricDevice = fabricDevice;
        this.context = context;
        this.handle = handle;
    }

    @Override
    public long fabricDevice() {
        return fabricDevice;
    }

    @Override
    protected void allocate(MemoryType type, long bytes, long result) {
        try (CallArgs structs = new CallArgs()) {
            long onDevice = structs.set(0, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
            long onHost = structs.set(3, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
            switch (type) {
                case UNIFIED ->
                    driver.require("zeMemAllocShared", context, onDevice, onHost, bytes, ALIGNMENT, handle, result);
                case HOST, PINNED -> driver.require("zeMemAllocHost", context, onHost, bytes, ALIGNMENT, result);
                case DEVICE_ONLY -> {
                    structs.set(1, structs.set(6, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC));
                    structs.set(8, ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF);
                    driver.require("zeMemAllocDevice", context, onDevice, bytes, ALIGNMENT, handle, result);
                }
            }
        }
    }

    @Override
    public void free(MemoryType type, long address) {
        driver.require("zeMemFree", context, address);
    }

    /** A command list is for one thread at a time. */
    @Override
    protected synchronized long queueCopy(long to, long from, long bytes) {
        if (needsBarrier) {
            appendBarrier(0);
        }
        driver.require("zeCommandListAppendMemoryCopy", copies(), to, from, bytes, 0, 0, 0);
        needsBarrier = true;
        return bytes;
    }

    /** There are few events, so each gets a pool of its own. */
    @Override
    protected long createEvent() {
        try (CallArgs structs = new CallArgs()) {
            long pool = structs.set(1, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
            structs.set(3, ZE_EVENT_POOL_FLAG_HOST_VISIBLE, /* count */ 1);
            driver.require("zeEventPoolCreate", context, pool, 1, structs.set(4, handle), structs.address(0));
            long event = structs.set(5, ZE_STRUCTURE_TYPE_EVENT_DESC);
            structs.set(7, /* index */ 0, /* signal */ ZE_EVENT_SCOPE_FLAG_HOST);
            driver.require("zeEventCreate", structs.get(0), event, structs.address(0));
            return structs.get(0);
        }
    }

    @Override
    protected void recordEvent(long event) {
        driver.require("zeEventHostReset", event);
        appendBarrier(event);
    }

    @Override
    protected boolean hasOccurred(long event) {
        return driver.isReady("zeEventQueryStatus", driver.call("zeEventQueryStatus", event), ZE_RESULT_NOT_READY);
    }

    /** A queue runs only command lists of its own context, which it does not tell. So jmpi can put no event on it. */
    @Override
    protected boolean isIdle(long queue) {
        int status = driver.call("zeCommandQueueSynchronize", queue, /* timeout */ 0);
        return driver.isReady("zeCommandQueueSynchronize", status, ZE_RESULT_NOT_READY);
    }

    private synchronized void appendBarrier(long event) {
        driver.require("zeCommandListAppendBarrier", copies(), event, 0, 0);
        needsBarrier = false;
    }

    private long copies() {
        if (copies == 0) {
            try (CallArgs structs = new CallArgs()) {
                long queue = structs.set(1, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
                structs.set(4, /* flags */ 0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
                driver.require("zeCommandListCreateImmediate", context, handle, queue, structs.address(0));
                copies = structs.get(0);
            }
        }
        return copies;
    }

    @Override
    public long bufferId(long address) {
        Allocation allocation = allocationAt(address);
        return allocation == null ? NO_BUFFER_ID : allocation.id;
    }

    /**
     * Intel's driver serves small allocations from a pool. It exports the whole pool, and does not say where in it an
     * allocation lies. Given an address, libfabric makes the same export, so such memory can only be staged.
     */
    @Override
    public void checkForFabric(long address, long length, boolean ipc) {
        Allocation allocation = allocationAt(address);
        int fd = allocation == null || allocation.type != MemoryType.DEVICE_ONLY ? NO_FD : descriptorAt(address);
        if (allocation != null && fd >= 0 && !holdsOnly(fd, allocation)) {
            throw new AcceleratorException("the driver took the memory from a pool, and exports only the whole pool");
        }
    }

    @Override
    public Dmabuf exportDmabuf(long address, long length) {
        Allocation allocation = allocationAt(address);
        if (allocation == null) {
            throw new AcceleratorException(this + " has no memory at 0x" + Long.toHexString(address));
        }
        int fd = descriptorAt(address);
        if (fd < 0) {
            throw new AcceleratorException(this + " gives no dmabuf for memory that was not allocated for export");
        }
        return Dmabuf.lent(fd, address - allocation.base);
    }

    /** The driver's own descriptor of the dmabuf that holds an address, or a negative number. */
    private int descriptorAt(long address) {
        try (CallArgs structs = new CallArgs()) {
            long properties = structs.set(0, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
            structs.set(1, structs.set(5, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD));
            structs.set(7, ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, NO_FD);
            int status = driver.call("zeMemGetAllocProperties", context, address, properties, structs.address(8));
            return status == 0 ? structs.second(7) : NO_FD;
        }
    }

    /** Whether a dmabuf has the size of an allocation, rounded up to whole pages, and so must start where that does. */
    private static boolean holdsOnly(int fd, Allocation allocation) {
        // A dmabuf tells its size in this way, and allows only these two seeks.
        NativeLibrary libc = NativeLibrary.LIBC;
        long size = libc.callLong("lseek", fd, 0, SEEK_END);
        libc.callLong("lseek", fd, 0, SEEK_SET);
        // A pool may be exactly one huge page, so an allocation that is smaller is not rounded up to one.
        return LongStream.of(SMALL_PAGE, DEVICE_PAGE, allocation.size < HUGE_PAGE ? DEVICE_PAGE : HUGE_PAGE)
                .anyMatch(page -> allocation.base % page == 0 && size == Math.ceilDiv(allocation.size, page) * page);
    }

    /** Null if the driver of this device does not know the address. */
    @Nullable
    Allocation allocationAt(long address) {
        try (CallArgs facts = new CallArgs()) {
            long properties = facts.set(0, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
            int status = driver.call("zeMemGetAllocProperties", context, address, properties, facts.address(5));
            int type = facts.first(2);
            if (status != 0 || type <= 0 || type >= TYPES.size()) {
                return null;
            }
            driver.require("zeMemGetAddressRange", context, address, facts.address(6), facts.address(7));
            return new Allocation(TYPES.get(type), facts.get(5), facts.get(3), facts.get(6), facts.get(7));
        }
    }
}
