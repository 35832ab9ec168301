package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.DriverIpc.Allocation;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** One allocation, or adjacent mappings of the VMM calls, that this process has offered to its peers. */
final class Export {
    final IpcKey.Name name;
    final Accelerator device;
    final List<Allocation> allocations;
    final IpcKey.Kind kind;

    /** Why its kind is {@link IpcKey.Kind#ADDRESS}. */
    final String refusal;

    // The monitor of Exports guards these: who has been given a key, and whether that was since the last sweep.
    final Set<PeerLink> links = new HashSet<>();
    boolean recentlyUsed = true;

    private final byte[] handle;

    Export(
            IpcKey.Name name,
            Accelerator device,
            List<Allocation> allocations,
            IpcKey.Kind kind,
            byte[] handle,
            String refusal) {
        this.name = name;
        this.device = device;
        this.allocations = allocations;
        this.kind = kind;
        this.handle = handle;
        this.refusal = refusal;
    }

    long base() {
        return allocations.getFirst().base();
    }

    long end() {
        return allocations.getLast().end();
    }

    /** Whether a range starts in the first allocation and ends in the last. */
    boolean fits(long address, long length) {
        return address < allocations.getFirst().end()
                && address + length > allocations.getLast().base()
                && address + length <= end();
    }

    /** Whether the same memory still lies at these addresses. It takes a quick call of the driver for each. */
    boolean isCurrent() {
        for (Allocation allocation : allocations) {
            if (device.bufferId(allocation.base()) != allocation.id()) {
                return false;
            }
        }
        return true;
    }

    byte[] keyAt(long address) {
        long id = allocations.getFirst().id();
        int iface = device.vendor().iface();
        return new IpcKey(name, iface, device.ordinal(), kind, base(), end() - base(), id, handle, address - base())
                .encode();
    }
}
