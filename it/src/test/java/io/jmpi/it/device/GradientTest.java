package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiTimeoutException;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.device.StandIn.Tally;
import io.jmpi.train.GradientSynchronizer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gradients on a simulated device, which the CPU cannot read. */
class GradientTest {
    /** A job may load the system's libfabric, after which later tests could not load the newer one. */
    @BeforeAll
    static void loadTheNewerLibfabricFirst() {
        Libfabrics.all();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void fusedAndLoneTensorsAreAveraged(boolean compressed) {
        Mpi.runThreads(3, mpi -> {
            Device device = Device.of(Device.Vendor.CUDA, 1);
            List<MpiBuffer> gradients = IntStream.of(5, 400_001, 70)
                    .mapToObj(count -> mpi.allocate(Datatype.FLOAT, count, MemoryKind.DEVICE, device))
                    .toList();
            for (MpiBuffer gradient : gradients) {
                gradient.copyFrom(MpiBuffer.of(filled(gradient, mpi.world().rank())));
            }

            GradientSynchronizer.Builder builder = GradientSynchronizer.builder(mpi, mpi.world());
            builder.bucketBytes(1 << 20);
            try (GradientSynchronizer synchronizer =
                    (compressed ? builder.compress(Datatype.FLOAT16) : builder).build(gradients)) {
                synchronizer.average(gradients);
            }

            for (MpiBuffer gradient : gradients) {
                float[] average = filled(gradient, -1);
                gradient.copyTo(MpiBuffer.of(average));
                assertThat(average).isEqualTo(filled(gradient, 1));
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"CUDA, false", "CUDA, true", "ROCM, false"})
    void finishedGradientsAreAveragedWhileALaterKernelRunsOnTheirStream(Vendor vendor, boolean compressed) {
        Mpi.runThreads(2, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi, vendor, MemoryKind.DEVICE);
            List<MpiBuffer> gradients = IntStream.of(2000, 5, 70, 1500)
                    .mapToObj(count -> kernels.buffer(4L * count, -1).as(Datatype.FLOAT))
                    .toList();
            GradientSynchronizer.Builder builder =
                    GradientSynchronizer.builder(mpi, mpi.world()).bucketBytes(4096);
            try (GradientSynchronizer synchronizer =
                    (compressed ? builder.compress(Datatype.BFLOAT16) : builder).build(gradients)) {
                // Four bytes of 0x40 are a little over 3, and the other rank's are 0.
                int value = mpi.world().rank() == 0 ? 0x40 : 0;
                float expected = compressed ? 1.5f : Float.intBitsToFloat(0x40404040) / 2;
                for (int tensor = gradients.size() - 1; tensor >= 0; tensor--) {
                    kernels.stream().queueFill(gradients.get(tensor), value);
                    synchronizer.ready(tensor, gradients.get(tensor));
                }
                for (int tensor = gradients.size() - 1; tensor > 0; tensor--) {
                    kernels.stream().finishKernel();
                }

                for (MpiBuffer gradient : gradients.subList(1, gradients.size())) {
                    while (!Arrays.equals(valuesOf(gradient), filled(gradient, expected))) {
                        Thread.sleep(1);
                    }
                }
                assertThat(kernels.stream().isIdle()).isFalse();
                HeldKernels.assertFilled(gradients.getFirst(), -1);

                kernels.stream().queueKernel();
                kernels.stream().finishKernel();
                synchronizer.await();
                assertThat(valuesOf(gradients.getFirst())).containsOnly(expected);
                assertThat(kernels.stream().isIdle()).isFalse();
            }
        });
    }

    @Test
    void closingDoesNotWaitForAKernel() {
        Mpi.runThreads(1, mpi -> {
            MpiBuffer gradient = HeldKernels.on(mpi).filledLater(64, 1).as(Datatype.FLOAT);
            try (GradientSynchronizer synchronizer =
                    GradientSynchronizer.builder(mpi, mpi.world()).build(List.of(gradient))) {
                synchronizer.ready(0, gradient);
                assertThatThrownBy(() -> synchronizer.await(Duration.ofMillis(5)))
                        .isInstanceOf(MpiTimeoutException.class);
            }
            HeldKernels.assertFilled(gradient, -1);
        });
    }

    /** With more than 16 ranks, the blocks take two launches. */
    @ParameterizedTest
    @CsvSource({"1, true", "3, true", "3, false", "18, false"})
    void compressionGivesTheSameBitsWhereverTheGradientsLie(int ranks, boolean float16) {
        Mpi.runThreads(ranks, mpi -> {
            Datatype wire = float16 ? Datatype.FLOAT16 : Datatype.BFLOAT16;
            Device device = Device.of(Vendor.CUDA, mpi.world().rank() % 2);
            List<float[]> onHost = averageRandom(mpi, null, wire);

            assertThat(averageRandom(mpi, device, wire)).containsExactlyElementsOf(onHost);
            assertThat(averageRandom(mpi, mpi.world().rank() % 3 == 1 ? null : device, wire))
                    .containsExactlyElementsOf(onHost);
        });
    }

    /** One launch packs, one unpacks, and compression takes three more. A single rank's collectives launch nothing. */
    @Test
    void manySmallGradientsTakeOneBucketAndStayOnTheDevice() {
        Mpi.runThreads(1, mpi -> {
            List<MpiBuffer> gradients = IntStream.range(0, 40)
                    .mapToObj(_ -> mpi.allocate(Datatype.FLOAT, 8000, MemoryKind.DEVICE, Device.of(Vendor.CUDA, 0)))
                    .toList();
            try (GradientSynchronizer synchronizer = GradientSynchronizer.builder(mpi, mpi.world())
                    .compress(Datatype.FLOAT16)
                    .build(gradients)) {
                long toHost = StandIn.tally(Tally.BYTES_TO_HOST);
                long launches = StandIn.tally(Tally.LAUNCHES);

                synchronizer.average(gradients);

                assertThat(StandIn.tally(Tally.BYTES_TO_HOST)).isEqualTo(toHost);
                assertThat(StandIn.tally(Tally.LAUNCHES) - launches).isEqualTo(5);
            }
        });
    }

    /** A device keeps the kernels that it has loaded, so this needs a new process. */
    @Test
    void aDriverThatRefusesTheKernelsGivesOneWarningAndTheSameBits() {
        String errors = Jmpirun.java()
                .env("STAND_IN_ORDER", "cuModuleLoadDataEx=801")
                .program(GradientTest.class)
                .run()
                .assertSuccess()
                .stderr();

        assertThat(errors).containsOnlyOnce("cannot load jmpi's kernels").contains("CUDA_ERROR_NOT_SUPPORTED");
    }

    public static void main(String[] args) {
        Mpi.runThreads(
                2,
                mpi -> assertThat(averageRandom(mpi, Device.of(Vendor.CUDA, 0), Datatype.FLOAT16))
                        .containsExactlyElementsOf(averageRandom(mpi, null, Datatype.FLOAT16)));
    }

    /** Takes null for the host. The longest tensor goes alone, and in two parts. */
    private static List<float[]> averageRandom(Mpi mpi, Device device, Datatype wire) {
        SplittableRandom random = new SplittableRandom(mpi.world().rank());
        List<MpiBuffer> gradients = new ArrayList<>();
        for (int count : new int[] {5, 0, 301, 33}) {
            float[] values = new float[count];
            for (int i = 0; i < count; i++) {
                values[i] = (float) Math.scalb(random.nextGaussian(), random.nextInt(-20, 10));
            }
            gradients.add(
                    device == null
                            ? mpi.allocate(Datatype.FLOAT, count)
                            : mpi.allocate(Datatype.FLOAT, count, MemoryKind.DEVICE, device));
            gradients.getLast().copyFrom(MpiBuffer.of(values));
        }
        try (GradientSynchronizer synchronizer = GradientSynchronizer.builder(mpi, mpi.world())
                .bucketBytes(1024)
                .compress(wire)
                .build(gradients)) {
            synchronizer.average(gradients);
        }
        return gradients.stream().map(GradientTest::valuesOf).toList();
    }

    private static float[] valuesOf(MpiBuffer gradient) {
        return StandIn.behind(gradient).segment().toArray(JAVA_FLOAT);
    }

    private static float[] filled(MpiBuffer like, float value) {
        float[] values = new float[(int) like.count()];
        Arrays.fill(values, value);
        return values;
    }
}
