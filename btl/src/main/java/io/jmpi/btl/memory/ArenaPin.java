package io.jmpi.btl.memory;

import io.jmpi.sys.Native;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps a shared arena from being closed. FFM does that only while a call is running, so each pinned arena has a thread
 * that waits inside {@link Native#runWhilePinned}.
 */
final class ArenaPin {
    private static final long STACK_BYTES = 256 << 10;
    private static final Map<MemorySegment.Scope, ArenaPin> BY_SCOPE = new HashMap<>();

    private final MemorySegment segment;
    private final CompletableFuture<Boolean> taken = new CompletableFuture<>();
    private final CompletableFuture<Boolean> released = new CompletableFuture<>();
    private final CompletableFuture<Boolean> returned = new CompletableFuture<>();
    private int holders;

    private ArenaPin(MemorySegment segment) {
        this.segment = segment;
    }

    /** Throws {@link IllegalStateException} if the arena is closed already. */
    static ArenaPin on(MemorySegment segment) {
        synchronized (BY_SCOPE) {
            ArenaPin pin = BY_SCOPE.computeIfAbsent(segment.scope(), _ -> new ArenaPin(segment).take());
            pin.holders++;
            return pin;
        }
    }

    /** The arena can be closed as soon as its last holder has returned from here. */
    void release() {
        synchronized (BY_SCOPE) {
            if (--holders == 0) {
                BY_SCOPE.remove(segment.scope());
                released.complete(true);
                returned.join();
            }
        }
    }

    private ArenaPin take() {
        Thread.ofPlatform()
                .name("jmpi-arena-pin")
                .daemon()
                .stackSize(STACK_BYTES)
                .inheritInheritableThreadLocals(false)
                .start(this::hold);
        if (!taken.join()) {
            throw new IllegalStateException("the buffer's arena is closed");
        }
        return this;
    }

    private void hold() {
        try {
            Native.runWhilePinned(segment, () -> {
                taken.complete(true);
                released.join();
            });
        } catch (IllegalStateException closed) {
            taken.complete(false);
        } catch (Throwable e) {
            taken.completeExceptionally(e);
        } finally {
            returned.complete(true);
        }
    }
}
