package io.jmpi.accelerator;

import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A driver's calls by which one process opens the device-only memory of another, and one device reads another's. They
 * may block. If the driver refuses one, it throws an {@link AcceleratorException} whose message names no device, so
 * that all ranks give the same cause. Thread-safe.
 */
public abstract class DriverIpc {
    /** The length of a handle, which is the same in CUDA and HIP. */
    public static final int HANDLE_BYTES = 64;

    private volatile @Nullable FreeHandler freeHandler;

    /**
     * A whole allocation, or one mapping of the VMM calls.
     *
     * @param id its {@link Accelerator#bufferId}
     */
    public record Allocation(long base, long length, long id) {
        public long end() {
            return base + length;
        }
    }

    /** A mapping of the VMM calls, as a descriptor of this process. */
    public record Piece(int descriptor, long length) {}

    /**
     * Another's memory in this process.
     *
     * @param closer must run once, when no work of the device reads the memory any more
     */
    public record Opened(long address, Runnable closer) {}

    /** The vendors leave undefined what happens if memory is freed while a peer has it open, or reads it. */
    @FunctionalInterface
    public interface FreeHandler {
        /** Runs the call once the peers have left the allocation. It may block, or run the call later. */
        void free(long address, Runnable call);
    }

    /** The allocation that holds an address of the device. */
    public abstract Allocation allocationAt(Accelerator device, long address);

    /** Returns the handle of a whole allocation, or null for a kind of memory that has none. */
    public abstract byte @Nullable [] exportHandle(Accelerator device, long base);

    /** Returns a new descriptor of a mapping of the VMM calls, which the caller closes. */
    public abstract int exportDescriptor(Accelerator device, long base);

    /** Opens another process's allocation for one device. A process opens it only once at a time for each device. */
    public abstract Opened openHandle(Accelerator reader, byte[] handle);

    /**
     * Maps pieces one after another for one device, until they cover {@code length} bytes.
     *
     * @param pieceAt gives the piece that starts at an offset. This method closes its descriptor
     */
    public abstract Opened openPieces(Accelerator reader, long length, LongFunction<Piece> pieceAt);

    /** Lets a device read all that has a handle on another device of this process. It may be repeated. */
    public abstract void enablePeerAccess(Accelerator reader, int ownersOrdinal);

    public final void setFreeHandler(FreeHandler handler) {
        freeHandler = handler;
    }

    /** Runs the driver's call that frees an allocation, or leaves it to the handler if there is one. */
    public final void free(long address, Runnable call) {
        FreeHandler handler = freeHandler;
        if (handler == null) {
            call.run();
        } else {
            handler.free(address, call);
        }
    }

    protected static Allocation allocation(Accelerator device, long base, long length) {
        long id = device.bufferId(base);
        if (id == Accelerator.NO_BUFFER_ID) {
            throw new AcceleratorException("the driver gives its allocations no ids. Update the driver");
        }
        return new Allocation(base, length, id);
    }
}
