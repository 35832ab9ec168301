package io.jmpi.it.device;

import static io.jmpi.it.device.HeldKernels.assertFilled;
import static io.jmpi.it.device.HeldKernels.host;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Op;
import io.jmpi.PeerFailedException;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Network;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Accesses to a window whose local buffers have a stream. */
class StreamAccessTest {
    private static final int LONG = 300_000;

    /** A job may load the system's libfabric, after which later tests could not load the newer one. */
    @BeforeAll
    static void loadTheNewerLibfabricFirst() {
        Libfabrics.all();
    }

    static List<Network> networks() {
        return Network.FULL ? Network.plain() : List.of(Network.sm(), Network.tcp(), Network.ofiTcp());
    }

    @ParameterizedTest
    @MethodSource("networks")
    void anAccessFollowsTheEarlierKernelsAndNoOthers(Network network) {
        network.run(2, mpi -> {
            try (Window window = Window.allocate(mpi.world(), Datatype.BYTE, LONG)) {
                int other = 1 - mpi.world().rank();
                window.lock(other);
                for (MemoryKind kind : List.of(MemoryKind.DEVICE, MemoryKind.PINNED)) {
                    for (int bytes : new int[] {8, LONG}) {
                        putAndGet(HeldKernels.on(mpi, Vendor.CUDA, kind), window, other, bytes);
                    }
                    update(HeldKernels.on(mpi, Vendor.CUDA, kind), window, other);
                }
                window.unlock(other);
            }
        });
    }

    private static void putAndGet(HeldKernels kernels, Window window, int target, int bytes) {
        window.put(host(bytes, 0), target, 0);
        window.flush(target);
        window.put(kernels.filledLater(bytes, 1), target, 0);
        MpiBuffer result = kernels.filledLater(bytes, 9);
        assertThatThrownBy(() -> window.flush(target, Duration.ofMillis(1))).isInstanceOf(MpiTimeoutException.class);
        kernels.stream().finishKernel();
        window.flush(target);

        Request get = window.rget(result, target, 0);
        kernels.stream().queueKernel();
        kernels.assertHolds(get);
        assertFilled(result, -1);
        kernels.stream().finishKernel();
        get.await();
        assertFilled(result, 1);
    }

    /** Updates stay in order, and a short source without a stream is free at once even behind one that is held. */
    private static void update(HeldKernels kernels, Window window, int target) {
        window.accumulate(kernels.filledLater(1, 5), target, 0, Op.REPLACE);
        byte[] term = {2};
        window.accumulate(MpiBuffer.of(term), target, 0, Op.SUM);
        term[0] = 100;
        MpiBuffer before = host(1, 0);
        window.compareAndSwap(kernels.filledLater(1, 11), host(1, 7), before, target, 0);
        MpiBuffer after = host(1, 0);
        Request last = window.rgetAccumulate(after, after, target, 0, Op.NO_OP);

        kernels.stream().finishKernel();
        kernels.assertHolds(last);
        kernels.stream().finishKernel();
        window.flush(target);
        last.await();
        assertFilled(before, 7);
        assertFilled(after, 11);
    }

    @Test
    void closingWaitsForAHeldAccessWhoseBufferIsClosedAlready() {
        Mpi.runThreads(1, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            MpiBuffer memory = host(64, 0);
            try (Window window = Window.create(mpi.world(), memory)) {
                window.fence();
                try (MpiBuffer source = mpi.allocate(Datatype.BYTE, 64, MemoryKind.DEVICE, Device.of(Vendor.CUDA, 0))) {
                    kernels.stream().queueFill(source, 1);
                    window.put(source.withStream(kernels.stream().handle()), 0, 0);
                }
                kernels.finishWhenAwaited();
            }
            assertFilled(memory, 1);
        });
    }

    @Test
    void theTargetsFailureEndsHeldAccessesWithoutTheirEvents() {
        AtomicBoolean survived = new AtomicBoolean();
        Mpi.RankBody body = mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            Window window = Window.allocate(mpi.world(), Datatype.BYTE, LONG);
            window.fence();
            if (mpi.world().rank() == 1) {
                mpi.world().recv(host(1, 0), 0, 0);
                throw new IllegalStateException("the target fails");
            }
            window.put(kernels.filledLater(LONG, 1), 1, 0);
            Request get = window.rget(kernels.filledLater(LONG, 2), 1, 0);
            window.accumulate(kernels.filledLater(1, 3), 1, 0, Op.SUM);
            Request behind = window.raccumulate(host(1, 4), 1, 0, Op.SUM);
            mpi.world().send(host(1, 0), 1, 0);

            assertThatThrownBy(get::await).isInstanceOf(PeerFailedException.class);
            assertThatThrownBy(behind::await).isInstanceOf(PeerFailedException.class);
            assertThatThrownBy(() -> window.flush(1)).isInstanceOf(PeerFailedException.class);
            assertThatThrownBy(() -> window.put(kernels.filledLater(1, 5), 1, 0))
                    .isInstanceOf(PeerFailedException.class);
            assertThatThrownBy(window::close).isInstanceOf(PeerFailedException.class);
            survived.set(true);
        };

        Throwable thrown = catchThrowable(() -> Mpi.runThreads(2, body));

        assertThat(thrown).hasMessage("the target fails");
        assertThat(survived).as(() -> Arrays.toString(thrown.getSuppressed())).isTrue();
    }

    @Test
    void mistakesThrowAtTheCallAndAFailedKernelAtTheFlush() {
        Mpi.runThreads(1, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            MpiBuffer memory = host(8, 0);
            MpiBuffer source = kernels.filledLater(8, 1);
            try (Window window = Window.create(mpi.world(), memory)) {
                assertThatThrownBy(() -> window.put(source, 0, 0)).hasMessageContaining("outside any epoch");
                window.fence();
                assertThatThrownBy(() -> window.put(source, 0, 1)).isInstanceOf(IndexOutOfBoundsException.class);

                window.put(source, 0, 0);
                try (var _ = StandIn.order("failed-events", 700)) {
                    kernels.stream().finishKernel();
                    assertThatThrownBy(() -> window.flush(0)).hasMessageContaining("ILLEGAL_ADDRESS");
                }
            }
            assertFilled(memory, 0);
        });
    }
}
