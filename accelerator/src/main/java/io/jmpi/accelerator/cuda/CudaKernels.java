package io.jmpi.accelerator.cuda;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The kernels that one device has loaded. The driver is asked once for each, so a refusal lasts. Finding a kernel that
 * has been asked for already never blocks. Thread-safe.
 */
final class CudaKernels {
    private final CudaDevice device;
    private final Map<ReductionSpec, Loader<ReductionKernel>> reductions = new ConcurrentHashMap<>();
    private final Loader<CopyKernel> copy;
    private final AtomicLong launches = new AtomicLong();

    CudaKernels(CudaDevice device) {
        this.device = device;
        copy = new Loader<>(() -> new CudaCopies(CudaFunction.load(device, launches, CopyPtx.NAME, CopyPtx.text())));
    }

    @Nullable
    ReductionKernel reduction(ReductionSpec spec) {
        if (!ReductionPtx.covers(spec)) {
            return null;
        }
        return reductions
                .computeIfAbsent(spec, _ -> new Loader<>(() -> load(spec)))
                .get();
    }

    CopyKernel copy() {
        return copy.get();
    }

    long launches() {
        return launches.get();
    }

    private ReductionKernel load(ReductionSpec spec) {
        ReductionPtx ptx = new ReductionPtx(spec);
        return new CudaReduction(spec, ptx, CudaFunction.load(device, launches, ptx.name(), ptx.text()));
    }

    private static final class Loader<K> {
        private final Supplier<K> load;
        private volatile @Nullable K kernel;
        private @Nullable String refusal;

        Loader(Supplier<K> load) {
            this.load = load;
        }

        K get() {
            K known = kernel;
            return known != null ? known : loadOnce();
        }

        private synchronized K loadOnce() {
            if (refusal != null) {
                throw new AcceleratorException(refusal);
            }
            K known = kernel;
            if (known == null) {
                try {
                    known = load.get();
                } catch (AcceleratorException e) {
                    refusal = e.getMessage();
                    throw e;
                }
                kernel = known;
            }
            return known;
        }
    }
}
