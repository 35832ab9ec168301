package io.jmpi.accelerator;

import io.jmpi.sys.NativeLibrary;
import io.jmpi.sys.NonBlocking;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One device. There is one object for each device and each loaded copy of its driver's library. By default a device can
 * only export its memory to a NIC, and a subclass overrides whatever else its driver can do.
 *
 * <p>Any thread may call any method, including a virtual thread. The thread's current context in the driver is the same
 * afterwards. If the driver refuses a call, the method throws {@link AcceleratorException}.
 */
public abstract class Accelerator {
    /** What {@link #bufferId} returns when it has no answer. */
    public static final long NO_BUFFER_ID = -1;

    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(100);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int WAIT_PER_PAUSE = 8;

    private final Driver owner;
    private final int ordinal;

    protected Accelerator(Driver owner, int ordinal) {
        this.owner = owner;
        this.ordinal = ordinal;
    }

    public final Vendor vendor() {
        return owner.vendor;
    }

    /** The device's number among those of its vendor, from 0. */
    public final int ordinal() {
        return ordinal;
    }

    /** Whether one copy of a vendor's library serves both devices. Another copy would not know their memory. */
    public final boolean sharesDriverWith(Accelerator other) {
        return other.owner.equals(owner);
    }

    /** Whether a library is linked with the copy of the vendor's library that serves this device. */
    public final boolean isServedBy(NativeLibrary dependent) {
        return Driver.shareFunction(owner.library, dependent, vendor().typicalFunction());
    }

    /** The value for {@code fi_mr_attr.device}. */
    public long fabricDevice() {
        return ordinal;
    }

    /** Its address on the PCI bus, such as {@code 0000:53:00.0}, or null if unknown. Asking makes no context. */
    public @Nullable String pciAddress() {
        return null;
    }

    /** Never true of {@link MemoryType#HOST}. */
    public boolean canAllocate(MemoryType type) {
        return false;
    }

    /** Returns the address of new memory, which is not zeroed. Even zero bytes get an address of their own. */
    public long allocate(MemoryType type, long bytes) {
        throw cannotAllocate();
    }

    /** Frees what {@link #allocate} of this device returned for that type. The driver may wait for the device. */
    public void free(MemoryType type, long address) {
        throw cannotAllocate();
    }

    /** False if the driver cannot copy the memory to the host, so that only a NIC can read it. */
    public boolean canCopy() {
        return false;
    }

    /**
     * Starts a copy between ranges that do not overlap. One is this device's memory. The other is native host memory,
     * or memory of a device that {@linkplain #sharesDriverWith shares its driver}. A driver may block on host memory
     * that it has not pinned. If this throws, no part of the copy is under way.
     */
    public DeviceEvent startCopy(long to, long from, long bytes) {
        throw new AcceleratorException("the driver of " + this + " has no such copy, so only a NIC can move its"
                + " memory. Use --transport ofi on a provider that serves " + vendor().ifaceName()
                + ", and eager.limit=0 on the ranks that send host memory to it");
    }

    /** As {@link #startCopy}, from the host. Some drivers can copy only in this direction. */
    public DeviceEvent startCopyToDevice(long device, long host, long bytes) {
        return startCopy(device, host, bytes);
    }

    /**
     * Returns the kernel for a reduction, or null if jmpi has none for this vendor, operator or type. The first call
     * for a kernel has the driver compile it, which takes long.
     */
    public @Nullable ReductionKernel loadReduction(ReductionSpec spec) {
        return null;
    }

    /** As {@link #loadReduction}, for the kernel that packs and gathers. */
    public @Nullable CopyKernel loadCopyKernel() {
        return null;
    }

    /** How many of jmpi's kernels this process has launched on the device. */
    public long launchedKernels() {
        return 0;
    }

    /** Null if other processes cannot open this vendor's memory. */
    public final @Nullable DriverIpc ipc() {
        return owner.ipc();
    }

