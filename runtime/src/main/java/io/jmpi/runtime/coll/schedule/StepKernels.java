package io.jmpi.runtime.coll.schedule;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import io.jmpi.runtime.coll.DeviceCall;
import io.jmpi.runtime.coll.plan.BufferOffset;
import io.jmpi.runtime.coll.plan.Schedule;
import io.jmpi.runtime.coll.plan.Step;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The kernels that a device has loaded for the steps of a schedule. Immutable once it has been made. */
final class StepKernels {
    final DeviceCall call;

    private final int contributors;
    private final Map<ReductionSpec, ReductionKernel> kernels = new HashMap<>();

    private StepKernels(DeviceCall call, int contributors) {
        this.call = call;
        this.contributors = contributors;
    }

    /** Returns null if the device lacks one of them. A schedule that only copies needs none. */
    static @Nullable StepKernels load(DeviceCall call, Schedule schedule) {
        StepKernels loaded = new StepKernels(call, schedule.contributors());
        for (Step step : schedule.steps()) {
            ReductionSpec spec = loaded.specOf(step);
            if (spec != null && !loaded.kernels.containsKey(spec)) {
                ReductionKernel kernel = call.loadReduction(spec);
                if (kernel == null) {
                    return null;
                }
                loaded.kernels.put(spec, kernel);
            }
        }
        return loaded;
    }

    /** Returns null for a plain copy. */
    @Nullable
    ReductionKernel kernelOf(Step step) {
        ReductionSpec spec = specOf(step);
        return spec == null ? null : kernels.get(spec);
    }

    /** An average is divided in the step that turns partial results into the user's elements. */
    int divisorOf(Step step) {
        return step.result().partial() ? 1 : call.divisor(contributors);
    }

    private @Nullable ReductionSpec specOf(Step step) {
        BufferOffset left = step.left();
        BufferOffset result = step.result();
        if (step.combines()) {
            return new ReductionSpec(call.operator(), typeOf(left), typeOf(step.right()), typeOf(result));
        }
        boolean converts = step.action() == Step.Action.COPY
                && call.call().op != null
                && left.partial() != result.partial()
                && (left.width() != result.width() || divisorOf(step) > 1);
        return converts ? ReductionSpec.conversion(typeOf(left), typeOf(result)) : null;
    }

    /** Only the partial results of 16-bit floats are wider than the elements. */
    private ElementType typeOf(BufferOffset at) {
        return at.width() == call.op().elementBytes() ? call.op().type().first : ElementType.FLOAT32;
    }
}
