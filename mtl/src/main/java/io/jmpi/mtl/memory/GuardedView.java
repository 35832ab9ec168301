package io.jmpi.mtl.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The user's segment over allocated memory, which throws, rather than crashes, once that memory is freed. */
final class GuardedView {
    final MemorySegment segment;

    private final Arena arena = Arena.ofShared();

    @SuppressWarnings("restricted")
    GuardedView(long address, long bytes) {
        this.segment = MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }

    /** Returns whether the memory may now be freed. */
    boolean tryRevoke() {
        try {
            arena.close();
            return true;
        } catch (IllegalStateException inUse) {
            System.getLogger("io.jmpi.memory")
                    .log(
                            System.Logger.Level.WARNING,
                            "A buffer of " + segment.byteSize() + " bytes was closed while a native call or an I/O"
                                    + " operation used its segment, so its memory cannot be freed."
                                    + " Close buffers after such calls return.");
            return false;
        }
    }
}
