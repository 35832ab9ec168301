package io.jmpi.it.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.CopyKernel;
import io.jmpi.accelerator.CopyKernel.Copy;
import io.jmpi.accelerator.DeviceEvent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies between two allocations, with gaps in the target that must stay as they are. */
class CopyKernelTest {
    private static final int BYTES = 12 << 20;

    private final KernelFixture gpu = new KernelFixture();
    private final CopyKernel kernel = gpu.device.loadCopyKernel();
    private final SplittableRandom random = new SplittableRandom(1);
    private final byte[] source = new byte[BYTES];
    private final byte[] expected = new byte[BYTES];
    private final List<Copy> copies = new ArrayList<>();
    private final long from;
    private final long to;
    private int used;

    CopyKernelTest() {
        random.nextBytes(source);
        from = gpu.place(source, 0);
        to = gpu.place(expected, 0);
    }

    @AfterEach
    void free() {
        gpu.close();
    }

    @Test
    void longCopiesWorkAtEveryPairOfAlignments() {
        for (int pair = 0; pair < 16 * 16; pair++) {
            add(pair / 16, pair % 16, 33_000 + random.nextInt(16));
        }
        kernel.start(copies).await();
        assertCopied();
    }

    @Test
    void everyLengthAroundATileIsCovered() {
        for (int unit : new int[] {1, 2, 4, 16}) {
            for (int units : new int[] {0, 1, 255, 256, 257, 2047, 2048, 2049, 3 * 2048}) {
                add(unit % 16, 0, unit * units);
            }
        }
        kernel.start(copies).await();
        assertCopied();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 127, 128, 1000})
    void aListMayHaveAnyLength(int length) {
        addAll(length, () -> random.nextInt(1, 200));
        kernel.start(copies).await();
        assertCopied();
    }

    @Test
    void aListThatFitsTheParametersTakesOneLaunch() {
        addAll(127, () -> 100);
        try (var _ = StandIn.order("refused-launch", 2)) {
            kernel.start(copies).await();
        }
        assertCopied();
    }

    @Test
    void ifTheFirstLaunchIsRefusedNothingIsUnderWay() {
        addAll(200, () -> 100);
        try (var _ = StandIn.order("refused-launch", 1)) {
            assertThatThrownBy(() -> kernel.start(copies)).isInstanceOf(AcceleratorException.class);
        }
        kernel.start(List.of()).await();
        assertThat(Arrays.mismatch(KernelFixture.read(to, BYTES), new byte[BYTES]))
                .isEqualTo(-1);
    }

    @Test
    void ifALaterLaunchIsRefusedTheEventFailsOnceTheEarlierHaveEnded() {
        addAll(200, () -> 100);
        DeviceEvent event;
        try (var _ = StandIn.order("refused-launch", 2);
                var _ = StandIn.order("stalled-events", 1)) {
            event = kernel.start(copies);
            assertThat(event.isDone()).isFalse();
        }
        assertThatThrownBy(event::await).hasMessageContaining("cuLaunchKernel");
        Copy first = copies.getFirst();
        assertThat(KernelFixture.read(first.to(), 100)).isEqualTo(KernelFixture.read(first.from(), 100));
    }

    private void addAll(int count, IntSupplier length) {
        for (int i = 0; i < count; i++) {
            add(random.nextInt(16), random.nextInt(16), length.getAsInt());
        }
    }

    private void add(int toOffset, int fromOffset, int length) {
        copies.add(new Copy(to + used + toOffset, from + used + fromOffset, length));
        System.arraycopy(source, used + fromOffset, expected, used + toOffset, length);
        used += (length + 48) & -16;
    }

    private void assertCopied() {
        assertThat(Arrays.mismatch(KernelFixture.read(to, BYTES), expected))
                .as("first wrong byte")
                .isEqualTo(-1);
    }
}
