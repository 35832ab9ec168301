package io.jmpi.accelerator;

/**
 * One accelerator. There is one object for each, so identity tells them apart, and its text names it in messages.
 *
 * <p>Any thread may call any method, a virtual one too, whatever context of the driver it has; that context is the same
 * afterwards. A refusal of the driver is an {@link AcceleratorException}.
 */
public interface Device {
    /** What {@link #bufferId} returns when it has no answer. */
    long NO_BUFFER_ID = -1;

    Vendor vendor();

    /** The device's number among those of its vendor, from 0. */
    int ordinal();

    /** The value for {@code fi_mr_attr.device}. */
    long fabricDevice();

    /** Never true of {@link Kind#HOST}. */
    boolean canAllocate(Kind kind);

    /** Returns the address of new memory, which is not zeroed. Even zero bytes get an address of their own. */
    long allocate(Kind kind, long bytes);

    /** Frees what {@link #allocate} of this device returned for that kind. */
    void free(Kind kind, long address);

    /** False if the driver cannot read the memory out, so that only a network card can. A copy that it lacks throws. */
    boolean canCopy();

    /** Copies this device's memory to native memory that the CPU can write. The copy is complete on return. */
    void copyToHost(long host, long device, long bytes);

    /** Copies native memory that the CPU can read to this device's memory. The copy is complete on return. */
    void copyToDevice(long device, long host, long bytes);

    /**
     * Copies between two ranges that do not overlap, one of this device and the other of any device of its vendor. The
     * copy is complete on return.
     */
    void copyWithin(long to, long from, long bytes);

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
     * Has the driver's synchronous copies of this memory end before they return, as a card or another process needs.
     *
     * @return false if the memory has no such setting
     */
    boolean prepareForFabric(long address);

    /**
     * Makes this device the calling thread's, for a library that calls the driver itself. The thread must not park
     * before {@link #leaveContext}, since a virtual thread would come back on another.
     */
    void enterContext();

    void leaveContext();

    /** Exports device-only memory. The exception says why not, which is no rare outcome. */
    Dmabuf exportDmabuf(long address, long length);
}
