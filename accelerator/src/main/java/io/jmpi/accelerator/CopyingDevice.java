package io.jmpi.accelerator;

/** A GPU. It shares one address space with the host, so one call of its driver copies in any direction. */
abstract class CopyingDevice extends BasicDevice {
    CopyingDevice(Vendor vendor, int ordinal) {
        super(vendor, ordinal);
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
            return result.get(0);
        }
    }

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
