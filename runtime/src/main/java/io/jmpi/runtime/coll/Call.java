package io.jmpi.runtime.coll;

import io.jmpi.btl.memory.Memory;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.op.UserOp;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A collective of one communicator with checked arguments, ready to be run any number of times. */
public final class Call {
    private static final int MAX_BLOCKS_DESCRIBED = 64;
    private static final int MAX_SHORT_COUNT = 4096;
    private static final int MAX_SHORT_STEPS = 32;

    final Schedule schedule;
    final long signature;

    /** The part of the signature that must be equal at all ranks. */
    final long sharedSignature;

    final long scratchBytes;

    /** Whether its steps are so quick that other threads can wait for the engine meanwhile. */
    final boolean isShort;

    /** What the schedule's places point into. */
    final BufferRef[] areas;

    /** Null unless it reduces. */
    final @Nullable TypedOp arithmetic;

    /** Serves all its blocking runs, which thus allocate nothing. Guarded by the communicator's turn. */
    @Nullable
    ScheduleExecutor blocking;

    /** Runs now and then during a long blocking wait, and may throw to abandon the call. */
    Runnable watch = () -> {};

    /** The lengths of its blocks in bytes, if the signature has only their checksum. */
    private final long[] blockBytes;

    /** Whether it cannot be called again, as a close cannot. */
    boolean beginsIfInterrupted;

    public Call(
            Schedule schedule, long signature, BufferRef[] areas, @Nullable TypedOp arithmetic, long... blockBytes) {
        this.blockBytes = blockBytes;
        this.schedule = schedule;
        this.signature = signature;
        this.sharedSignature = CallSignature.sharedPart(signature, arithmetic != null);
        this.areas = areas;
        this.arithmetic = arithmetic;
        this.isShort = schedule.longestStep() <= MAX_SHORT_COUNT
                && schedule.steps().length <= MAX_SHORT_STEPS
                && !(arithmetic instanceof UserOp);
        this.scratchBytes = LocalSteps.scratchBytes(schedule, arithmetic);
    }

    public String describe() {
        return CallSignature.describe(signature)
                + (blockBytes.length == 0 || blockBytes.length > MAX_BLOCKS_DESCRIBED
                        ? ""
                        : " (of " + Arrays.toString(blockBytes) + " bytes)");
    }

    public boolean isConfined() {
        for (BufferRef area : areas) {
            if (area.memory.lifetime() == Memory.Lifetime.CONFINED) {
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
                areas[held].memory.retain();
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
            areas[i].memory.release();
        }
    }
}
