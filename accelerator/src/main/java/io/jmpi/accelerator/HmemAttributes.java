package io.jmpi.accelerator;

/**
 * How memory is described to libfabric when it is registered. Every registration, for messages or for windows, takes
 * these from {@link #of}.
 *
 * @param iface for {@code fi_mr_attr.iface}
 * @param device for {@code fi_mr_attr.device}
 * @param flags for {@code fi_mr_regattr}
 */
public record HmemAttributes(int iface, long device, long flags) {
    public static final long FI_HMEM_HOST_ALLOC = 1L << 45;
    public static final long FI_HMEM_DEVICE_ONLY = 1L << 46;

    /** {@code FI_HMEM_SYSTEM}. It also serves pinned memory, if the domain does not support that vendor. */
    public static final HmemAttributes HOST = new HmemAttributes(0, 0, 0);

    /**
     * {@code FI_HMEM_DEVICE_ONLY} lets a provider hand the memory to another process by the driver's IPC, which is
     * fastest within a host but undefined for unified memory.
     */
    public static HmemAttributes of(MemoryLocation location) {
        Accelerator device = location.device();
        if (device == null) {
            return HOST;
        }
        return switch (location.kind()) {
            case DEVICE_ONLY -> on(device, FI_HMEM_DEVICE_ONLY);
            case UNIFIED -> on(device, 0);
            case HOST, PINNED -> device.vendor() == Vendor.LEVEL_ZERO ? on(device, FI_HMEM_HOST_ALLOC) : HOST;
        };
    }

    private static HmemAttributes on(Accelerator device, long flags) {
        return new HmemAttributes(device.vendor().iface(), device.fabricDevice(), flags);
    }
}
