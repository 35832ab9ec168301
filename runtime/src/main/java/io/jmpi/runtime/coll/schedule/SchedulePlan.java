package io.jmpi.runtime.coll.schedule;

import io.jmpi.runtime.coll.CollCall;
import io.jmpi.runtime.coll.CollComponent;
import io.jmpi.runtime.coll.CollExecutor;
import io.jmpi.runtime.coll.CollRun;
import io.jmpi.runtime.coll.DeviceCall;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.coll.plan.Step;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.op.BuiltInOp;
import io.jmpi.runtime.op.Kernels;
import io.jmpi.runtime.op.UserOp;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A call with its schedule, and the sizes that follow from the two. Making one does the slow things that its steps
 * would otherwise do under the rank's lock the first time that they run. Immutable.
 */
final class SchedulePlan implements CollComponent.Plan {
    static final long CACHE_LINE = 64;
    static final int STAGES = 3;

    /** All stages together stay in a core's cache. */
    private static final long MAX_STAGE_BYTES = 128 << 10;

    /** For a step of this many elements, it pays to ask the operating system whether a buffer is a mapped file. */
    private static final long COUNT_WORTH_ASKING = 64 << 10;

    final ScheduleSelector selector;
    final CollCall call;
    final Schedule schedule;

    /** The width of an element as the operator wants it, or 0 if the call does not reduce. */
    final long workingBytes;

    /** How many elements each of the stages of {@link LocalSteps} holds, and its size. */
    final long stageCount;

    final long stageBytes;
    final long scratchBytes;

    /** Whether its local steps may take long, because they run a user's operator or involve a device. */
    final boolean isSlow;

    /** Whether any of its buffers lies on a device. */
    final boolean isOnDevice;

    /** Null unless one device can carry out all its local steps. */
    final @Nullable StepKernels kernels;

    /** Whether the buffers know if they are mapped files. */
    final boolean isProbed;

    SchedulePlan(ScheduleSelector selector, CollCall call, Schedule schedule) {
        this.selector = selector;
        this.call = call;
        this.schedule = schedule;
        this.workingBytes = call.op == null ? 0 : call.op.workingBytes();
        this.stageCount = Math.max(1, Math.min(schedule.longestStep(), MAX_STAGE_BYTES / Math.max(1, workingBytes)));
        this.stageBytes = (stageCount * workingBytes + CACHE_LINE - 1) & -CACHE_LINE;
        this.scratchBytes = schedule.scratchBytes() + STAGES * stageBytes;
        this.isProbed = call.op instanceof BuiltInOp && schedule.longestStep() >= COUNT_WORTH_ASKING;
        boolean onDevice = false;
        for (BufferRef buffer : call.buffers) {
            onDevice |= buffer.isOnDevice();
            if (isProbed) {
                var _ = buffer.memory.isMappedFile();
            }
        }
        this.isOnDevice = onDevice;
        this.isSlow = onDevice || call.op instanceof UserOp;
        DeviceCall deviceCall = onDevice ? DeviceCall.of(call, selector.comm.rank.fallbacks()) : null;
        this.kernels = deviceCall == null ? null : StepKernels.load(deviceCall, schedule);
        if (!isSlow && call.op instanceof BuiltInOp op) {
            loadKernels(op);
        }
    }

    @Override
    public CollExecutor newExecutor(CollRun run) {
        return new ScheduleExecutor(this, run);
    }

    /** Loads just the kernels that {@link LocalSteps} will use, since each one takes milliseconds. */
    private void loadKernels(BuiltInOp op) {
        for (Step step : schedule.steps()) {
            long count = step.count();
            boolean converts = step.action() == Step.Action.COPY
                    && step.left().partial() != step.result().partial();
            if (step.combines()) {
                op.load(operand(step.left()), operand(step.right()), operand(step.result()), count);
            }
            if ((step.combines() || converts) && op.elementBytes() != workingBytes) {
                loadConverter(op, step.left(), true, count);
                loadConverter(op, step.right(), true, count);
                loadConverter(op, step.result(), false, count);
            }
        }
    }

    private void loadConverter(BuiltInOp op, BufferOffset halves, boolean widens, long count) {
        if (halves.width() == op.elementBytes()) {
            MemorySegment floats = MemorySegment.NULL;
            Kernels.load(op.type().first, widens ? kindOf(halves) : floats, widens ? floats : kindOf(halves), count);
        }
    }

    private MemorySegment operand(BufferOffset at) {
        return at.width() == workingBytes ? kindOf(at) : MemorySegment.NULL;
    }

    /** A segment of the class that a kernel sees. Scratch memory is native, and so is the stage that stands in. */
    private MemorySegment kindOf(BufferOffset at) {
        MemorySegment segment = at.buffer() < 0 ? null : call.buffers[at.buffer()].memory.segment();
        return segment == null ? MemorySegment.NULL : segment;
    }
}
