package io.jmpi.runtime.coll;

import io.jmpi.mtl.memory.Memory;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.reduce.Arithmetic;
import org.jspecify.annotations.Nullable;

/** A collective of one communicator with checked arguments, ready to be run any number of times. */
public final class Call {
    final Schedule schedule;
    final long signature;

    /** What the schedule's places point into. */
    final Area[] areas;

    /** Null unless it reduces. */
    final @Nullable Arithmetic arithmetic;

    /** Serves all its blocking runs, which thus allocate nothing. Guarded by the communicator's turn. */
    @Nullable
    Execution blocking;

    public Call(Schedule schedule, long signature, Area[] areas, @Nullable Arithmetic arithmetic) {
        this.schedule = schedule;
        this.signature = signature;
        this.areas = areas;
        this.arithmetic = arithmetic;
    }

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
