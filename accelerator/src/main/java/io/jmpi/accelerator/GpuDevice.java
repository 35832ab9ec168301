package io.jmpi.accelerator;

import io.jmpi.sys.CallArgs;

/** A GPU. It shares one address space with the host, so one call of its driver copies in any direction. */
public abstract class GpuDevice extends BasicDevice {
    private final Driver owner;

    public GpuDevice(Driver owner, int ordinal) {
        super(owner.vendor, ordinal);
        this.owner = owner;
    }

    @Override
    public final boolean sharesDriverWith(Accelerator other) {
        return other instanceof GpuDevice that && that.owner.equals(owner);
    }

    @Override
    public final boolean canAllocate(MemoryType kind) {
        return kind != MemoryType.HOST;
    }

    @Override
    public final long allocate(MemoryType kind, long bytes) {
        if (!canAllocate(kind)) {
            throw notOurs();
        }
        try (CallArgs result = new CallArgs()) {
            allocate(kind, Math.max(bytes, 1), result.address(0));
            if (kind != MemoryType.PINNED) {
                synchronizeProgramsCopies(result.get(0));
            }
            return result.get(0);
        }
    }

    /** Where the driver can, has calls such as {@code cudaMemcpy} on this memory end before they return. */
    public void synchronizeProgramsCopies(long address) {}

    @Override
    public final boolean canCopy() {
        return true;
    }

    @Override
    public final void copyToHost(long host, long device, long bytes) {
        copyWithin(host, device, bytes);
    }

    @Override
    public final void copyToDevice(long device, long host, long bytes) {
        copyWithin(device, host, bytes);
    }

    @Override
    public abstract void copyWithin(long to, long from, long bytes);

    /** Has the driver store the address of new memory at {@code result}. */
    public abstract void allocate(MemoryType kind, long bytes, long result);
}
