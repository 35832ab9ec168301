package io.jmpi.it.device;

import static io.jmpi.accelerator.ElementType.BFLOAT16;
import static io.jmpi.accelerator.ElementType.FLOAT16;
import static io.jmpi.accelerator.ElementType.FLOAT32;
import static io.jmpi.accelerator.ElementType.FLOAT64;
import static io.jmpi.accelerator.ElementType.INT32;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import io.jmpi.it.device.StandIn.Tally;
import io.jmpi.runtime.op.Kernels;
import io.jmpi.runtime.op.Scalars;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The stand-in driver executes the kernels' PTX, and the results are compared with those of the CPU's kernels. */
class ReductionKernelTest {
    private static final ReductionSpec FLOAT_SUM = ReductionSpec.of(ReduceOp.SUM, FLOAT32);
    private static final int GUARD = 32;

    /** More than two of the longest tiles, and more than one block after them. */
    private static final int COUNT = 2 * 4096 + 300;

    private final KernelFixture gpu = new KernelFixture();

    /** What all addresses are multiples of. */
    private enum Alignment {
        VECTORS,
        ELEMENTS,
        NONE;

        int offset(ElementType type, SplittableRandom random) {
            return switch (this) {
                case VECTORS -> 4 * type.bytes() * random.nextInt(4);
                case ELEMENTS -> type.bytes() * random.nextInt(8);
                case NONE -> random.nextInt(16);
            };
        }
    }

    @AfterEach
    void free() {
        gpu.close();
    }

