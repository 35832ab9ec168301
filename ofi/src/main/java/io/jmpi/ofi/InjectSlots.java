package io.jmpi.ofi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Registered copies of small writes, each held until its write is delivered. As a handler it stands in front of the
 * caller's, frees each slot whose write has ended, and reports the caller's context in its place.
 *
 * <pre>
 * | the provider's context | the caller's context, padded to a cache line | data |
 * </pre>
 */
final class InjectSlots implements CompletionHandler {
    static final int DATA_BYTES = 256;
    static final long NONE = 0;

    private static final int COUNT = 256;
    private static final int CALLERS_CONTEXT = Endpoint.CONTEXT_BYTES;
    private static final int DATA = CALLERS_CONTEXT + 64;
    private static final int SLOT_BYTES = DATA + DATA_BYTES;
    private static final int PAGE = 4096;

    private final Registrar registrar;

    /** The collector frees this, once the endpoint that may still be reading it is gone. */
    private final MemorySegment memory = Arena.ofAuto().allocate((long) COUNT * SLOT_BYTES, PAGE);

    private final long[] free = new long[COUNT];
    private int freeCount;
    private @Nullable Registration registration;
    private @Nullable CompletionHandler next;

    InjectSlots(Registrar registrar) {
        this.registrar = registrar;
        while (freeCount < COUNT) {
            free[freeCount] = memory.address() + (long) freeCount * SLOT_BYTES;
            freeCount++;
        }
    }

    /** Registers the slots at the first call, since many endpoints never inject. */
    long descriptor() {
        if (registration == null) {
            registration = registrar.registerHost(memory.address(), memory.byteSize());
        }
        return registration.descriptor();
    }

    /** Copies a buffer into a slot, and returns the context to post it under, or {@link #NONE} if all are taken. */
    long fill(long buffer, long length, long callersContext) {
        if (freeCount == 0) {
            return NONE;
        }
        long slot = free[--freeCount];
        Native.MEMORY.set(JAVA_LONG, slot + CALLERS_CONTEXT, callersContext);
        MemorySegment.copy(Native.MEMORY, buffer, Native.MEMORY, dataOf(slot), length);
        return slot;
    }

    static long dataOf(long slot) {
        return slot + DATA;
    }

    void free(long slot) {
        free[freeCount++] = slot;
    }

    CompletionHandler inFrontOf(CompletionHandler handler) {
        next = handler;
        return this;
    }

    @Override
    public void completed(long context, long length) {
        if (next != null) {
            next.completed(callersContext(context), length);
        }
    }

    @Override
    public void failed(long context, int error) {
        if (next != null) {
            next.failed(callersContext(context), error);
        }
    }

    private long callersContext(long context) {
        if (Long.compareUnsigned(context - memory.address(), memory.byteSize()) >= 0) {
            return context;
        }
        free(context);
        return Native.MEMORY.get(JAVA_LONG, context + CALLERS_CONTEXT);
    }
}
