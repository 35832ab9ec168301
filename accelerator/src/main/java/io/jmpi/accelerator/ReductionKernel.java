package io.jmpi.accelerator;

/** A kernel that one device has loaded for one {@link ReductionSpec}. It gives the CPU's bits. Thread-safe. */
@FunctionalInterface
public interface ReductionKernel {
    int MAX_OPERANDS = 16;

    /**
     * Queues {@code result[i] = (operands[0][i] op operands[1][i] op ...) / divisor}, bracketed from the left, behind
     * the device's earlier copies and kernels. It never blocks. If it throws, nothing is under way.
     *
     * <p>The addresses may have any alignment. The result lies on this device, and may be exactly an operand of the
     * same width. An operand may also be a peer's memory that this device has opened.
     *
     * @param operands 1 to {@link #MAX_OPERANDS} addresses
     * @param divisor 1, or for floating-point types the number of ranks in an average
     */
    DeviceEvent start(long result, long[] operands, long count, int divisor);
}
