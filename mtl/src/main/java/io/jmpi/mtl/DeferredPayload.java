package io.jmpi.mtl;

import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Payload for a confined buffer that arrived while some thread other than its owner was making progress. */
final class DeferredPayload {
    /** Closing a shared arena is slow, so small payloads are left to the collector. */
    private static final long LARGE = 16 << 10;

    private final boolean large;
    private final Arena arena;
    private final List<Part> parts = new ArrayList<>();

    private record Part(long at, MemorySegment bytes) {}

    @SuppressWarnings("MustBeClosedChecker") // by close
    DeferredPayload(long payloadLength) {
        large = payloadLength > LARGE;
        arena = large ? Arena.ofShared() : Arena.ofAuto();
    }

    void add(long from, long at, long count) {
        MemorySegment bytes = arena.allocate(count);
        NativeMemory.copy(from, bytes, 0, count);
        parts.add(new Part(at, bytes));
    }

    void writeTo(Receive receive) {
        for (Part part : parts) {
            receive.write(part.bytes.address(), part.at, part.bytes.byteSize());
        }
    }

    void close() {
        parts.clear();
        if (large) {
            arena.close();
        }
    }
}
