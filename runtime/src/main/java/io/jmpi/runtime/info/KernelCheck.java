package io.jmpi.runtime.info;

import static java.util.Objects.requireNonNull;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Reduces the same operands on a device and on the host, with every operator and type that has a kernel, and compares
 * the bits. It counts the launches, so that a reduction which falls back to the host does not pass for a kernel's.
 */
final class KernelCheck {
    private static final List<Datatype> INTEGERS = List.of(Datatype.INT, Datatype.LONG);
    private static final List<Datatype> FLOATS =
            List.of(Datatype.FLOAT, Datatype.DOUBLE, Datatype.FLOAT16, Datatype.BFLOAT16);
    private static final List<Op> OPS = List.of(Op.SUM, Op.PROD, Op.MIN, Op.MAX);

    /** Long enough for the algorithms of long calls. Each rank's half is aligned, and does not fill its last tile. */
    private static final int BYTES = (128 << 10) + 96;

    private final CheckRanks ranks;
    private final Device device;
    private final Accelerator driver;
    private final byte[] operand;
    private int reductions;
    private @Nullable String firstWrong;
    private @Nullable String firstOnHost;

    KernelCheck(CheckRanks ranks, Device device) {
        this.ranks = ranks;
        this.device = device;
        this.driver = CheckRanks.driverOf(device);
        this.operand = operand(ranks.rank());
    }

    /** Returns null if the vendor has no kernels, and throws if the driver refuses them. */
    static @Nullable ReductionKernel loadSum(Accelerator driver) {
        return driver.loadCopyKernel() == null
                ? null
                : driver.loadReduction(ReductionSpec.of(ReduceOp.SUM, ElementType.FLOAT32));
    }

    Finding run() {
        String refusal = null;
        try {
            if (loadSum(driver) == null) {
                return new Finding(Finding.Result.SKIPPED, "jmpi has none for this vendor");
            }
        } catch (AcceleratorException e) {
            refusal = e.getMessage();
        }
        if (!ranks.bothFind(refusal == null)) {
            return new Finding(Finding.Result.SLOW, refusal != null ? refusal : "they do not load on the other GPU");
        }
        try (MpiBuffer in = ranks.allocate(device, BYTES + Long.BYTES);
                MpiBuffer out = ranks.allocate(device, BYTES + Long.BYTES)) {
            for (Datatype type : FLOATS) {
                OPS.forEach(op -> reduce(in, out, type, op));
                reduce(in, out, type, Op.AVG);
            }
            for (Datatype type : INTEGERS) {
                OPS.forEach(op -> reduce(in, out, type, op));
            }
            judge(copies(in, out), "the kernel that copies");
        }
        if (firstWrong != null) {
            return new Finding(Finding.Result.WRONG, firstWrong + " gave other bits than the CPU");
        }
        return firstOnHost != null
                ? new Finding(Finding.Result.SLOW, firstOnHost + " launched no kernel")
                : new Finding(Finding.Result.OK, reductions + " reductions ran on the device, and gave the CPU's bits");
    }

    private void reduce(MpiBuffer in, MpiBuffer out, Datatype type, Op op) {
        byte[] expected = new byte[BYTES];
        ranks.world()
                .allReduce(
                        MpiBuffer.of(operand).as(type), MpiBuffer.of(expected).as(type), op);
        // A kernel has one path for vectors, one for single elements, and one for addresses within an element.
        for (int offset : new int[] {0, (int) type.byteSize(), 1}) {
            MpiBuffer own = in.slice(offset, BYTES);
            MpiBuffer result = out.slice(offset, BYTES);
            own.copyFrom(MpiBuffer.of(operand));
            long launches = driver.launchedKernels();
            ranks.world().allReduce(own.as(type), result.as(type), op);
            String name = op + " of " + type + " at offset " + offset;
            // An algorithm may leave all the arithmetic to one rank.
            if (ranks.bothFind(driver.launchedKernels() == launches) && firstOnHost == null) {
                firstOnHost = name;
            }
            judge(Arrays.equals(CheckRanks.take(result), expected), name);
            reductions++;
        }
    }

    /** Copies pieces whose ends differ in their alignment by every size of the kernel's units. */
    private boolean copies(MpiBuffer in, MpiBuffer out) {
        in.slice(0, BYTES).copyFrom(MpiBuffer.of(operand));
        byte[] expected = new byte[(int) out.byteSize()];
        out.copyFrom(MpiBuffer.of(expected));
        List<CopyKernel.Copy> pieces = new ArrayList<>();
        int length = BYTES / 5;
        for (int shift : new int[] {0, 1, 2, 4}) {
            int from = pieces.size() * (length + Long.BYTES);
            pieces.add(new CopyKernel.Copy(out.address() + from + shift, in.address() + from, length));
            System.arraycopy(operand, from, expected, from + shift, length);
        }
        requireNonNull(driver.loadCopyKernel()).start(pieces).await();
        return Arrays.equals(CheckRanks.take(out), expected);
    }

    private void judge(boolean right, String name) {
        if (!ranks.bothFind(right) && firstWrong == null) {
            firstWrong = name;
        }
    }

    /**
     * Half of the bytes are random, and the others are drawn from a few that make up zeros of both signs, subnormal
     * numbers, infinities and NaNs in every type.
     */
    private static byte[] operand(int rank) {
        int[] tops = {0x0000, 0x8000, 0x0001, 0x7C00, 0xFC00, 0x7F80, 0xFF80, 0x7FF0, 0xFFF0, 0xFFFF, 0x3FF0};
        byte[] bytes = CheckRanks.pattern(BYTES, rank);
        SplittableRandom random = new SplittableRandom(rank);
        for (int word = 0; word < BYTES; word += 2 * Long.BYTES) {
            int top = tops[random.nextInt(tops.length)];
            Arrays.fill(bytes, word, word + Long.BYTES, (byte) 0);
            bytes[word + Long.BYTES - 2] = (byte) top;
            bytes[word + Long.BYTES - 1] = (byte) (top >> Byte.SIZE);
        }
        return bytes;
    }
}
