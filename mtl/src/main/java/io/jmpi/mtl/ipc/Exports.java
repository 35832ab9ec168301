package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DriverIpc;
import io.jmpi.accelerator.DriverIpc.Allocation;
import io.jmpi.btl.sm.copy.DescriptorServer;
import io.jmpi.sys.Linux;
import io.jmpi.sys.NonBlocking;
import io.jmpi.sys.SystemException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The device memory that the ranks of this process have exported. When some of it goes, the peers that have its key are
 * told to close it. jmpi's own memory goes only after they have. The program's is found to be gone by its buffer id, at
 * the next use of its address or by a sweep.
 *
 * <p>Thread-safe. The monitor is taken under a rank's lock, so no driver is called under it.
 */
final class Exports {
    static final Exports OF_PROCESS = new Exports();

    private static final long SWEEP_MILLIS = 500;

    /** How long a peer that does not answer can keep memory from being freed. */
    private static final long CLOSING_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** How often memory that has outlasted its owner's wait is checked for a reader. */
    private static final long READER_MILLIS = 50;

    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    /** Held while an export is made, so that no memory gets two. */
    private final Object exporting = new Object();

    private final NavigableMap<Long, List<Export>> byBase = new TreeMap<>();
    private final Map<Long, Export> bySerial = new HashMap<>();
    private long lastSerial;
    private @Nullable Future<?> nextSweep;
    private @Nullable DescriptorServer server;

    private Exports() {}

    /** The export of a range that has been exported before, or null. It never blocks. */
    @Nullable
    Export find(Accelerator device, long address, long length) {
        Export known = lookUp(address, length);
        if (known == null || (known.device.equals(device) && known.isCurrent())) {
            return known;
        }
        withdrawInBackground(known);
        return null;
    }

    /**
     * Exports a range unless that is done. What the driver will not export gets an export too, with the refusal.
     *
     * @throws AcceleratorException if the driver cannot even tell the allocation
     */
    Export export(Accelerator device, long address, long length) {
        assert NonBlocking.mayBlock("exporting device memory");
        Export known = find(device, address, length);
        if (known != null) {
            return known;
        }
        synchronized (exporting) {
            known = find(device, address, length);
            return known != null ? known : create(device, address, length);
        }
    }

    /** Notes that a peer is about to get an export's key. Returns false if either has gone meanwhile. */
    synchronized boolean share(Export export, PeerLink link) {
        if (!bySerial.containsKey(export.name.serial()) || !link.use()) {
            return false;
        }
        export.links.add(link);
        export.recentlyUsed = true;
        return true;
    }

    /** Has other processes close what only one rank, which has these links, has given them. It waits for that. */
    void withdrawFrom(Set<PeerLink> links) {
        withdraw(sentAwayOnlyOver(links));
    }

    /** Drops the exports that no other peer has been given. */
    synchronized void onClosed(PeerLink link) {
        for (Export export : List.copyOf(bySerial.values())) {
            if (export.links.remove(link) && export.links.isEmpty()) {
                remove(export);
            }
        }
    }

    private synchronized @Nullable Export lookUp(long address, long length) {
        Map.Entry<Long, List<Export>> nearest = byBase.floorEntry(address);
        for (Export export : nearest == null ? List.<Export>of() : nearest.getValue()) {
            if (export.fits(address, length)) {
                return export;
            }
        }
        return null;
    }

    private Export create(Accelerator device, long address, long length) {
        DriverIpc ipc = Objects.requireNonNull(device.ipc());
        ipc.setFreeHandler(this::free);
        List<Allocation> allocations = new ArrayList<>();
        for (long next = address;
                next < address + length;
                next = allocations.getLast().end()) {
            allocations.add(ipc.allocationAt(device, next));
        }
        long base = allocations.getFirst().base();
        for (Export other : overlapping(base, allocations.getLast().end())) {
            if (!other.isCurrent()) {
                withdrawInBackground(other);
            }
        }
        try {
            byte[] handle = allocations.size() == 1 ? ipc.exportHandle(device, base) : null;
            if (handle != null) {
                return add(device, allocations, IpcKey.Kind.HANDLE, handle, "");
            }
            // An open descriptor would keep the memory allocated, so peers get new ones when they ask.
            allocations.forEach(mapping -> Linux.close(ipc.exportDescriptor(device, mapping.base())));
            return addMappings(device, allocations);
        } catch (AcceleratorException | SystemException refusal) {
            return add(device, allocations, IpcKey.Kind.ADDRESS, new byte[0], String.valueOf(refusal.getMessage()));
        }
    }

    private synchronized Export addMappings(Accelerator device, List<Allocation> mappings) {
        if (server == null) {
            server = new DescriptorServer("jmpi-ipc-descriptors", this::descriptorOf);
        }
        return add(device, mappings, IpcKey.Kind.DESCRIPTORS, server.address(), "");
    }