    @ParameterizedTest
    @MethodSource("io.jmpi.it.device.KernelFixture#specs")
    void aKernelGivesTheBitsOfTheCpu(ReductionSpec spec) {
        SplittableRandom random = new SplittableRandom(spec.toString().hashCode());
        int divisor = spec.result().isFloatingPoint() ? 3 : 1;
        for (Alignment alignment : Alignment.values()) {
            compare(spec, operands(spec, 1, COUNT, random), 1, alignment, random);
            compare(spec, operands(spec, 1, COUNT, random), divisor, alignment, random);
            compare(spec, operands(spec, 2, COUNT, random), 1, alignment, random);
            compare(spec, operands(spec, 3, COUNT, random), divisor, alignment, random);
            int count = random.nextInt(1, 600);
            compare(spec, operands(spec, ReductionKernel.MAX_OPERANDS, count, random), 1, alignment, random);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT32", "FLOAT64", "BFLOAT16"})
    void everyCountAroundATileOrABlockIsCovered(ElementType type) {
        SplittableRandom random = new SplittableRandom(1);
        ReductionSpec spec = ReductionSpec.of(ReduceOp.SUM, type);
        for (int edge : new int[] {1, 256, 1024, 2048, 4096, 4096 + 256}) {
            for (int count = edge - 1; count <= edge + 1; count++) {
                compare(spec, operands(spec, 2, count, random), 1, Alignment.VECTORS, random);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT16", "BFLOAT16"})
    void everyHalfIsWidenedAndEveryTieNarrowedAsOnTheCpu(ElementType half) {
        SplittableRandom random = new SplittableRandom(2);
        int all = 1 << Short.SIZE;
        compare(
                ReductionSpec.conversion(half, FLOAT32),
                List.of(pack(half, all, i -> i)),
                1,
                Alignment.VECTORS,
                random);

        // Every float whose low 12 bits are zero, which includes each tie, and its two neighbours.
        byte[] floats = pack(FLOAT32, 3 << 20, i -> ((long) (i / 3) << 12) + i % 3 - 1);
        compare(ReductionSpec.conversion(FLOAT32, half), List.of(floats), 1, Alignment.VECTORS, random);
    }

    @ParameterizedTest
    @EnumSource(Alignment.class)
    void theResultMayBeAnyOperand(Alignment alignment) {
        SplittableRandom random = new SplittableRandom(3);
        List<byte[]> operands = operands(FLOAT_SUM, 3, COUNT, random);
        for (int i = 0; i < operands.size(); i++) {
            long[] addresses = place(FLOAT_SUM, operands, alignment, random);
            sum().start(addresses[i], addresses, COUNT, 3).await();
            assertThat(KernelFixture.read(addresses[i], 4 * COUNT)).isEqualTo(onCpu(FLOAT_SUM, operands, 3));
        }
    }

    @Test
    void aKernelRunsBehindAnEarlierCopyAndNotBeforeItsEvent() {
        long ones = gpu.place(pack(FLOAT32, COUNT, _ -> Float.floatToIntBits(1)), 0);
        long sums = gpu.place(new byte[4 * COUNT], 0);
        ReductionKernel kernel = sum();
        long launches = StandIn.tally(Tally.LAUNCHES);
        DeviceEvent event;
        try (var _ = StandIn.order("stalled-events", 1)) {
            gpu.device.startCopy(sums, ones, 4 * COUNT);
            event = kernel.start(sums, new long[] {sums, ones}, COUNT, 1);
            assertThat(event.isDone()).isFalse();
            assertThat(KernelFixture.read(sums, 4 * COUNT)).containsOnly(0);
        }
        event.await();
        assertThat(KernelFixture.read(sums, 4 * COUNT)).isEqualTo(pack(FLOAT32, COUNT, _ -> Float.floatToIntBits(2)));
        assertThat(StandIn.tally(Tally.LAUNCHES)).isGreaterThan(launches);
    }

    @Test
    void otherOperatorsAndTypesHaveNoKernel() {
        List<ReductionSpec> covered = new ArrayList<>();
        for (ReduceOp op : ReduceOp.values()) {
            for (ElementType first : ElementType.values()) {
                for (ElementType others : ElementType.values()) {
                    for (ElementType result : ElementType.values()) {
                        ReductionSpec spec = new ReductionSpec(op, first, others, result);
                        if (gpu.device.loadReduction(spec) != null) {
                            covered.add(spec);
                        }
                    }
                }
            }
        }
        assertThat(covered).containsExactlyInAnyOrderElementsOf(KernelFixture.specs());
    }

    @Test
    void aRefusalHasTheCompilersLogAndLasts() {
        try (var _ = StandIn.order("refused-ptx", 1)) {
            assertThatThrownBy(this::sum).isInstanceOf(AcceleratorException.class);
        }
        assertThatThrownBy(this::sum)
                .isInstanceOf(AcceleratorException.class)
                .hasMessageContainingAll(
                        "CUDA device 0 cannot load the kernel jmpi_sum_float32",
                        "cuModuleLoadDataEx",
                        "the stand-in was ordered to refuse",
                        "libnvidia-ptxjitcompiler");
        ReductionSpec other = ReductionSpec.of(ReduceOp.MAX, FLOAT32);
        assertThat(gpu.device.loadReduction(other)).isNotNull().isSameAs(gpu.device.loadReduction(other));
    }

    @Test
    void badArgumentsAreRefused() {
        long address = gpu.allocate(64);
        ReductionKernel ints = gpu.device.loadReduction(ReductionSpec.of(ReduceOp.SUM, INT32));
        long[] one = {address};
        assertThatIllegalArgumentException().isThrownBy(() -> ints.start(address, new long[0], 1, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> ints.start(address, new long[17], 1, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> ints.start(address, one, -1, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> ints.start(address, one, 1, 2));
        assertThatThrownBy(() -> ints.start(address, one, 1L << 50, 1)).hasMessageContaining("too long");
    }

    /** These show that the stand-in would notice such a mistake of a kernel or its caller. */
    @Test
    void aKernelFaultsOnMemoryThatItCannotReach() {
        try (Arena arena = Arena.ofConfined()) {
            assertFaults(arena.allocate(4 * 100).address());
        }
        assertFaults(gpu.allocate(4 * 100 - 1));
    }

    private void assertFaults(long operand) {
        try (KernelFixture other = new KernelFixture()) {
            DeviceEvent event =
                    other.device.loadReduction(FLOAT_SUM).start(gpu.allocate(4 * 100), new long[] {operand}, 100, 1);
            assertThatThrownBy(event::await).hasMessageContaining("CUDA_ERROR_ILLEGAL_ADDRESS");
        }
    }

    @Test
    void whatAKernelMovesToAndFromPinnedMemoryIsCounted() {
        long pinned = gpu.allocate(gpu.device, MemoryType.PINNED, 4 * COUNT);
        long toDevice = StandIn.tally(Tally.BYTES_TO_DEVICE);
        long toHost = StandIn.tally(Tally.BYTES_TO_HOST);
        sum().start(pinned, new long[] {pinned, pinned}, COUNT, 1).await();
        assertThat(StandIn.tally(Tally.BYTES_TO_DEVICE) - toDevice).isGreaterThanOrEqualTo(8 * COUNT);
        assertThat(StandIn.tally(Tally.BYTES_TO_HOST) - toHost).isGreaterThanOrEqualTo(4 * COUNT);
    }

    private ReductionKernel sum() {
        return gpu.device.loadReduction(FLOAT_SUM);
    }

    private void compare(
            ReductionSpec spec, List<byte[]> operands, int divisor, Alignment alignment, SplittableRandom random) {
        byte[] expected = onCpu(spec, operands, divisor);
        byte[] guarded = new byte[expected.length + 2 * GUARD];
        random.nextBytes(guarded);
        long result = gpu.place(guarded, alignment.offset(spec.result(), random));
        System.arraycopy(expected, 0, guarded, GUARD, expected.length);
        int count = expected.length / spec.result().bytes();

        gpu.device
                .loadReduction(spec)
                .start(result + GUARD, place(spec, operands, alignment, random), count, divisor)
                .await();

        assertThat(Arrays.mismatch(KernelFixture.read(result, guarded.length), guarded))
                .as("first wrong byte: %d operands of %d, divisor %d, %s", operands.size(), count, divisor, alignment)
                .isEqualTo(-1);
        gpu.close();
    }

    private long[] place(ReductionSpec spec, List<byte[]> operands, Alignment alignment, SplittableRandom random) {
        long[] addresses = new long[operands.size()];
        Arrays.setAll(addresses, i -> gpu.place(operands.get(i), alignment.offset(typeOf(spec, i), random)));
        return addresses;
    }

    private static byte[] onCpu(ReductionSpec spec, List<byte[]> operands, int divisor) {
        ElementType wide = spec.first().isHalf() ? FLOAT32 : spec.first();
        int count = operands.getFirst().length / spec.first().bytes();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment total = widened(arena, spec.first(), operands.getFirst());
            for (byte[] operand : operands.subList(1, operands.size())) {
                Kernels.combine(spec.op(), wide, total, 0, widened(arena, spec.others(), operand), 0, total, 0, count);
            }
            for (long i = 0; divisor != 1 && i < count; i++) {
                long address = total.address() + i * wide.bytes();
                wide.put(address, Scalars.divide(wide, wide.get(address), divisor));
            }
            if (!spec.result().isHalf()) {
                return total.toArray(JAVA_BYTE);
            }
            MemorySegment halves = arena.allocate(2L * count);
            Kernels.narrow(spec.result(), total, 0, halves, 0, count);
            return halves.toArray(JAVA_BYTE);
        }
    }

    private static MemorySegment widened(Arena arena, ElementType type, byte[] bytes) {
        MemorySegment given = arena.allocateFrom(JAVA_BYTE, bytes);
        if (!type.isHalf()) {
            return given;
        }
        MemorySegment floats = arena.allocate(2L * bytes.length);
        Kernels.widen(type, given, 0, floats, 0, bytes.length / 2);
        return floats;
    }

    private static ElementType typeOf(ReductionSpec spec, int operand) {
        return operand == 0 ? spec.first() : spec.others();
    }

    private static List<byte[]> operands(ReductionSpec spec, int operands, int count, SplittableRandom random) {
        List<byte[]> all = new ArrayList<>();
        for (int i = 0; i < operands; i++) {
            ElementType type = typeOf(spec, i);
            all.add(pack(type, count, index -> value(type, index, random)));
        }
        return all;
    }

    /** Any bits, numbers near 1 whose order of addition matters, or special values, by turns. */
    private static long value(ElementType type, int index, SplittableRandom random) {
        long signBit = 1L << (Byte.SIZE * type.bytes() - 1);
        int digits = type == FLOAT64 ? 52 : type == FLOAT16 ? 10 : type == BFLOAT16 ? 7 : 23;
        long smallestNormal = 1L << digits;
        long infinity = signBit - smallestNormal;
        long one = (signBit >>> 1) - smallestNormal;
        long sign = random.nextBoolean() ? signBit : 0;
        long[] special = {
            0, 0, 1, smallestNormal - 1, smallestNormal, one, infinity - 1, infinity, infinity + 1, signBit - 1
        };
        return switch (index % 3) {
            case 0 -> random.nextLong();
            case 1 -> sign | (one + random.nextLong(-2 * smallestNormal, 2 * smallestNormal));
            default -> sign | special[random.nextInt(special.length)];
        };
    }

    private static byte[] pack(ElementType type, int count, IntToLongFunction bits) {
        ByteBuffer buffer = ByteBuffer.allocate(count * type.bytes()).order(ByteOrder.nativeOrder());
        for (int i = 0; i < count; i++) {
            switch (type.bytes()) {
                case Short.BYTES -> buffer.putShort((short) bits.applyAsLong(i));
                case Integer.BYTES -> buffer.putInt((int) bits.applyAsLong(i));
                default -> buffer.putLong(bits.applyAsLong(i));
            }
        }
        return buffer.array();
    }
}
