package io.jmpi.accelerator.cuda;

import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;

/** Launches the kernel of {@link ReductionPtx}, with the widest accesses that the addresses allow. */
final class CudaReduction implements ReductionKernel {
    /** The parameters before the list of operands. */
    private static final int SCALARS = 6;

    private final ReductionSpec spec;
    private final ReductionPtx ptx;
    private final CudaFunction function;

    CudaReduction(ReductionSpec spec, ReductionPtx ptx, CudaFunction function) {
        this.spec = spec;
        this.ptx = ptx;
        this.function = function;
    }

    @Override
    public DeviceEvent start(long result, long[] operands, long count, int divisor) {
        if (operands.length < 1 || operands.length > MAX_OPERANDS) {
            throw new IllegalArgumentException(
                    "a kernel takes 1 to " + MAX_OPERANDS + " operands, not " + operands.length);
        }
        if (count < 0 || divisor < 1 || (divisor > 1 && !spec.result().isFloatingPoint())) {
            throw new IllegalArgumentException(
                    "no kernel divides " + count + " elements of " + spec.result() + " by " + divisor);
        }
        if (count > 0) {
            long tiles = isAligned(result, operands, 1) ? count / ptx.tile() : 0;
            long[] words = new long[SCALARS + MAX_OPERANDS];
            words[0] = result;
            words[1] = count;
            words[2] = tiles;
            words[3] = isAligned(result, operands, ptx.vectorLength()) ? 1 : 0;
            words[4] = divisor;
            words[5] = operands.length;
            System.arraycopy(operands, 0, words, SCALARS, operands.length);
            function.launch(tiles + Math.ceilDiv(count - tiles * ptx.tile(), Ptx.THREADS), SCALARS + 1, words);
        }
        return function.device().mark();
    }

    /** Whether each address is a multiple of the size of that many of its elements. */
    private boolean isAligned(long result, long[] operands, int elements) {
        long others = 0;
        for (int i = 1; i < operands.length; i++) {
            others |= operands[i];
        }
        return result % ((long) elements * spec.result().bytes()) == 0
                && operands[0] % ((long) elements * spec.first().bytes()) == 0
                && others % ((long) elements * spec.others().bytes()) == 0;
    }
}
