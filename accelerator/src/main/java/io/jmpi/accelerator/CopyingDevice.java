package io.jmpi.accelerator;

/** A GPU. It shares one address space with the host, so one call of its driver copies in any direction. */
abstract class CopyingDevice extends BasicDevice {
    private final Driver owner;

    CopyingDevice(Driver owner, int ordinal) {
        super(owner.vendor, ordinal);
        this.owner = owner;
    }

    @Override
    public final boolean sharesDriverWith(Device other) {
        return other instanceof CopyingDevice that && that.owner.equals(owner);
    }

    @Override
    public final boolean canAllocate(Kind kind) {
        return kind != Kind.HOST;
    }

    @Override
    public final long allocate(Kind kind, long bytes) {
        if (!canAllocate(kind)) {
            throw notOurs();
        }
        try (Scratch result = new Scratch()) {
            allocate(kind, Math.max(bytes, 1), result.address(0));
            if (kind != Kind.PINNED) {
                synchronizeProgramsCopies(result.get(0));
            }
            return result.get(0);
        }
    }

    /** Where the driver can, has calls such as {@code cudaMemcpy} on this memory end before they return. */
    void synchronizeProgramsCopies(long address) {}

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
    abstract void allocate(Kind kind, long bytes, long result);
}
