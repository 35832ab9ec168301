package io.jmpi.runtime.comm;

import io.jmpi.mtl.ActiveMessageHandler;
import io.jmpi.mtl.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hands out a rank's context ids, none twice, and passes each active message to its context's handler. Thread-safe. */
public final class ContextIdAllocator implements ActiveMessageHandler {
    /** Two each for the world and for a rank by itself. */
    private static final long PREDEFINED_CONTEXTS = 4;

    private final Map<Long, ActiveMessageHandler> handlers = new ConcurrentHashMap<>();
    private final AtomicLong next = new AtomicLong();
    private @Nullable Engine engine;
    private @Nullable ActiveMessageHandler afterClose;

    /** Keeps the active messages of peers that have finished making a communicator before this rank has. */
    private static final class EarlyMessages implements ActiveMessageHandler {
        final List<Consumer<ActiveMessageHandler>> kept = new ArrayList<>();

        @Override
        public void onActiveMessage(int peer, long context, byte[] bytes) {
            kept.add(handler -> handler.onActiveMessage(peer, context, bytes));
        }
    }

    /** Must be called before any communicator is opened. */
    public void serve(Engine served, ActiveMessageHandler ofClosedContexts) {
        engine = served;
        afterClose = ofClosedContexts;
    }

    /** Returns this rank's context for a {@link CommContext}, which must then be opened or given up. */
    public long reserve() {
        long context = next.getAndAdd(2);
        handlers.put(context + 1, new EarlyMessages());
        return context;
    }

    /** Whether a context has been reserved, and has been neither given up nor closed since. */
    boolean isInUse(long context) {
        return handlers.containsKey(context + 1);
    }

    public void giveUp(long reserved) {
        handlers.remove(reserved + 1);
        Engine served = Objects.requireNonNull(engine);
        served.closeContext(reserved);
        served.closeContext(reserved + 1);
    }

    public void open(CommContext comm, ActiveMessageHandler handler) {
        Engine locked = Objects.requireNonNull(engine);
        int rank = comm.members().rank();
        locked.lock();
        try {
            locked.setSenders(comm.messageContext(rank), comm.members()::contains);
            if (handlers.put(comm.collectiveContext(rank), handler) instanceof EarlyMessages early) {
                early.kept.forEach(message -> message.accept(handler));
            }
        } finally {
            locked.unlock();
        }
    }

    public void close(CommContext comm) {
        long context = comm.ownContext();
        Objects.requireNonNull(engine).setSenders(context, null);
        giveUp(context);
    }

    /** Sets the handler of a fixed context, whose id is negative. */
    public void listen(long context, ActiveMessageHandler handler) {
        handlers.put(context, handler);
    }

    @Override
    public void onActiveMessage(int peer, long context, byte[] bytes) {
        ActiveMessageHandler handler = handlers.get(context);
        // A peer knows of a context only once it has been reserved, except for the predefined ones.
        if (handler == null && context >= PREDEFINED_CONTEXTS) {
            handler = afterClose;
        }
        if (handler != null) {
            handler.onActiveMessage(peer, context, bytes);
        }
    }
}
