package io.jmpi.btl.ofi;

import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.HeldRanges;
import io.jmpi.sys.FieldWriter;
import io.jmpi.sys.NonBlocking;
import io.jmpi.sys.Threads;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A rank's endpoints, one on each of its NICs, with the memory that must outlive them. The first carries the frames.
 *
 * <p>Closing them is slow: EFA waits for its NIC, and a driver waits for its device before it frees pinned memory. So
 * {@link #tryClose} leaves that to a thread of its own.
 */
final class Rails {
    /** An idle rail has little to report, and polling 32 of them each time would delay every short message. */
    private static final long IDLE_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final Arena arena = Arena.ofShared();
    final OpContextTable contexts = new OpContextTable(arena);
    final HeldRanges held = new HeldRanges();
    final Rail[] all;

    /** Windows join on a thread that does not hold the rank's lock. */
    private final List<User> users = new CopyOnWriteArrayList<>();

    private final Map<ByteBuffer, Route> routes = new HashMap<>();
    private long lastIdlePoll = System.nanoTime();
    private boolean closing;
    private @Nullable Thread closer;
    private volatile boolean freed;

    /** A transport that posts operations to these endpoints. No method may allocate, since the heap may be full. */
    interface User {
        /** Whether an operation may need any of the rails to be polled. */
        boolean isBusy();

        /** The argument of {@link Endpoint#shutDown}. */
        boolean hasUnfinished();

        /** Whether no device is copying to or from a staging buffer any more. It never waits. */
        default boolean tryEndCopies() {
            return true;
        }
    }

    /** Takes over open endpoints of one provider. */
    Rails(List<Endpoint> endpoints) {
        all = endpoints.stream().map(Rail::new).toArray(Rail[]::new);
        for (Endpoint endpoint : endpoints) {
            endpoint.registrar().use(held);
            // EFA gives its NIC receive buffers only when it is polled. If this rank failed before that, and left its
            // endpoint open, a peer's close would try for ever to send its answer.
            endpoint.poll(contexts);
        }
    }

    void add(User user) {
        users.add(user);
    }

    Endpoint first() {
        return all[0].endpoint;
    }

    /** Whether every NIC here reads its peers' memory by itself. */
    boolean hasRdmaRead() {
        return Arrays.stream(all).allMatch(rail -> rail.endpoint.hasRdmaRead());
    }

    /** What a peer passes to {@link #routeTo}. */
    byte[] address() {
        FieldWriter out = new FieldWriter().putBoolean(hasRdmaRead());
        return out.putList(List.of(all), rail -> out.putBytes(rail.endpoint.name()))
                .toByteArray();
    }

    /** Messages and windows get the same route, since an endpoint knows each peer only once. */
    Route routeTo(byte[] address) {
        return routes.computeIfAbsent(ByteBuffer.wrap(address), _ -> Route.to(address, this));
    }

    int poll() {
        int work = all[0].endpoint.poll(contexts);
        if (all.length > 1 && (isBusy() || isIdlePollDue())) {
            for (int index = 1; index < all.length; index++) {
                work += all[index].endpoint.poll(contexts);
            }
        }
        return work;
    }

    /** Whether the endpoints have been shut down, so that no operation will end any more. */
    boolean isClosing() {
        return closing;
    }

    /** Starts to close, and returns whether that has ended. */
    boolean tryClose() {
        for (int i = 0; i < users.size(); i++) {
            if (!users.get(i).tryEndCopies()) {
                return false;
            }
        }
        shutDown();
        if (closer == null && !freed) {
            try {
                closer = Thread.ofPlatform().name("jmpi-ofi-close").daemon().start(this::free);
            } catch (OutOfMemoryError noThread) {
                free();
            }
        } else if (closer != null && !closer.isAlive()) {
            free(); // in case that thread failed
        }
        return freed;
    }

    /** Waits only if {@link #tryClose} has not returned true. */
    void close() {
        if (!freed) {
            assert NonBlocking.mayBlock("closing an endpoint");
            shutDown();
            if (closer != null) {
                Threads.joinUninterruptibly(closer);
            }
            free();
        }
    }

    private boolean isBusy() {
        for (int i = 0; i < users.size(); i++) {
            if (users.get(i).isBusy()) {
                return true;
            }
        }
        return false;
    }

    private boolean isIdlePollDue() {
        long now = System.nanoTime();
        boolean due = now - lastIdlePoll >= IDLE_POLL_NANOS;
        lastIdlePoll = due ? now : lastIdlePoll;
        return due;
    }

    private void shutDown() {
        closing = true;
        boolean unfinished = false;
        for (int i = 0; i < users.size(); i++) {
            unfinished |= users.get(i).hasUnfinished();
        }
        for (Rail rail : all) {
            rail.endpoint.shutDown(unfinished);
        }
    }

    /** Each step can be repeated, in case the heap is full. The one that cuts the peers off comes first. */
    private void free() {
        for (Rail rail : all) {
            rail.endpoint.close();
        }
        if (arena.scope().isAlive()) {
            arena.close();
        }
        for (Rail rail : all) {
            rail.staging.close();
        }
        freed = true;
    }
}
