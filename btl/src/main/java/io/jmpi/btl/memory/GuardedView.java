package io.jmpi.btl.memory;

import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The user's segment over allocated memory, which throws, rather than crashes, once that memory is freed. */
final class GuardedView {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    final MemorySegment segment;

    private final Arena arena = Arena.ofShared();

    GuardedView(long address, long bytes) {
        this.segment = NativeMemory.view(address, bytes, arena, null);
    }

    /**
     * Makes the segment unusable, and then runs {@code free}. While a native call or an I/O operation is using the
     * segment, that cannot be done, so a virtual thread then waits for its end.
     */
    void revokeAnd(Runnable free) {
        if (tryRevoke()) {
            free.run();
        } else {
            revokeInBackgroundAnd(free);
        }
    }

    /** As {@link #revokeAnd}, but always on a virtual thread. */
    void revokeInBackgroundAnd(Runnable free) {
        Thread.ofVirtual()
                .name("jmpi-free")
                .inheritInheritableThreadLocals(false)
                .start(() -> {
                    while (!tryRevoke()) {
                        LockSupport.parkNanos(RETRY_NANOS);
                    }
                    free.run();
                });
    }

    private boolean tryRevoke() {
        try {
            arena.close();
            return true;
        } catch (IllegalStateException inUse) {
            return false;
        }
    }
}