    /**
     * The end of the copies that the program has made so far with calls such as {@code cudaMemcpy}, which may return
     * before their bytes have arrived. It is {@link DeviceEvent#DONE} where the driver has been told to finish them
     * first. The copies of this class follow them in any case, so only a NIC needs to wait for this. Never blocks.
     */
    public DeviceEvent programsCopies() {
        return DeviceEvent.DONE;
    }

    /**
     * Returns an event that follows the work which is now on a stream of this device, and no later work. The stream may
     * be the program's, the default stream 0, or one of {@link #createStream}, and must last until the event is done.
     * This never blocks, and the event need not be polled to its end.
     *
     * <p>Some streams take no event of jmpi's: Level Zero's command queues, and the streams of another context or
     * device. Their event is done once a poll finds the whole stream idle.
     */
    public DeviceEvent markStream(long stream) {
        DeviceEvent event = new IdleStreamEvent(this, stream);
        return event.isDone() ? DeviceEvent.DONE : event;
    }

    /** Returns the handle of a new stream, which does not wait for the default stream. CUDA and ROCm have these. */
    public long createStream() {
        throw noStreams();
    }

    /**
     * Queues a pause and then a copy within this device on a stream of {@link #createStream}. In a check of the host,
     * this plays a program's long kernel.
     */
    public void queueLateCopy(long stream, long pauseMicros, long to, long from, long bytes) {
        throw noStreams();
    }

    /** Destroys a stream of {@link #createStream}. The work that is on it still runs. */
    public void destroyStream(long stream) {
        throw noStreams();
    }

    /**
     * Waits for the work that is now on a stream, as {@link #markStream} finds it. An interrupt ends the wait with an
     * exception whose cause is an {@link InterruptedException}. This polls, since a driver's own wait would ignore the
     * interrupt and hold on to a virtual thread's carrier.
     */
    public final void awaitStream(long stream) {
        assert NonBlocking.mayBlock("waiting for a stream");
        DeviceEvent event = markStream(stream);
        for (long start = System.nanoTime(); !event.isDone(); pause(start)) {
            if (Thread.currentThread().isInterrupted()) {
                throw new AcceleratorException(
                        "the wait for a stream of " + this + " was interrupted", new InterruptedException());
            }
        }
    }

    /**
     * A number that changes when the allocation at this address is freed and another takes its place.
     *
     * @return {@link #NO_BUFFER_ID} if the driver has no such number, or the memory is gone
     */
    public long bufferId(long address) {
        return NO_BUFFER_ID;
    }

    /**
     * Checks that libfabric can be given a range of this device's memory.
     *
     * @param ipc whether another process would open the memory through the driver, instead of a NIC reaching it
     * @throws AcceleratorException with the reason, if the range must be staged
     */
    public void checkForFabric(long address, long length, boolean ipc) {}

    /**
     * Makes this device the calling thread's, for a library that calls the driver itself. The thread must not park
     * before {@link #leaveContext}, since a virtual thread could resume on another carrier.
     */
    public void enterContext() {}

    public void leaveContext() {}

    /** Exports device-only memory. Many hosts cannot, and then the exception says why. */
    public abstract Dmabuf exportDmabuf(long address, long length);

    @Override
    public final String toString() {
        return vendor().title() + " device " + ordinal;
    }

    /** Whether all the work that is queued on a stream has ended. */
    protected boolean isIdle(long stream) {
        throw new AcceleratorException("jmpi cannot wait for a stream of " + this + ". Wait for it before the call");
    }

    /** Comes between two polls of a wait that began at {@code start}. It spins at first, and then parks ever longer. */
    static void pause(long start) {
        long waited = System.nanoTime() - start;
        if (waited > SPIN_NANOS) {
            LockSupport.parkNanos(Math.min(waited / WAIT_PER_PAUSE, LONGEST_PAUSE_NANOS));
        }
    }

    private AcceleratorException noStreams() {
        return new AcceleratorException("jmpi makes no streams on " + this + ". Make one with the vendor's library");
    }

    final AcceleratorException cannotAllocate() {
        return new AcceleratorException("jmpi cannot allocate such memory on " + this
                + ". Allocate it with the vendor's library, and wrap it with MpiBuffer.of");
    }
}
