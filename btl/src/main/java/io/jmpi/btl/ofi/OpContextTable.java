package io.jmpi.btl.ofi;

import io.jmpi.ofi.CompletionHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives each {@link OpContext} a native context, and finds the operation again when its completion names that context.
 */
final class OpContextTable implements CompletionHandler {
    /** The provider may write to the context itself, so the operation's index lies behind it. */
    private static final int INDEX_OFFSET = Endpoint.CONTEXT_BYTES;

    private final Arena arena;
    private final List<OpContext> byIndex = new ArrayList<>();

    OpContextTable(Arena arena) {
        this.arena = arena;
    }

    long add(OpContext operation) {
        long context = arena.allocate(INDEX_OFFSET + Integer.BYTES, Long.BYTES).address();
        NativeMemory.putInt(context + INDEX_OFFSET, byIndex.size());
        byIndex.add(operation);
        return context;
    }

    @Override
    public void completed(long context, long length) {
        operationOf(context).completed(length);
    }

    @Override
    public void failed(long context, int error) {
        // An injected frame has no context. It fails only with its peer, which the failure detector reports.
        if (context != 0) {
            operationOf(context).failed(error);
        }
    }

    private OpContext operationOf(long context) {
        return byIndex.get(NativeMemory.getInt(context + INDEX_OFFSET));
    }
}
