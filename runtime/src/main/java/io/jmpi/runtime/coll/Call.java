package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.reduce.Arithmetic;
import org.jspecify.annotations.Nullable;

/**
 * A collective with checked arguments, ready to be run any number of times.
 *
 * @param areas what the schedule's places point into
 * @param arithmetic null unless it reduces
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record Call(
        Schedule schedule,
        long signature,
        Area[] areas,
        @Nullable Arithmetic arithmetic) {
    public String describe() {
        return Signature.describe(signature);
    }

    public boolean isConfined() {
        for (Area area : areas) {
            if (area.memory().lifetime() == Memory.Lifetime.CONFINED) {
                return true;
            }
        }
        return false;
    }

    /** Keeps the buffers from being freed until {@link #release}, or throws {@link IllegalStateException}. */
    void retain() {
        int held = 0;
        try {
            for (; held < areas.length; held++) {
                areas[held].memory().retain();
            }
        } catch (IllegalStateException closed) {
            release(held);
            throw closed;
        }
    }

    void release() {
        release(areas.length);
    }

    private void release(int count) {
        for (int i = 0; i < count; i++) {
            areas[i].memory().release();
        }
    }
}
