package io.jmpi.accelerator.rocm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DriverIpc;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.function.LongFunction;

/**
 * HIP's IPC, for what {@code hipMalloc} has made. Memory of the VMM calls is not shared. In released versions of HIP,
 * {@code hipMemRetainAllocationHandle} crashes on other memory and takes no reference, so that the release which later
 * versions need would free the program's memory.
 */
final class RocmIpc extends DriverIpc {
    private static final int HIP_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704;

    /** HIP 5's header gives this flag the value 0, and later ones give it 1. Each release takes only its own. */
    private static final int LAZY_ENABLE_PEER_ACCESS = 1;

    private static final int LAZY_ENABLE_PEER_ACCESS_OF_HIP_5 = 0;
    private static final int HIP_ERROR_INVALID_VALUE = 1;

    private final RocmDriver driver;

    RocmIpc(RocmDriver driver) {
        this.driver = driver;
    }

    @Override
    public Allocation allocationAt(Accelerator device, long address) {
        try (CallArgs range = new CallArgs()) {
            driver.require("hipMemGetAddressRange", range.address(0), range.address(1), address);
            return allocation(device, range.get(0), range.get(1));
        }
    }

    @Override
    public byte[] exportHandle(Accelerator device, long base) {
        try (CallArgs handle = new CallArgs()) {
            int status = ((RocmDevice) device).call("hipIpcGetMemHandle", handle.address(0), base);
            if (status != 0) {
                throw new AcceleratorException("hipIpcGetMemHandle failed with " + driver.describe(status)
                        + ". Take buffers for communication from hipMalloc or Mpi.allocate."
                        + " If they are from there, try HSA_ENABLE_IPC_MODE_LEGACY=0");
            }
            return NativeMemory.view(handle.address(0), HANDLE_BYTES).toArray(JAVA_BYTE);
        }
    }

    @Override
    public int exportDescriptor(Accelerator device, long base) {
        throw unshared();
    }

    @Override
    public Opened openHandle(Accelerator reader, byte[] handle) {
        RocmDevice gpu = (RocmDevice) reader;
        try (CallArgs result = new CallArgs()) {
            int status = open(gpu, result.address(0), handle, LAZY_ENABLE_PEER_ACCESS);
            if (status == HIP_ERROR_INVALID_VALUE) {
                status = open(gpu, result.address(0), handle, LAZY_ENABLE_PEER_ACCESS_OF_HIP_5);
            }
            driver.check("hipIpcOpenMemHandle", status);
            long address = result.get(0);
            return new Opened(address, () -> gpu.require("hipIpcCloseMemHandle", address));
        }
    }

    @Override
    public Opened openPieces(Accelerator reader, long length, LongFunction<Piece> pieceAt) {
        throw unshared();
    }

    @Override
    public void enablePeerAccess(Accelerator reader, int ownersOrdinal) {
        int status = ((RocmDevice) reader).call("hipDeviceEnablePeerAccess", ownersOrdinal, 0);
        if (status != HIP_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
            driver.check("hipDeviceEnablePeerAccess", status);
        }
    }

    /** As {@link RocmDevice#call}, for the one function that takes a struct by value. */
    private int open(RocmDevice gpu, long result, byte[] handle, int flags) {
        MemorySegment open = driver.library.function("hipIpcOpenMemHandle");
        driver.library.function("hipSetDevice");
        driver.library.function("hipGetLastError");
        try (CallArgs users = new CallArgs()) {
            driver.require("hipGetDevice", users.address(0));
            driver.require("hipSetDevice", gpu.ordinal());
            try {
                int status = Native.callWithStruct(open, result, handle, flags);
                if (status != 0) {
                    driver.call("hipGetLastError");
                }
                return status;
            } finally {
                driver.call("hipSetDevice", users.first(0));
            }
        }
    }

    private static AcceleratorException unshared() {
        return new AcceleratorException("it is from HIP's VMM calls, as PyTorch's expandable segments are."
                + " Take buffers for communication from hipMalloc or Mpi.allocate");
    }
}
