package io.jmpi.runtime.coll.schedule;

import static java.util.Objects.requireNonNull;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.runtime.coll.DeviceCall;
import io.jmpi.runtime.coll.DeviceWait;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Step;
import org.jspecify.annotations.Nullable;

/**
 * Runs steps on the device that holds the buffers and the scratch memory, so that no byte passes through the host. The
 * device works in order, so a step is queued without waiting for the one before it.
 */
final class KernelSteps implements DeviceSteps {
    private final StepKernels kernels;
    private final LocalSteps local;
    private final DeviceWait wait = new DeviceWait();

    private volatile boolean busy;

    KernelSteps(StepKernels kernels, LocalSteps local) {
        this.kernels = kernels;
        this.local = local;
    }

    @Override
    public boolean start(Step step) {
        if (step.count() > 0) {
            long left = addressOf(step.left());
            wait.add(step.combines() ? combine(step, left, addressOf(step.right())) : copy(step, left));
            busy = true;
        }
        return true;
    }

    @Override
    public boolean finish() {
        busy = !wait.hasSucceeded();
        return !busy;
    }

    @Override
    public @Nullable Awaitable awaited() {
        return busy ? wait : null;
    }

    @Override
    public boolean drain() {
        busy = !wait.isDone();
        return !busy;
    }

    @Override
    public void release() {
        wait.reset();
    }

    /** The place where a step receives its operand, unless a kernel can read that operand at the peer. */
    DeviceLanding landing(Step step) {
        return new DeviceLanding(
                local.memory(step.landing()),
                step.count() * step.landing().width(),
                theirs -> step.action() == Step.Action.RECEIVE_LEFT
                        ? combine(step, theirs, addressOf(step.own()))
                        : combine(step, addressOf(step.own()), theirs));
    }

    private DeviceEvent combine(Step step, long left, long right) {
        long result = addressOf(step.result());
        assert isSameOrApart(step, step.left(), left, result) && isSameOrApart(step, step.right(), right, result);
        return requireNonNull(kernels.kernelOf(step))
                .start(result, new long[] {left, right}, step.count(), kernels.divisorOf(step));
    }

    private DeviceEvent copy(Step step, long from) {
        long to = addressOf(step.result());
        assert isSameOrApart(step, step.left(), from, to);
        ReductionKernel conversion = kernels.kernelOf(step);
        return conversion == null
                ? kernels.call
                        .device()
                        .startCopy(to, from, step.count() * step.left().width())
                : conversion.start(to, new long[] {from}, step.count(), kernels.divisorOf(step));
    }

    /** A kernel's threads run in any order, so any other overlap would be a race. */
    private static boolean isSameOrApart(Step step, BufferOffset operand, long from, long to) {
        return (from == to && operand.width() == step.result().width())
                || from + step.count() * operand.width() <= to
                || to + step.count() * step.result().width() <= from;
    }

    private long addressOf(BufferOffset at) {
        return DeviceCall.addressOf(local.memory(at)) + local.offset(at);
    }
}
