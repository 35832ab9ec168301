package io.jmpi.mtl.ipc;

import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DriverIpc.Opened;
import io.jmpi.sys.NonBlocking;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The memory of peers that this process has open. Its ranks share it, since a driver opens a handle only once for each
 * device. An entry is first live, then retired, and is closed once nothing uses it.
 *
 * <p>Thread-safe. The monitor is taken under a rank's lock, so no driver is called under it.
 */
final class OpenedHandles {
    static final OpenedHandles OF_PROCESS = new OpenedHandles();

    /** A key outlives its memory only for moments, so only the latest that have gone are remembered. */
    private static final int MAX_GONE = 4096;

    /** Held while the driver opens or closes anything. It is taken before the monitor. */
    private final Object driverCalls = new Object();

    /** The least recently used comes first. */
    private final Map<Slot, Entry> live = new LinkedHashMap<>(16, 0.75f, true);

    private final List<Entry> retired = new ArrayList<>();
    private final Set<Use> uses = new HashSet<>();
    private final Map<IpcKey.Name, CompletableFuture<@Nullable Void>> awaited = new HashMap<>();

    /** The names of exports, and the ids of this process's ranks that have closed. */
    private final SequencedSet<Object> gone = new LinkedHashSet<>();

    // What the live entries count against the bounds.
    private long entries;
    private long bytes;

    private record Slot(IpcKey.Name name, Accelerator reader) {}

    private static final class Entry {
        final Slot slot;
        final Opened opened;
        final long length;

        /** The memory of this process is mostly read at its own address, which costs nothing. */
        final boolean counts;

        final Set<PeerLink> links = new HashSet<>();
        int users;
        boolean isRetired;

        Entry(IpcKey key, Accelerator reader, Opened opened) {
            this.slot = new Slot(key.name(), reader);
            this.opened = opened;
            this.length = key.length();
            this.counts = !key.isOfThisProcess();
        }
    }

    private final class Use implements DeviceSharing.Mapping {
        final Entry entry;
        final PeerLink link;
        private final long offset;

        Use(Entry entry, PeerLink link, long offset) {
            this.entry = entry;
            this.link = link;
            this.offset = offset;
        }

        @Override
        public long address() {
            return entry.opened.address() + offset;
        }

        @Override
        public void release() {
            onReleased(this);
        }
    }

    private OpenedHandles() {}

    /** Returns null unless the memory is open already. It never blocks. */
    synchronized DeviceSharing.@Nullable Mapping find(PeerLink link, IpcKey key, Accelerator reader) {
        Entry entry = live.get(new Slot(key.name(), reader));
        if (entry == null || isGone(link, key)) {
            return null;
        }
        Use use = new Use(entry, link, key.offset());
        entry.links.add(link);
        entry.users++;
        uses.add(use);
        return use;
    }

    /** Returns null if the memory or the peer is gone, and throws what {@link KeyOpener#open} throws. */
    DeviceSharing.@Nullable Mapping open(PeerLink link, IpcKey key, Accelerator reader) {
        assert NonBlocking.mayBlock("opening a peer's device memory");
        synchronized (driverCalls) {
            DeviceSharing.Mapping known = find(link, key, reader);
            if (known != null || isGone(link, key)) {
                return known;
            }
            if (!key.isOfThisProcess()) {
                makeRoom(link.bounds(), 1, key.length());
            }
            closeRetired();
            Opened opened;
            try {
                opened = KeyOpener.open(key, reader);
            } catch (AcceleratorException refusal) {
                // CUDA refuses a handle while freed memory from the same addresses of that process is still open.
                // The owner's request to close it may have retired its entry meanwhile.
                if (key.isOfThisProcess()) {
                    throw refusal;
                }
                retireIf(entry -> isIdleOfProcess(entry, key, reader));
                if (!closeRetired()) {
                    throw refusal;
                }
                opened = KeyOpener.open(key, reader);
            }
            return opened == null ? null : add(link, key, reader, opened);
        }
    }

    synchronized boolean isGone(PeerLink link, IpcKey key) {
        return !link.use() || gone.contains(key.name()) || gone.contains(link.peersId());
    }

    /** Whether a rank is using the allocation that starts at an address of this process. */
    synchronized boolean isBeingRead(long base) {
        return uses.stream().anyMatch(use -> use.entry.opened.address() == base);
    }

