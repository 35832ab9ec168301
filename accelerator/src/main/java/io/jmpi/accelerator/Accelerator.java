package io.jmpi.accelerator;

/**
 * One accelerator. There is one object for each device and each copy of its driver's library that is loaded. Its text
 * names it in messages.
 *
 * <p>Any thread may call any method, a virtual one too, whatever context of the driver it has; that context is the same
 * afterwards. A refusal of the driver is an {@link AcceleratorException}.
 */
public interface Accelerator {
    /** What {@link #bufferId} returns when it has no answer. */
    long NO_BUFFER_ID = -1;

    Vendor vendor();

    /** The device's number among those of its vendor, from 0. */
    int ordinal();

    /** The value for {@code fi_mr_attr.device}. */
    long fabricDevice();

    /** Never true of {@link MemoryType#HOST}. */
    boolean canAllocate(MemoryType kind);

    /** Returns the address of new memory, which is not zeroed. Even zero bytes get an address of their own. */
    long allocate(MemoryType kind, long bytes);

    /** Frees what {@link #allocate} of this device returned for that kind. */
    void free(MemoryType kind, long address);

    /** False if the driver cannot read the memory out, so that only a network card can. A copy that it lacks throws. */
    boolean canCopy();

    /**
     * Starts to copy this device's memory to native memory that the CPU can write. A driver may make the whole copy
     * before it returns, unless it has pinned that memory. If a start throws, none of its work is under way.
     */
    DeviceEvent startCopyToHost(long host, long device, long bytes);

    /** The reverse of {@link #startCopyToHost}. */
    DeviceEvent startCopyToDevice(long device, long host, long bytes);

    /**
     * Starts a copy between two ranges that do not overlap, one of this device and the other of a device that
     * {@linkplain #sharesDriverWith shares its driver}.
     */
    DeviceEvent startCopy(long to, long from, long bytes);

    /** Whether {@link #startReduce} works for this operator and type. If not, the caller reduces on the host. */
    boolean canReduce(ReduceOp op, ElementType type);

    /**
     * Starts {@code result[i] = left[i] op right[i]} on this device's memory. The result may be one of the operands.
     *
     * @throws AcceleratorException unless {@link #canReduce}
     */
    DeviceEvent startReduce(ReduceOp op, ElementType type, long left, long right, long result, long count);

    /** Whether one copy of a vendor's library serves both devices. Another copy would not know their memory. */
    boolean sharesDriverWith(Accelerator other);

    /**
     * Waits for the copies that the program has made with calls such as {@code cudaMemcpy}, which may return before
     * their bytes have arrived. It returns at once where the driver has been told to finish them first. The copies of
     * this interface follow them in any case, so this is needed only before a network card is given the memory.
     */
    void awaitProgramsCopies();

    /**
     * Waits for the work that has been queued on a stream of this device, given by the vendor's handle. An interrupt
     * ends the wait with an exception whose cause is an {@link InterruptedException}.
     */
    void awaitStream(long stream);

    /**
     * A number that changes when the allocation at this address is freed and another takes its place.
     *
     * @return {@link #NO_BUFFER_ID} if the driver has no such number, or the memory is gone
     */
    long bufferId(long address);

    /**
     * Checks that libfabric can be given a range of this device's memory.
     *
     * @param ipc whether another process would open the memory through the driver, instead of a card reaching it
     * @throws AcceleratorException with the reason, if the range must be staged
     */
    void checkForFabric(long address, long length, boolean ipc);

    /**
     * Makes this device the calling thread's, for a library that calls the driver itself. The thread must not park
     * before {@link #leaveContext}, since a virtual thread would come back on another.
     */
    void enterContext();

    void leaveContext();

    /** Exports device-only memory. The exception says why not, which is no rare outcome. */
    Dmabuf exportDmabuf(long address, long length);
}
