package io.jmpi.btl.ofi;

import io.jmpi.ofi.CompletionHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives each {@link OpContext} a native context, and finds the posting again when its completion names that context.
 */
public final class OpContextTable implements CompletionHandler {
    /** The provider may scribble on the context itself, so the posting's index lies behind it. */
    private static final int INDEX_OFFSET = Endpoint.CONTEXT_BYTES;

    private final Arena arena;
    private final List<OpContext> byIndex = new ArrayList<>();

    public OpContextTable(Arena arena) {
        this.arena = arena;
    }

    long enrol(OpContext posting) {
        long context = arena.allocate(INDEX_OFFSET + Integer.BYTES, Long.BYTES).address();
        NativeMemory.putInt(context + INDEX_OFFSET, byIndex.size());
        byIndex.add(posting);
        return context;
    }

    @Override
    public void completed(long context, long length) {
        postingOf(context).completed(length);
    }

    @Override
    public void failed(long context, int error) {
        // An injected frame has no context. It fails only with its peer, which the failure detector reports.
        if (context != 0) {
            postingOf(context).failed(error);
        }
    }

    private OpContext postingOf(long context) {
        return byIndex.get(NativeMemory.getInt(context + INDEX_OFFSET));
    }
}
