package io.jmpi.accelerator.cuda;

import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import org.jspecify.annotations.Nullable;

/** The kernels that one device has loaded. */
record CudaKernels(CudaDevice device) {
    @Nullable
    ReductionKernel reduction(ReductionSpec spec) {
        return null;
    }

    @Nullable
    CopyKernel copy() {
        return null;
    }
}
