package io.jmpi.btl.sm;

import io.jmpi.btl.Raw;
import io.jmpi.btl.TransportException;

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
final class Ledger {
    static final int NONCE_OFFSET = 0;
    static final int SLOTS = 1 << 16;

    private static final int SEATS = 2048;
    private static final int SEAT_BYTES = 2 * Ring.LINE;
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
    interface Evictions {
        Eviction of(int pid, int fd, long nonce);
    }

    private Ledger(long address) {
        this.address = address;
    }

    static Ledger create(MemoryFile file) {
        Linux.resize(file.fd(), LENGTH);
        Ledger ledger = new Ledger(Linux.map(file.fd(), 0, LENGTH));
        // Withdrawing uses the same operations, so this has them linked while the heap has room for that.
        Raw.putLongVolatile(ledger.address + NONCE_OFFSET, file.nonce());
        Raw.getLongVolatile(ledger.address + NONCE_OFFSET);
        Raw.getInt(ledger.address + NONCE_OFFSET);
        return ledger;
    }

    static Ledger visit(PeerFile file) {
        return new Ledger(file.map(0, LENGTH));
    }

    long address() {
        return address;
    }

    void unmap() {
        Linux.unmap(address, LENGTH);
    }

    /** Finds or takes the seat of the rank whose own ledger is {@code visitor}. The owner may do so in its place. */
    long seatOf(MemoryFile visitor) {
        for (int index = 0; index < SEATS; index++) {
            long seat = seat(index);
            boolean taken = Raw.getLongAcquire(seat) == 0 && Raw.compareAndSetLong(seat, 0, visitor.nonce());
            if (taken || Raw.getLongAcquire(seat) == visitor.nonce()) {
                Raw.putInt(seat + SEAT_PID, visitor.pid());
                Raw.putInt(seat + SEAT_FD, visitor.fd());
                return seat;
            }
        }
        throw new TransportException(
                "over " + SEATS + " ranks of one host access the same rank's windows; use --transport ofi");
    }

    void publish(Grant grant) {
        Raw.putLongRelease(slot(grant), grant.serial());
    }

    boolean stands(Grant grant) {
        return Raw.getLongVolatile(slot(grant)) == grant.serial();
    }

    /** Returns once no visitor is using the grant, or will. Needs no room in the heap. */
    void withdraw(Grant grant, Evictions evictions) {
        Raw.putLongVolatile(slot(grant), 0);
        for (int index = 0; index < SEATS && Raw.getLongVolatile(seat(index)) != 0; index++) {
            long seat = seat(index);
            if (Raw.getLongVolatile(seat + SEAT_STATE) == grant.serial()) {
                Eviction visitor = evictions.of(
                        Raw.getInt(seat + SEAT_PID), Raw.getInt(seat + SEAT_FD), Raw.getLongVolatile(seat));
                visitor.begin();
                boolean isThere = true;
                while (isThere && Raw.getLongVolatile(seat + SEAT_STATE) == grant.serial()) {
                    isThere = visitor.pause();
                }
            }
        }
    }

    /** Announces an access, or returns false if the owner has barred this seat. */
    static boolean enter(long seat, Grant grant) {
        return Raw.compareAndSetLong(seat + SEAT_STATE, IDLE, grant.serial());
    }

    static void leave(long seat) {
        Raw.putLongRelease(seat + SEAT_STATE, IDLE);
    }

    /** Waits for an access in progress to end, or for the process that makes it to end, and refuses all later ones. */
    static void bar(long seat, Eviction visitor) {
        long state = seat + SEAT_STATE;
        visitor.begin();
        boolean isThere = true;
        while (isThere && !Raw.compareAndSetLong(state, IDLE, BARRED) && Raw.getLongAcquire(state) != BARRED) {
            isThere = visitor.pause();
        }
    }

    private long seat(int index) {
        return address + SEATS_OFFSET + (long) index * SEAT_BYTES;
    }

    private long slot(Grant grant) {
        return address + SLOTS_OFFSET + (long) grant.slot() * Long.BYTES;
    }
}