    private synchronized Export add(
            Accelerator device, List<Allocation> allocations, IpcKey.Kind kind, byte[] handle, String refusal) {
        IpcKey.Name name = new IpcKey.Name(IpcKey.THIS_PROCESS, ++lastSerial);
        Export export =
                new Export(name, device, allocations, kind, Arrays.copyOf(handle, DriverIpc.HANDLE_BYTES), refusal);
        bySerial.put(name.serial(), export);
        byBase.computeIfAbsent(export.base(), _ -> new ArrayList<>()).add(export);
        if (nextSweep == null) {
            nextSweep = IpcThread.runAfter(SWEEP_MILLIS, this::sweep);
        }
        return export;
    }

    /** Returns the peers that have its key, or none if it has been removed before. */
    private synchronized List<PeerLink> remove(Export export) {
        if (bySerial.remove(export.name.serial()) == null) {
            return List.of();
        }
        byBase.computeIfPresent(
                export.base(), (_, others) -> others.remove(export) && others.isEmpty() ? null : others);
        if (bySerial.isEmpty() && nextSweep != null) {
            nextSweep.cancel(false);
            nextSweep = null;
        }
        if (bySerial.isEmpty() && server != null) {
            server.close();
            server = null;
        }
        return List.copyOf(export.links);
    }

    private synchronized List<Export> overlapping(long from, long to) {
        return bySerial.values().stream()
                .filter(export -> export.base() < to && from < export.end())
                .toList();
    }

    synchronized @Nullable Export withSerial(long serial) {
        return bySerial.get(serial);
    }

    private DescriptorServer.@Nullable Answer descriptorOf(long serial, long offset) {
        Export export = withSerial(serial);
        if (export == null) {
            return null;
        }
        for (Allocation mapping : export.allocations) {
            if (mapping.base() == export.base() + offset && export.device.bufferId(mapping.base()) == mapping.id()) {
                DriverIpc ipc = Objects.requireNonNull(export.device.ipc());
                return new DescriptorServer.Answer(
                        ipc.exportDescriptor(export.device, mapping.base()), mapping.length());
            }
        }
        return null;
    }

    private void sweep() {
        for (Export export : beginSweep()) {
            if (!export.isCurrent()) {
                withdrawInBackground(export);
            }
        }
    }

    /** Returns the exports that no use has checked since the last sweep. */
    private synchronized List<Export> beginSweep() {
        if (nextSweep != null) {
            nextSweep.cancel(false);
            nextSweep = IpcThread.runAfter(SWEEP_MILLIS, this::sweep);
        }
        List<Export> unchecked = new ArrayList<>();
        for (Export export : List.copyOf(bySerial.values())) {
            if (export.recentlyUsed) {
                export.recentlyUsed = false;
            } else if (export.links.isEmpty()) {
                remove(export);
            } else {
                unchecked.add(export);
            }
        }
        return unchecked;
    }

    /** The caller may hold one rank's lock, and so must not take another's. */
    private void withdrawInBackground(Export export) {
        List<PeerLink> links = remove(export);
        IpcThread.run(() -> {
            var _ = askToClose(export, links);
        });
    }

    private void free(long address, Runnable call) {
        withdraw(overlapping(address, address + 1));
        freeOnceUnread(address, call);
    }

    /** A rank of this process reads the memory at its own address, so no mapping keeps it for that rank's device. */
    private static void freeOnceUnread(long address, Runnable call) {
        if (OpenedHandles.OF_PROCESS.isBeingRead(address)) {
            var _ = IpcThread.runAfter(READER_MILLIS, () -> freeOnceUnread(address, call));
        } else {
            call.run();
        }
    }

    /** Polls while it waits, since the answers would otherwise wait for the progress thread. */
    private void withdraw(List<Export> exports) {
        Set<PeerLink> asked = new HashSet<>();
        List<CompletableFuture<?>> answers = new ArrayList<>();
        for (Export export : exports) {
            List<PeerLink> links = remove(export);
            asked.addAll(links);
            answers.add(askToClose(export, links));
        }
        long start = System.nanoTime();
        for (CompletableFuture<?> answer : answers) {
            while (!answer.isDone() && System.nanoTime() - start < CLOSING_NANOS) {
                asked.forEach(PeerLink::poll);
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }

    private synchronized List<Export> sentAwayOnlyOver(Set<PeerLink> links) {
        return bySerial.values().stream()
                .filter(export -> links.containsAll(export.links)
                        && !export.links.stream().allMatch(PeerLink::isInThisProcess))
                .toList();
    }

    private static CompletableFuture<?> askToClose(Export export, List<PeerLink> links) {
        CompletableFuture<?> closed = OpenedHandles.OF_PROCESS.forget(export.name);
        for (PeerLink link : links) {
            if (!link.isInThisProcess() && export.kind != IpcKey.Kind.ADDRESS) {
                closed = CompletableFuture.allOf(closed, link.askToClose(export.name));
            }
        }
        return closed;
    }
}
