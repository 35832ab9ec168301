package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.sys.NativeMemory;

/**
 * The table in shared memory by which a rank can take its memory back from its peers at any time.
 *
 * <p>The owner publishes each exposure as a serial number in a slot. Each peer has a guard, which works like a hazard
 * pointer: the peer writes there the serial number that it is about to use, and then checks that the slot still holds
 * it. The owner clears the slot, and then checks the guards. So either the peer sees the withdrawal or the owner sees
 * the access, and an access writes to no cache line that another peer uses. Barring a peer works in the same way.
 *
 * <pre>
 * 0        a guard of two cache lines for each peer:
 *            0    the nonce of its segment
 *            8    its process id and the descriptor of its segment
 *            16   the serial number that it is using, or 0
 *            24   1 if the owner has barred it
 * 524288   for each slot, the serial number of the exposure there, or 0
 * </pre>
 *
 * <p>Nothing here waits. Withdrawing and barring work when the Java heap is full.
 */
public final class ExposureTable {
    public static final int SLOTS = 1 << 16;
    public static final int GUARDS = 4096;
    public static final long NO_GUARD = 0;

    private static final int GUARD_BYTES = 128;
    private static final int SLOTS_OFFSET = GUARDS * GUARD_BYTES;
    public static final int LENGTH = SLOTS_OFFSET + SLOTS * Long.BYTES;

    private static final int PROCESS = 8;
    private static final int IN_USE = 16;
    private static final int BARRED = 24;

    private final long address;

    /** Finds a peer's segment, which shows whether that peer is alive. It allocates nothing for a known peer. */
    public interface PeerLookup {
        PeerFile segmentOf(int pid, int fd, long nonce);
    }

    public ExposureTable(long address) {
        this.address = address;
    }

    /**
     * Finds or takes the guard of the rank that has this segment, or returns {@link #NO_GUARD} if all are taken. The
     * owner may do so in that rank's place.
     */
    public long guardOf(MemoryFile segment) {
        for (long guard = address; guard < address + SLOTS_OFFSET; guard += GUARD_BYTES) {
            if (NativeMemory.getLongVolatile(guard) == 0) {
                NativeMemory.compareAndSetLong(guard, 0, segment.nonce());
            }
            if (NativeMemory.getLongVolatile(guard) == segment.nonce()) {
                NativeMemory.putLongRelease(
                        guard + PROCESS, (long) segment.pid() << 32 | (segment.fd() & 0xFFFF_FFFFL));
                return guard;
            }
        }
        return NO_GUARD;
    }

    /**
     * Begins an access, which {@link #leave} ends. Returns false if the exposure is withdrawn or the peer is barred.
     */
    public boolean enter(long guard, int slot, long serial) {
        if (!NativeMemory.compareAndSetLong(guard + IN_USE, 0, serial)) {
            return false;
        }
        if (NativeMemory.getLongVolatile(slot(slot)) != serial || isBarred(guard)) {
            leave(guard);
            return false;
        }
        return true;
    }

    public static void leave(long guard) {
        NativeMemory.putLongRelease(guard + IN_USE, 0);
    }

    public static boolean isBarred(long guard) {
        return NativeMemory.getLongVolatile(guard + BARRED) != 0;
    }

    /** Refuses all of a peer's later accesses, and returns whether it is in the middle of none, or has ended. */
    public boolean tryBar(PeerFile peer, StalledPeerKiller killer) {
        long guard = guardOf(peer.name);
        if (guard == NO_GUARD) {
            return true;
        }
        NativeMemory.compareAndSetLong(guard + BARRED, 0, 1);
        return NativeMemory.getLongVolatile(guard + IN_USE) == 0 || killer.hasEnded(peer);
    }

    /** Admits accesses with a positive serial number that has not been used before, in a slot that is free. */
    public Exposure publish(int slot, long serial, PeerLookup peers, StalledPeerKiller killer) {
        Exposure exposure = new Exposure(slot(slot), serial, peers, killer);
        NativeMemory.putLongRelease(slot(slot), serial);
        // The JVM allocates when it first links an atomic operation. So link the other two while the heap has room.
        NativeMemory.compareAndSetLong(slot(slot), serial, NativeMemory.getLongVolatile(slot(slot)));
        return exposure;
    }

    private long slot(int slot) {
        return address + SLOTS_OFFSET + (long) slot * Long.BYTES;
    }

    /** Memory that the owner has published. */
    public final class Exposure {
        private final long slot;
        private final long serial;
        private final PeerLookup peers;
        private final StalledPeerKiller killer;

        /** The guards before this one have been seen unused since the withdrawal, so their peers stay out. */
        private long guard = address;

        private Exposure(long slot, long serial, PeerLookup peers, StalledPeerKiller killer) {
            this.slot = slot;
            this.serial = serial;
            this.peers = peers;
            this.killer = killer;
        }

        /** Refuses all later accesses, and returns whether no live peer is in the middle of one. */
        public boolean tryWithdraw() {
            NativeMemory.compareAndSetLong(slot, serial, 0);
            for (; guard < address + SLOTS_OFFSET && NativeMemory.getLongVolatile(guard) != 0; guard += GUARD_BYTES) {
                if (NativeMemory.getLongVolatile(guard + IN_USE) == serial && !killer.hasEnded(guardHolder())) {
                    return false;
                }
            }
            return true;
        }

        private PeerFile guardHolder() {
            long process = NativeMemory.getLongVolatile(guard + PROCESS);
            return peers.segmentOf((int) (process >>> 32), (int) process, NativeMemory.getLongVolatile(guard));
        }
    }
}
