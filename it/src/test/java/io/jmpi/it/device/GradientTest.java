package io.jmpi.it.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.train.GradientSynchronizer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gradients on a simulated device, which the CPU cannot read. */
class GradientTest {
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

    private static float[] filled(MpiBuffer like, float value) {
        float[] values = new float[(int) like.count()];
        Arrays.fill(values, value);
        return values;
    }
}
