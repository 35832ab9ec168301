package io.jmpi.accelerator.cuda;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DriverIpc;
import io.jmpi.sys.CallArgs;
import io.jmpi.sys.Linux;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** CUDA's IPC: handles for what {@code cuMemAlloc} has made, and descriptors for the mappings of the VMM calls. */
final class CudaIpc extends DriverIpc {
    private static final int CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704;
    private static final int CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1;
    private static final int CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR = 1;
    private static final int CU_MEM_LOCATION_TYPE_DEVICE = 1;
    private static final int CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3;
    private static final String OPEN_HANDLE = "cuIpcOpenMemHandle_v2";

    private final CudaDriver driver;

    CudaIpc(CudaDriver driver) {
        this.driver = driver;
    }

    /** The pointer attributes would give the whole reservation of VMM memory, and not the one mapping. */
    @Override
    public Allocation allocationAt(Accelerator device, long address) {
        try (CallArgs range = new CallArgs()) {
            ((CudaDevice) device).require("cuMemGetAddressRange_v2", range.address(0), range.address(1), address);
            return allocation(device, range.get(0), range.get(1));
        }
    }

    /** Memory of the VMM calls and of pools belongs to no context. */
    @Override
    public byte @Nullable [] exportHandle(Accelerator device, long base) {
        try (CallArgs result = new CallArgs()) {
            driver.check("cuPointerGetAttributes", driver.query(result, base, CudaDriver.Attribute.CONTEXT));
            if (result.get(0) == 0) {
                return null;
            }
            ((CudaDevice) device).require("cuIpcGetMemHandle", result.address(0), base);
            return NativeMemory.view(result.address(0), HANDLE_BYTES).toArray(JAVA_BYTE);
        }
    }

    @Override
    public int exportDescriptor(Accelerator device, long base) {
        CudaDevice gpu = (CudaDevice) device;
        try (CallArgs words = new CallArgs()) {
            if (gpu.call("cuMemRetainAllocationHandle", words.address(0), base) != 0) {
                throw new AcceleratorException("it is from a pool, as that of cudaMallocAsync is."
                        + " Take buffers for communication from cudaMalloc or Mpi.allocate");
            }
            long handle = words.get(0);
            try {
                // A CUmemAllocationProp starts with its type and its requestedHandleTypes.
                gpu.require("cuMemGetAllocationPropertiesFromHandle", words.address(2), handle);
                if ((words.second(2) & CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) == 0) {
                    throw new AcceleratorException("cuMemCreate has made it without a descriptor."
                            + " Put CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR in requestedHandleTypes");
                }
                gpu.require(
                        "cuMemExportToShareableHandle",
                        words.address(1),
                        handle,
                        CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                        0);
                return words.first(1);
            } finally {
                gpu.call("cuMemRelease", handle);
            }
        }
    }

    @Override
    public Opened openHandle(Accelerator reader, byte[] handle) {
        CudaDevice gpu = (CudaDevice) reader;
        MemorySegment open = driver.library.function(OPEN_HANDLE);
        try (CallArgs result = new CallArgs()) {
            int status;
            gpu.enterContext();
            try {
                status = Native.callWithStruct(open, result.address(0), handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
            } finally {
                gpu.leaveContext();
            }
            driver.check("cuIpcOpenMemHandle", status);
            long address = result.get(0);
            return new Opened(address, () -> gpu.require("cuIpcCloseMemHandle", address));
        }
    }

    @Override
    public Opened openPieces(Accelerator reader, long length, LongFunction<Piece> pieceAt) {
        CudaDevice gpu = (CudaDevice) reader;
        try (CallArgs words = new CallArgs()) {
            gpu.require("cuMemAddressReserve", words.address(0), length, 0, 0, 0);
            long address = words.get(0);
            List<Long> lengths = new ArrayList<>();
            Runnable closer = () -> unmap(gpu, address, length, lengths);
            try {
                for (long offset = 0; offset < length; offset += lengths.getLast()) {
                    Piece piece = pieceAt.apply(offset);
                    map(gpu, address + offset, piece);
                    lengths.add(piece.length());
                }
                // A CUmemAccessDesc: a location, and the flags.
                long access = words.set(1, CU_MEM_LOCATION_TYPE_DEVICE, gpu.ordinal());
                words.set(2, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 0);
                gpu.require("cuMemSetAccess", address, length, access, 1);
                return new Opened(address, closer);
            } catch (RuntimeException failure) {
                closer.run();
                throw failure;
            }
        }
    }

    @Override
    public void enablePeerAccess(Accelerator reader, int ownersOrdinal) {
        try (CallArgs context = new CallArgs()) {
            ((CudaDevice) driver.device(ownersOrdinal)).require("cuCtxGetCurrent", context.address(0));
            int status = ((CudaDevice) reader).call("cuCtxEnablePeerAccess", context.get(0), 0);
            if (status != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
                driver.check("cuCtxEnablePeerAccess", status);
            }
        }
    }

    /** The mapping alone keeps the memory afterwards. */
    private static void map(CudaDevice gpu, long address, Piece piece) {
        try (CallArgs handle = new CallArgs()) {
            gpu.require(
                    "cuMemImportFromShareableHandle",
                    handle.address(0),
                    piece.descriptor(),
                    CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
            try {
                gpu.require("cuMemMap", address, piece.length(), 0, handle.get(0), 0);
            } finally {
                gpu.call("cuMemRelease", handle.get(0));
            }
        } finally {
            Linux.close(piece.descriptor());
        }
    }

    private static void unmap(CudaDevice gpu, long address, long reserved, List<Long> lengths) {
        long next = address;
        for (long length : lengths) {
            gpu.require("cuMemUnmap", next, length);
            next += length;
        }
        gpu.require("cuMemAddressFree", address, reserved);
    }
}
