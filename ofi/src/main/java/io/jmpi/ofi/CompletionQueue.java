package io.jmpi.ofi;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Fids;
import io.jmpi.ofi.mr.DeviceContext;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The one queue on which an endpoint's sends and receives end. */
final class CompletionQueue {
    /**
     * Each read lets EFA take 50 packets from its NIC. If fewer were handled and had their receives posted again, the
     * rest of a burst would pile up in the provider's pool of unexpected packets, which has no bound.
     */
    private static final int BATCH = 64;

    private static final int DETAIL_BYTES = 1024;

    final long fid;
    private final DeviceContext context;
    private final MemorySegment read;
    private final MemorySegment readError;

    /** The collector frees these, so that a handler may close the endpoint in the middle of a batch. */
    private final MemorySegment entries;

    private final MemorySegment errorEntry;

    /** The entries from {@code next} up to {@code count} are yet to be handled: a handler may have thrown. */
    private int next;

    private int count;

    /** The error in {@link #errorEntry} while a handler runs for it, and otherwise 0. */
    private int currentError;

    CompletionQueue(Fids fids, DeviceContext context, long domain, long capacity) {
        this.context = context;
        try (Arena arena = Arena.ofConfined()) {
            long attributes = Abi.struct(arena);
            Abi.CQ_ATTR_SIZE.set(attributes, capacity);
            Abi.CQ_ATTR_FORMAT.set(attributes, Abi.FI_CQ_FORMAT_MSG);
            fid = fids.open(
                    "fi_cq_open", Abi.OPS_DOMAIN_CQ_OPEN.function(Abi.DOMAIN_OPS.get(domain)), domain, attributes);
        }
        read = Abi.OPS_CQ_READ.function(Abi.CQ_OPS.get(fid));
        readError = Abi.OPS_CQ_READERR.function(Abi.CQ_OPS.get(fid));
        Arena collected = Arena.ofAuto();
        entries = collected.allocate((long) BATCH * Abi.SIZEOF_FI_CQ_MSG_ENTRY, Long.BYTES);
        errorEntry = collected.allocate(Abi.STRUCT_ROOM, Long.BYTES);
    }

    int poll(CompletionHandler handler) {
        if (next == count) {
            long result = context.invoke(read, fid, entries.address(), BATCH, 0, 0, 0, 0, 0);
            if (result <= 0) {
                return result == -Abi.FI_EAGAIN || result == 0 ? 0 : reportFailure(result, handler);
            }
            next = 0;
            count = (int) result;
        }
        int handled = 0;
        for (; next < count; handled++) {
            long entry = entries.address() + (long) next++ * Abi.SIZEOF_FI_CQ_MSG_ENTRY;
            handler.completed(Abi.CQ_ENTRY_CONTEXT.get(entry), Abi.CQ_ENTRY_LEN.get(entry));
        }
        return handled;
    }

    private int reportFailure(long readResult, CompletionHandler handler) {
        long entry = errorEntry.address();
        long result = readResult;
        if (result == -Abi.FI_EAVAIL) {
            // If the last error's size were left in place, the provider would copy into the buffer that it owns.
            Abi.CQ_ERROR_ERR_DATA_SIZE.set(entry, 0);
            Abi.CQ_ERROR_ERR_DATA.set(entry, 0);
            result = Native.invoke(readError, fid, entry, /* flags */ 0, 0, 0, 0, 0, 0);
        }
        if (result == -Abi.FI_EAGAIN || result == 0) {
            return 0;
        }
        if (result < 0) {
            handler.failed(0, (int) -result);
        } else {
            // The shm provider of 1.17 reports negative numbers.
            currentError = (int) Math.abs(Abi.CQ_ERROR_ERR.get(entry));
            try {
                handler.failed(Abi.CQ_ERROR_CONTEXT.get(entry), currentError);
            } finally {
                currentError = 0;
            }
        }
        return 1;
    }

    /** The provider's own account of {@code error}, if that is the current failure and there is more to say. */
    @Nullable
    String detailOf(long error) {
        long entry = errorEntry.address();
        long providerError = Abi.CQ_ERROR_PROV_ERRNO.get(entry);
        if (currentError == 0 || Math.abs(error) != currentError || providerError == 0) {
            return null;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment describe = Abi.OPS_CQ_STRERROR.function(Abi.CQ_OPS.get(fid));
            long data = Abi.CQ_ERROR_ERR_DATA.get(entry);
            long room = arena.allocate(DETAIL_BYTES + 1).address();
            String text =
                    NativeMemory.getString(Native.callLong(describe, fid, providerError, data, room, DETAIL_BYTES));
            return "provider error " + providerError + ": " + text.strip();
        }
    }

    /** Drops what is left of the current batch. */
    void discard() {
        next = count;
        currentError = 0;
    }
}
