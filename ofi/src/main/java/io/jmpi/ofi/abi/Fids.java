package io.jmpi.ofi.abi;

import io.jmpi.sys.CallArgs;
import io.jmpi.sys.Native;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/** The libfabric objects behind one endpoint. They close in the reverse of the order in which they were opened. */
public final class Fids {
    private final Library library;
    private final SequencedSet<Long> open = new LinkedHashSet<>();

    public Fids(Library library) {
        this.library = library;
    }

    public long openFabric(long attributes) {
        try (CallArgs fid = new CallArgs()) {
            library.check("fi_fabric", (int) library.call("fi_fabric", attributes, fid.address(0)));
            open.add(fid.get(0));
            return fid.get(0);
        }
    }

    /** Opens a child of {@code parent} through a function of the usual form: parent, attributes, result, context. */
    public long open(String call, MemorySegment function, long parent, long attributes) {
        try (CallArgs fid = new CallArgs()) {
            library.check(call, Native.callInt(function, parent, attributes, fid.address(0), /* context */ 0));
            open.add(fid.get(0));
            return fid.get(0);
        }
    }

    public void bind(long fid, long other, long flags) {
        library.check("fi_bind", Native.callInt(Abi.OPS_BIND.function(Abi.FID_OPS.get(fid)), fid, other, flags));
    }

    public void enable(long fid) {
        library.check("fi_enable", Native.callInt(Abi.OPS_CONTROL.function(Abi.FID_OPS.get(fid)), fid, Abi.FI_ENABLE));
    }

    /**
     * Closes any object, ours or not. A failure leaks it and is only logged, since nobody can act on it: rxm, for one,
     * keeps its domain busy for good once an endpoint has closed in the middle of a large send.
     */
    public void close(long fid) {
        // Nothing is allocated between forgetting the object and closing it, in case the heap is full.
        MemorySegment close = Abi.OPS_CLOSE.function(Abi.FID_OPS.get(fid));
        open.remove(fid);
        int result = (int) Native.invoke(close, fid, 0, 0, 0, 0, 0, 0, 0);
        if (result < 0) {
            System.getLogger(Fids.class.getName()).log(Level.DEBUG, "fi_close failed: " + library.describe(result));
        }
    }

    public void closeIfOpen(long fid) {
        if (open.contains(fid)) {
            close(fid);
        }
    }

    public void closeAll() {
        while (!open.isEmpty()) {
            close(open.getLast());
        }
    }
}
