package io.jmpi.accelerator.rocm;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.Dmabuf;
import io.jmpi.accelerator.GpuDevice;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.sys.CallArgs;

/** One ROCm device. HIP's current device belongs to the thread, so each call sets it and puts the user's back. */
final class RocmDevice extends GpuDevice {
    private static final int HIP_ERROR_NOT_READY = 600;
    private static final int HIP_POINTER_ATTRIBUTE_BUFFER_ID = 7;
    private static final int HIP_MEM_ATTACH_GLOBAL = 1;
    private static final int HIP_HOST_MALLOC_PORTABLE = 1;
    private static final int HIP_STREAM_DEFAULT = 0;
    private static final long NULL_STREAM = 0;
    private static final int HIP_MEMCPY_DEFAULT = 4;

    private final RocmDriver driver;
    private long copies;

    RocmDevice(RocmDriver driver, int ordinal) {
        super(driver, ordinal);
        this.driver = driver;
    }

    @Override
    public void allocate(MemoryType kind, long bytes, long result) {
        switch (kind) {
            case UNIFIED -> require("hipMallocManaged", result, bytes, HIP_MEM_ATTACH_GLOBAL);
            case DEVICE_ONLY -> require("hipMalloc", result, bytes);
            case HOST, PINNED -> require("hipHostMalloc", result, bytes, HIP_HOST_MALLOC_PORTABLE);
        }
    }

    @Override
    public void free(MemoryType kind, long address) {
        require(kind == MemoryType.PINNED ? "hipHostFree" : "hipFree", address);
    }

    /** HIP may refuse a copy that leaves a mapping of its VMM calls, so each mapping gets a copy of its own. */
    @Override
    public void copyWithin(long to, long from, long bytes) {
        long stream = copies();
        long done = 0;
        while (done < bytes) {
            long part = driver.withinMapping(to + done, driver.withinMapping(from + done, bytes - done));
            require("hipMemcpyAsync", to + done, from + done, part, HIP_MEMCPY_DEFAULT, stream);
            require("hipStreamSynchronize", stream);
            done += part;
        }
    }

    @Override
    public void awaitProgramsCopies() {
        require("hipStreamSynchronize", NULL_STREAM);
    }

    @Override
    public void checkForFabric(long address, long length, boolean ipc) {
        if (!driver.isSharedWithLibfabric()) {
            throw new AcceleratorException("the memory belongs to " + driver.library.name()
                    + ", which has its own HSA runtime. libfabric uses the system's, which does not know that memory");
        }
        if (driver.withinMapping(address, length) < length) {
            throw new AcceleratorException("the buffer spans several mappings, which ROCm cannot export as one");
        }
    }

    @Override
    public boolean isIdle(long stream) {
        int status = call("hipStreamQuery", stream);
        if (status != HIP_ERROR_NOT_READY) {
            driver.check("hipStreamQuery", status);
        }
        return status == 0;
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
        return driver.exportDmabuf(address, length);
    }

    /** A stream that waits for the null stream, where the bytes of a {@code hipMemcpy} may still be under way. */
    private synchronized long copies() {
        if (copies == 0) {
            try (CallArgs stream = new CallArgs()) {
                require("hipStreamCreateWithFlags", stream.address(0), HIP_STREAM_DEFAULT);
                copies = stream.get(0);
            }
        }
        return copies;
    }

    private void require(String function, long... arguments) {
        driver.check(function, call(function, arguments));
    }

    private int call(String function, long... arguments) {
        // Bound first, because a first look-up takes locks, at which a virtual thread may move.
        driver.library.bind(function);
        driver.library.bind("hipSetDevice");
        driver.library.bind("hipGetLastError");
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
