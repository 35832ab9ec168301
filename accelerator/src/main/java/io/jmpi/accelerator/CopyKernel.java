package io.jmpi.accelerator;

import java.util.List;

/** A kernel that one device has loaded, which makes many copies in one launch. Thread-safe. */
@FunctionalInterface
public interface CopyKernel {
    /** Each address lies on the device, or in a peer's memory that it has opened, and may have any alignment. */
    record Copy(long to, long from, long bytes) {}

    /**
     * Queues any number of copies behind the device's earlier copies and kernels. They run in any order, so none may
     * write what another touches. It never blocks. If it throws, nothing is under way.
     */
    DeviceEvent start(List<Copy> copies);
}