    /** Learns that an export's memory is going. The result completes, without any lock, once it is closed here. */
    synchronized CompletableFuture<?> forget(IpcKey.Name name) {
        remember(name);
        retireIf(entry -> entry.slot.name.equals(name));
        IpcThread.run(this::tidy);
        return awaited.computeIfAbsent(name, _ -> new CompletableFuture<>());
    }

    /** Closes what no other rank of this process has used, or has had from another rank of the peer's. */
    synchronized void onClosed(PeerLink link) {
        retireIf(entry -> entry.links.remove(link) && entry.links.isEmpty());
    }

    /**
     * Keeps this process's other ranks out of a closing rank's memory. Returns whether they have left it, and all that
     * can be closed is.
     */
    synchronized boolean trySettle(long ranksId) {
        remember(ranksId);
        return uses.stream().noneMatch(use -> use.link.peersId() == ranksId) && nextToClose() == null;
    }

    private synchronized DeviceSharing.@Nullable Mapping add(
            PeerLink link, IpcKey key, Accelerator reader, Opened opened) {
        Entry entry = new Entry(key, reader, opened);
        live.put(entry.slot, entry);
        count(entry, 1);
        DeviceSharing.Mapping mapping = find(link, key, reader);
        if (mapping == null) {
            retireIf(entry::equals);
        }
        return mapping;
    }

    private synchronized void onReleased(Use use) {
        if (uses.remove(use) && --use.entry.users == 0) {
            if (use.entry.isRetired) {
                IpcThread.run(this::tidy);
            }
            makeRoom(use.link.bounds(), 0, 0);
        }
    }

    private synchronized void makeRoom(IpcBounds bounds, int moreEntries, long moreBytes) {
        if (exceeds(bounds, moreEntries, moreBytes)) {
            retireIf(entry -> entry.counts && entry.users == 0 && exceeds(bounds, moreEntries, moreBytes));
        }
    }

    private boolean exceeds(IpcBounds bounds, int moreEntries, long moreBytes) {
        return entries + moreEntries > bounds.entries() || bytes + moreBytes > bounds.bytes();
    }

    private static boolean isIdleOfProcess(Entry entry, IpcKey key, Accelerator reader) {
        return entry.users == 0
                && entry.slot.name.process() == key.name().process()
                && entry.slot.reader.equals(reader);
    }

    private synchronized void retireIf(Predicate<Entry> test) {
        boolean any = live.values().removeIf(entry -> {
            if (test.test(entry)) {
                entry.isRetired = true;
                retired.add(entry);
                count(entry, -1);
            }
            return entry.isRetired;
        });
        if (any) {
            IpcThread.run(this::tidy);
        }
    }

    private void count(Entry entry, int sign) {
        if (entry.counts) {
            entries += sign;
            bytes += sign * entry.length;
        }
    }

    private void remember(Object nameOrId) {
        if (gone.add(nameOrId) && gone.size() > MAX_GONE) {
            gone.removeFirst();
        }
    }

    private void tidy() {
        synchronized (driverCalls) {
            closeRetired();
        }
        takeFulfilled().forEach(closed -> closed.complete(null));
    }

    /** Returns whether there was any to close. */
    private boolean closeRetired() {
        boolean any = false;
        for (Entry entry; (entry = nextToClose()) != null; any = true) {
            try {
                entry.opened.closer().run();
            } catch (AcceleratorException e) {
                // A device that has failed refuses every call, and its own operations report that.
                System.getLogger("io.jmpi.device")
                        .log(System.Logger.Level.DEBUG, "Cannot close a peer's memory: " + e.getMessage());
            }
            synchronized (this) {
                retired.remove(entry);
            }
        }
        return any;
    }

    private synchronized @Nullable Entry nextToClose() {
        return retired.stream().filter(entry -> entry.users == 0).findFirst().orElse(null);
    }

    private synchronized List<CompletableFuture<@Nullable Void>> takeFulfilled() {
        List<CompletableFuture<@Nullable Void>> fulfilled = new ArrayList<>();
        awaited.entrySet()
                .removeIf(wait -> retired.stream().noneMatch(entry -> entry.slot.name.equals(wait.getKey()))
                        && fulfilled.add(wait.getValue()));
        return fulfilled;
    }
}
