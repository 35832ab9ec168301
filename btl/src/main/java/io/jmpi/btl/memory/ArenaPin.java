package io.jmpi.btl.memory;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps a shared arena from being closed. FFM does that only for the arguments of a running downcall, so a thread of
 * its own makes a downcall that calls straight back into Java, and waits there. There is one such thread for each
 * arena.
 */
final class ArenaPin {
    private static final FunctionDescriptor TAKES_SEGMENT = FunctionDescriptor.ofVoid(ADDRESS);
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
            ArenaPin hold = BY_SCOPE.computeIfAbsent(segment.scope(), _ -> new ArenaPin(segment).take());
            hold.holders++;
            return hold;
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
                .name("jmpi-arena-hold")
                .daemon()
                .stackSize(STACK_BYTES)
                .inheritInheritableThreadLocals(false)
                .start(this::hold);
        if (!taken.join()) {
            throw new IllegalStateException("the buffer's arena is closed");
        }
        return this;
    }

    @SuppressWarnings("restricted")
    private void hold() {
        Linker linker = Linker.nativeLinker();
        try (Arena stubs = Arena.ofConfined()) {
            MethodHandle waiter = MethodHandles.lookup()
                    .bind(this, "waitInDowncall", MethodType.methodType(void.class, MemorySegment.class));
            linker.downcallHandle(linker.upcallStub(waiter, TAKES_SEGMENT, stubs), TAKES_SEGMENT)
                    .invokeExact(segment);
        } catch (IllegalStateException closed) {
            taken.complete(false);
        } catch (Throwable e) {
            taken.completeExceptionally(e);
        } finally {
            returned.complete(true);
        }
    }

    @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // the upcall's target
    private void waitInDowncall(MemorySegment held) {
        taken.complete(true);
        released.join();
    }
}
