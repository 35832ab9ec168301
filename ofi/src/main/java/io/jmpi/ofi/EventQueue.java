package io.jmpi.ofi;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.abi.Library;
import io.jmpi.sys.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Where EFA reports the errors that belong to none of our operations, such as that of its answer to a peer that has
 * just died. Without such a queue it aborts the process.
 */
final class EventQueue {
    /** A power of two. */
    private static final int POLLS_PER_CHECK = 1024;

    private final Library library;
    final long fid;
    private final MemorySegment readError;
    private final MemorySegment entry = Arena.ofAuto().allocate(Abi.STRUCT_ROOM, Long.BYTES);
    private int polls;
    private boolean logged;

    EventQueue(Library library, Fids fids, long fabric) {
        this.library = library;
        MemorySegment open = Abi.OPS_FABRIC_EQ_OPEN.function(Abi.FABRIC_OPS.get(fabric));
        fid = fids.open("fi_eq_open", open, fabric, /* default attributes */ entry.address());
        readError = Abi.OPS_EQ_READERR.function(Abi.EQ_OPS.get(fid));
    }

    /** Empties the queue now and then. Nothing can be done about its errors, so the first is logged. */
    void poll() {
        if ((++polls & (POLLS_PER_CHECK - 1)) != 0) {
            return;
        }
        while (Native.invoke(readError, fid, entry.fill((byte) 0).address(), /* flags */ 0, 0, 0, 0, 0, 0) > 0) {
            if (!logged) {
                logged = true;
                System.getLogger("io.jmpi.ofi")
                        .log(
                                System.Logger.Level.WARNING,
                                "EFA could not serve a peer, which may have died: "
                                        + library.describe(Abi.EQ_ERROR_ERR.get(entry.address())) + " (provider error "
                                        + Abi.EQ_ERROR_PROV_ERRNO.get(entry.address()) + ")");
            }
        }
    }
}
