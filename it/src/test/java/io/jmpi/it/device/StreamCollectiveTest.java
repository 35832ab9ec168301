package io.jmpi.it.device;

import static io.jmpi.it.device.HeldKernels.assertFilled;
import static io.jmpi.it.device.HeldKernels.host;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Op;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import io.jmpi.RevokedException;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Network;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Collectives whose buffers have a stream. */
class StreamCollectiveTest {
    /** A job may load the system's libfabric, after which later tests could not load the newer one. */
    @BeforeAll
    static void loadTheNewerLibfabricFirst() {
        Libfabrics.all();
    }

    @ParameterizedTest
    @EnumSource(names = {"DEVICE", "PINNED"})
    void everyFormFollowsTheEarlierKernelsAndNoOthers(MemoryKind kind) {
        for (Network network : List.of(Network.sm(), Network.tcp())) {
            network.run(2, mpi -> {
                // Makes the segment, and so opens the fast path.
                mpi.world().barrier();
                for (int bytes : new int[] {8, 100_000}) {
                    reduceInEveryForm(HeldKernels.on(mpi, Vendor.CUDA, kind), bytes);
                }
            });
        }
    }

    private static void reduceInEveryForm(HeldKernels kernels, int bytes) {
        Communicator world = kernels.mpi().world();
        MpiBuffer buffer = kernels.filledLater(bytes, 1);
        PersistentRequest persistent = world.allReduceInit(buffer, Op.SUM);
        kernels.finishWhenAwaited();
        world.allReduce(buffer, Op.SUM);
        assertFilled(buffer, 2);

        kernels.stream().queueFill(buffer, 2);
        Request request = world.iallReduce(buffer, Op.SUM);
        kernels.stream().queueKernel();
        world.barrier();
        kernels.assertHolds(request);
        kernels.stream().finishKernel();
        request.await();
        assertFilled(buffer, 4);

        kernels.stream().finishKernel();
        kernels.stream().queueFill(buffer, 3);
        kernels.assertHolds(persistent.start());
        kernels.stream().finishKernel();
        persistent.await();
        assertFilled(buffer, 6);
    }

    @Test
    void theStreamOfABlockInPlaceCountsToo() {
        Mpi.runThreads(2, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            int rank = mpi.world().rank();
            MpiBuffer all = RuntimeAccess.withoutStream(kernels.buffer(16, -1));
            MpiBuffer own = all.slice(8L * rank, 8).withStream(kernels.stream().handle());

            kernels.stream().queueFill(own, 1);
            kernels.finishWhenAwaited();
            mpi.world().allGatherv(own, List.of(all.slice(0, 8), all.slice(8, 8)));
            assertFilled(all, 1);

            kernels.stream().queueFill(all, 2);
            kernels.finishWhenAwaited();
            mpi.world().reduceScatter(all, own, Op.SUM);
            assertFilled(own, 4);
        });
    }

    @Test
    void aTimeoutOrARevocationEndsTheWaitForTheEvent() {
        Mpi.runThreads(2, mpi -> {
            MpiBuffer buffer = HeldKernels.on(mpi).filledLater(8, 1);
            try (Communicator copy = mpi.world().dup()) {
                Request request = copy.iallReduce(buffer, Op.SUM);
                mpi.world().barrier();
                copy.revoke();
                assertThatThrownBy(request::await).isInstanceOf(RevokedException.class);
            }
            try (Communicator alone = mpi.world().split(mpi.world().rank(), 0)) {
                assertThatThrownBy(() -> alone.allReduce(host(8, 0), buffer, Op.SUM, Duration.ofMillis(5)))
                        .isInstanceOf(MpiTimeoutException.class);
            }
            assertFilled(buffer, -1);
        });
    }

    @Test
    void aRankThatWaitsForAnEventIsNotIdle() {
        Mpi.runThreads(1, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi, Vendor.CUDA, MemoryKind.PINNED);
            var detector = RuntimeAccess.coreOf(mpi.world()).rank.idleDetector;
            Request request = mpi.world().iallReduce(kernels.filledLater(8, 1), Op.SUM);
            assertThat(detector.activity()).isNegative();

            kernels.stream().finishKernel();
            request.await();
            assertThat(detector.activity()).isNotNegative();
        });
    }
}
