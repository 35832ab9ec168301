package io.jmpi.btl.sm.copy;

import io.jmpi.btl.memory.MemoryFile;
import io.jmpi.btl.sm.RingLayout;
import io.jmpi.sys.Linux;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.SystemException;

/**
 * A mapping of the sparse file in which a rank records what it exposes, and each visitor what it is accessing. A
 * visitor announces a grant and then checks that it stands; the owner withdraws a grant and then waits for whoever has
 * announced it. So memory can be taken back at any time, and an access writes to no cache line that another shares.
 *
 * <pre>
 * 0        the owner's nonce, which peers read to try out cross-process copies
 * 4096     a seat of two cache lines for each visitor:
 *            0    its nonce
 *            8    its process id, and at 12 the descriptor of its own ledger
 *            16   the serial number of the grant that it is using, or IDLE, or BARRED
 * 266240   for each slot, the serial number of the grant that stands there, or 0
 * </pre>
 */
public final class ExposureTable {
    public static final int NONCE_OFFSET = 0;
    public static final int SLOTS = 1 << 16;

    private static final int SEATS = 2048;
    private static final int SEAT_BYTES = 2 * RingLayout.LINE;
    private static final int SEATS_OFFSET = 4096;
    private static final int SLOTS_OFFSET = SEATS_OFFSET + SEATS * SEAT_BYTES;
    private static final long LENGTH = SLOTS_OFFSET + (long) SLOTS * Long.BYTES;

    private static final int SEAT_PID = 8;
    private static final int SEAT_FD = 12;
    private static final int SEAT_STATE = 16;

    private static final long IDLE = 0;
    private static final long BARRED = -1;

    private final long address;

    /** How the owner gets each seat's visitor out. It makes these in advance for the ranks that it knows. */
    public interface Evictions {
        StalledPeerKiller of(int pid, int fd, long nonce);
    }

    private ExposureTable(long address) {
        this.address = address;
    }

    public static ExposureTable create(MemoryFile file) {
        Linux.resize(file.fd(), LENGTH);
        ExposureTable ledger = new ExposureTable(Linux.map(file.fd(), 0, LENGTH));
        // Withdrawing uses the same operations, so this has them linked while the heap has room for that.
        NativeMemory.putLongVolatile(ledger.address + NONCE_OFFSET, file.nonce());
        NativeMemory.getLongVolatile(ledger.address + NONCE_OFFSET);
        NativeMemory.getInt(ledger.address + NONCE_OFFSET);
        return ledger;
    }

    public static ExposureTable visit(PeerFile file) {
        return new ExposureTable(file.map(0, LENGTH));
    }

    public long address() {
        return address;
    }

    public void unmap() {
        Linux.unmap(address, LENGTH);
    }

    /** Finds or takes the seat of the rank whose own ledger is {@code visitor}. The owner may do so in its place. */
    public long seatOf(MemoryFile visitor) {
        for (int index = 0; index < SEATS; index++) {
            long seat = seat(index);
            boolean taken =
                    NativeMemory.getLongAcquire(seat) == 0 && NativeMemory.compareAndSetLong(seat, 0, visitor.nonce());
            if (taken || NativeMemory.getLongAcquire(seat) == visitor.nonce()) {
                NativeMemory.putInt(seat + SEAT_PID, visitor.pid());
                NativeMemory.putInt(seat + SEAT_FD, visitor.fd());
                return seat;
            }
        }
        throw new SystemException(
                "over " + SEATS + " ranks of one host access the same rank's windows; use --transport ofi");
    }

    public void publish(SmRemoteKey grant) {
        NativeMemory.putLongRelease(slot(grant), grant.serial());
    }

    public boolean stands(SmRemoteKey grant) {
        return NativeMemory.getLongVolatile(slot(grant)) == grant.serial();
    }

    /** Returns once no visitor is using the grant, or will. Needs no room in the heap. */
    public void withdraw(SmRemoteKey grant, Evictions evictions) {
        NativeMemory.putLongVolatile(slot(grant), 0);
        for (int index = 0; index < SEATS && NativeMemory.getLongVolatile(seat(index)) != 0; index++) {
            long seat = seat(index);
            if (NativeMemory.getLongVolatile(seat + SEAT_STATE) == grant.serial()) {
                StalledPeerKiller visitor = evictions.of(
                        NativeMemory.getInt(seat + SEAT_PID),
                        NativeMemory.getInt(seat + SEAT_FD),
                        NativeMemory.getLongVolatile(seat));
                visitor.begin();
                boolean isThere = true;
                while (isThere && NativeMemory.getLongVolatile(seat + SEAT_STATE) == grant.serial()) {
                    isThere = visitor.pause();
                }
            }
        }
    }

    /** Announces an access, or returns false if the owner has barred this seat. */
    public static boolean enter(long seat, SmRemoteKey grant) {
        return NativeMemory.compareAndSetLong(seat + SEAT_STATE, IDLE, grant.serial());
    }

    public static void leave(long seat) {
        NativeMemory.putLongRelease(seat + SEAT_STATE, IDLE);
    }

    /** Waits for an access in progress to end, or for the process that makes it to end, and refuses all later ones. */
    public static void bar(long seat, StalledPeerKiller visitor) {
        long state = seat + SEAT_STATE;
        visitor.begin();
        boolean isThere = true;
        while (isThere
                && !NativeMemory.compareAndSetLong(state, IDLE, BARRED)
                && NativeMemory.getLongAcquire(state) != BARRED) {
            isThere = visitor.pause();
        }
    }

    private long seat(int index) {
        return address + SEATS_OFFSET + (long) index * SEAT_BYTES;
    }

    private long slot(SmRemoteKey grant) {
        return address + SLOTS_OFFSET + (long) grant.slot() * Long.BYTES;
    }
}
