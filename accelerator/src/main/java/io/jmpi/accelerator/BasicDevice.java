package io.jmpi.accelerator;

import io.jmpi.sys.NonBlocking;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A device that can do nothing but what its subclass adds. */
public abstract class BasicDevice implements Accelerator {
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(100);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int WAIT_PER_PAUSE = 8;

    private final Vendor vendor;
    private final int ordinal;

    public BasicDevice(Vendor vendor, int ordinal) {
        this.vendor = vendor;
        this.ordinal = ordinal;
    }

    @Override
    public final Vendor vendor() {
        return vendor;
    }

    @Override
    public final int ordinal() {
        return ordinal;
    }

    @Override
    public long fabricDevice() {
        return ordinal;
    }

    @Override
    public boolean canAllocate(MemoryType kind) {
        return false;
    }

    @Override
    public long allocate(MemoryType kind, long bytes) {
        throw notOurs();
    }

    @Override
    public void free(MemoryType kind, long address) {
        throw notOurs();
    }

    @Override
    public boolean canCopy() {
        return false;
    }

    @Override
    public DeviceEvent startCopyToHost(long host, long device, long bytes) {
        throw uncopyable();
    }

    @Override
    public DeviceEvent startCopyToDevice(long device, long host, long bytes) {
        throw uncopyable();
    }

    @Override
    public DeviceEvent startCopy(long to, long from, long bytes) {
        throw uncopyable();
    }

    @Override
    public boolean canReduce(ReduceOp op, ElementType type) {
        return false;
    }

    @Override
    public DeviceEvent startReduce(ReduceOp op, ElementType type, long left, long right, long result, long count) {
        throw new AcceleratorException(this + " has no kernel for " + op + " of " + type);
    }

    /** Polls, since a driver's own wait would ignore an interrupt and hold on to a virtual thread's carrier. */
    @Override
    public final void awaitStream(long stream) {
        assert NonBlocking.mayBlock("waiting for a stream");
        for (long start = System.nanoTime(); !isIdle(stream); pause(start)) {
            if (Thread.currentThread().isInterrupted()) {
                throw new AcceleratorException(
                        "the wait for a stream of " + this + " was interrupted", new InterruptedException());
            }
        }
    }

    @Override
    public long bufferId(long address) {
        return NO_BUFFER_ID;
    }

    @Override
    public boolean sharesDriverWith(Accelerator other) {
        return other.vendor() == vendor;
    }

    @Override
    public void awaitProgramsCopies() {}

    @Override
    public void checkForFabric(long address, long length, boolean ipc) {}

    @Override
    public void enterContext() {}

    @Override
    public void leaveContext() {}

    @Override
    public final String toString() {
        return vendor.title() + " device " + ordinal;
    }

    /** Whether all the work that is queued on a stream has ended. */
    public boolean isIdle(long stream) {
        throw new AcceleratorException("jmpi cannot wait for a stream of " + this + ". Wait for it before the call");
    }

    /** Comes between two polls of a wait that began at {@code start}. It spins at first, and then parks ever longer. */
    static void pause(long start) {
        long waited = System.nanoTime() - start;
        if (waited > SPIN_NANOS) {
            LockSupport.parkNanos(Math.min(waited / WAIT_PER_PAUSE, LONGEST_PAUSE_NANOS));
        }
    }

    final AcceleratorException notOurs() {
        return new AcceleratorException("jmpi cannot allocate such memory on " + this
                + ". Allocate it with the vendor's library, and wrap it with MpiBuffer.of");
    }

    private AcceleratorException uncopyable() {
        return new AcceleratorException("the driver of " + this + " has no such copy, so only a network card can move"
                + " its memory. Use --transport ofi on a provider that serves " + vendor.ifaceName()
                + ", and eager.limit=0 on the ranks that send host memory to it");
    }
}
