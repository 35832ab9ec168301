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

/** Hands out a rank's contexts, none twice, and passes each signal to its context's listener. Thread-safe. */
public final class ContextIdAllocator implements ActiveMessageHandler {
    /** Two each for the world and for a rank by itself. */
    private static final long PREDEFINED_CONTEXTS = 4;

    private final Map<Long, ActiveMessageHandler> listeners = new ConcurrentHashMap<>();
    private final AtomicLong next = new AtomicLong();
    private @Nullable Engine engine;
    private @Nullable ActiveMessageHandler afterClose;

    /** What peers signal who have finished making a communicator before this rank has. */
    private static final class EarlySignals implements ActiveMessageHandler {
        final List<Consumer<ActiveMessageHandler>> kept = new ArrayList<>();

        @Override
        public void onActiveMessage(int peer, long context, byte[] bytes) {
            kept.add(listener -> listener.onActiveMessage(peer, context, bytes));
        }
    }

    public void serve(Engine served, ActiveMessageHandler ofClosedScopes) {
        engine = served;
        afterClose = ofClosedScopes;
    }

    /** Returns this rank's context for a {@link CommContext}, which must then be opened or given up. */
    public long reserve() {
        long context = next.getAndAdd(2);
        listeners.put(context + 1, new EarlySignals());
        return context;
    }

    /** Whether a context has been reserved, and has been neither given up nor closed since. */
    boolean isInUse(long context) {
        return listeners.containsKey(context + 1);
    }

    public void giveUp(long reserved) {
        listeners.remove(reserved + 1);
        Engine served = Objects.requireNonNull(engine);
        served.closeContext(reserved);
        served.closeContext(reserved + 1);
    }

    public void open(CommContext scope, ActiveMessageHandler listener) {
        Engine locked = Objects.requireNonNull(engine);
        int rank = scope.members().rank();
        locked.lock();
        try {
            locked.setSenders(scope.messageContext(rank), scope.members()::contains);
            if (listeners.put(scope.collectiveContext(rank), listener) instanceof EarlySignals early) {
                early.kept.forEach(signal -> signal.accept(listener));
            }
        } finally {
            locked.unlock();
        }
    }

    public void close(CommContext scope) {
        long context = scope.messageContext(scope.members().rank());
        Objects.requireNonNull(engine).setSenders(context, null);
        giveUp(context);
    }

    /** For a fixed context, which is negative. */
    public void listen(long context, ActiveMessageHandler listener) {
        listeners.put(context, listener);
    }

    @Override
    public void onActiveMessage(int peer, long context, byte[] bytes) {
        ActiveMessageHandler listener = listeners.get(context);
        // A peer knows of a context only once it has been reserved, except for the predefined ones.
        if (listener == null && context >= PREDEFINED_CONTEXTS) {
            listener = afterClose;
        }
        if (listener != null) {
            listener.onActiveMessage(peer, context, bytes);
        }
    }
}
