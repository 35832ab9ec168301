package io.jmpi.it.device;

import static io.jmpi.it.device.HeldKernels.assertFilled;
import static io.jmpi.it.device.HeldKernels.host;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.PersistentRequest;
import io.jmpi.Request;
import io.jmpi.RevokedException;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Network;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Messages whose buffers have a stream. A missing event gives wrong data, and a wait for the whole stream hangs. */
class StreamMessageTest {
    private static final int SHORT = 64;
    private static final int LONG = 300_000;
    private static final int[] SIZES = {0, SHORT, LONG};

    /** A job may load the system's libfabric, after which later tests could not load the newer one. */
    @BeforeAll
    static void loadTheNewerLibfabricFirst() {
        Libfabrics.all();
    }

    static List<Arguments> routes() {
        List<Arguments> routes = new ArrayList<>();
        for (Network network : Network.FULL ? Network.all() : Network.sampled()) {
            routes.add(Arguments.of(network, Vendor.CUDA, MemoryKind.DEVICE));
            routes.add(Arguments.of(network, Vendor.CUDA, MemoryKind.PINNED));
        }
        routes.add(Arguments.of(Network.sm(), Vendor.ROCM, MemoryKind.DEVICE));
        routes.add(Arguments.of(Network.sm(), Vendor.CUDA, MemoryKind.UNIFIED));
        return routes;
    }

    @ParameterizedTest
    @MethodSource("routes")
    void aMessageFollowsTheEarlierKernelsAndNoOthers(Network network, Vendor vendor, MemoryKind kind) {
        network.run(2, mpi -> {
            for (int bytes : SIZES) {
                sendIsHeld(HeldKernels.on(mpi, vendor, kind), bytes);
                receiveIsHeld(HeldKernels.on(mpi, vendor, kind), bytes, false);
                receiveIsHeld(HeldKernels.on(mpi, vendor, kind), bytes, true);
                bothAreHeld(HeldKernels.on(mpi, vendor, kind), bytes);
            }
        });
    }

    /** Later messages pass it, and yet it keeps its place in the order of matching. */
    private static void sendIsHeld(HeldKernels kernels, int bytes) {
        Communicator world = kernels.mpi().world();
        if (world.rank() == 0) {
            Request send = world.isend(kernels.filledLater(bytes, 1), 1, 7);
            kernels.stream().queueKernel();
            world.send(host(SHORT, 2), 1, 7);
            kernels.meet();
            world.barrier();
            kernels.assertHolds(send);
            kernels.stream().finishKernel();
            send.await();
            return;
        }
        kernels.meet();
        MpiBuffer first = kernels.buffer(bytes, 0);
        MpiBuffer second = host(SHORT, 0);
        Request receive = world.irecv(first, 0, Communicator.ANY_TAG);
        world.recv(second, 0, Communicator.ANY_TAG);
        world.barrier();
        assertThat(receive.await().tag()).isEqualTo(7);
        assertFilled(first, 1);
        assertFilled(second, 2);
    }

    private static void receiveIsHeld(HeldKernels kernels, int bytes, boolean unexpected) {
        Communicator world = kernels.mpi().world();
        if (world.rank() == 0) {
            kernels.meet();
            Request send = world.isend(host(bytes, 1), 1, 7);
            world.send(host(SHORT, 2), 1, 7);
            kernels.meet();
            send.await();
            return;
        }
        if (unexpected) {
            kernels.meet();
            kernels.meet();
        }
        MpiBuffer first = kernels.filledLater(bytes, 9);
        Request receive = world.irecv(first, Communicator.ANY_SOURCE, 7);
        kernels.stream().queueKernel();
        if (!unexpected) {
            kernels.meet();
            kernels.meet();
        }
        MpiBuffer second = host(SHORT, 0);
        world.recv(second, 0, 7);
        kernels.assertHolds(receive);
        assertFilled(first, -1);
        kernels.stream().finishKernel();
        assertThat(receive.await().source()).isZero();
        assertFilled(first, 1);
        assertFilled(second, 2);
    }

    private static void bothAreHeld(HeldKernels kernels, int bytes) {
        Communicator world = kernels.mpi().world();
        MpiBuffer buffer = kernels.filledLater(bytes, 3 + world.rank());
        Request request = world.rank() == 0 ? world.issend(buffer, 1, 0) : world.irecv(buffer, 0, 0);
        kernels.meet();
        kernels.assertHolds(request);
        kernels.stream().finishKernel();
        request.await();
        assertFilled(buffer, 3);
    }

    @Test
    void aShortSendEndsAfterItsEventWithoutItsReceive() {
        Mpi.runThreads(2, mpi -> {
            for (MemoryKind kind : List.of(MemoryKind.DEVICE, MemoryKind.PINNED)) {
                HeldKernels kernels = HeldKernels.on(mpi, Vendor.CUDA, kind);
                int other = 1 - mpi.world().rank();
                MpiBuffer out = kernels.filledLater(SHORT, 5);
                Request send = mpi.world().isend(out, other, 0);
                kernels.stream().finishKernel();
                send.await();
                kernels.stream().queueFill(out, 6);
                kernels.finishWhenAwaited();
                mpi.world().send(out, other, 0);
                kernels.meet();

                for (int value : new int[] {5, 6}) {
                    MpiBuffer in = host(SHORT, 0);
                    mpi.world().recv(in, other, 0);
                    assertFilled(in, value);
                }
            }
        });
    }

    @Test
    void eachStartOfAPersistentRequestRecordsItsOwnEvent() {
        Mpi.runThreads(1, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            MpiBuffer out = kernels.filledLater(LONG, 0);
            MpiBuffer everyOtherRun = out.as(Datatype.vector(50, 1000, 2000, Datatype.BYTE), 0, 1);
            PersistentRequest send = mpi.world().sendInit(everyOtherRun, 0, 0);
            kernels.stream().finishKernel();
            for (int value = 1; value <= 2; value++) {
                MpiBuffer in = host(50_000, 0);
                kernels.stream().queueFill(out, value);
                send.start();
                Request receive = mpi.world().irecv(in, 0, 0);
                kernels.assertHolds(receive);
                kernels.stream().finishKernel();
                Request.awaitAll(send, receive);
                assertFilled(in, value);
            }
        });
    }

    @Test
    void aProbedMessageWaitsForTheEventOfItsReceive() {
        Mpi.runThreads(1, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            for (int bytes : SIZES) {
                mpi.world().send(host(bytes, 1), 0, 0);
                MpiBuffer in = kernels.filledLater(bytes, 9);
                Request receive = mpi.world().mprobe(0, 0).irecv(in);
                kernels.assertHolds(receive);
                kernels.stream().finishKernel();
                receive.await();
                assertFilled(in, 1);
            }
        });
    }

    @Test
    void aBlockingCallThatGivesUpBeforeItsEventHasDoneNothing() {
        Mpi.runThreads(1, mpi -> {
            Communicator self = mpi.world();
            HeldKernels kernels = HeldKernels.on(mpi, Vendor.CUDA, MemoryKind.PINNED);
            MpiBuffer buffer = kernels.filledLater(SHORT, 9);
            self.send(host(SHORT, 1), 0, 0);
            Duration brief = Duration.ofMillis(5);
            assertThatThrownBy(() -> self.send(buffer, 0, 1, brief)).isInstanceOf(MpiTimeoutException.class);
            assertThatThrownBy(() -> self.recv(buffer, 0, 0, brief))
                    .isInstanceOf(MpiTimeoutException.class)
                    .hasMessageContaining("stream");
            assertThatThrownBy(() -> self.sendRecv(host(1, 0), 0, 1, buffer, 0, 0, brief))
                    .isInstanceOf(MpiTimeoutException.class);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> self.recv(buffer, 0, 0)).hasCauseInstanceOf(InterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(self.iprobe(0, 1)).isEmpty();

            kernels.finishWhenAwaited();
            self.recv(buffer, 0, 0);
            assertFilled(buffer, 1);
        });
    }

    @Test
    void aRecvKeepsItsTimeoutWhileItsSendersStreamIsBusy() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            HeldKernels kernels = HeldKernels.on(mpi);
            for (int bytes : SIZES) {
                if (world.rank() == 0) {
                    Request send = world.isend(kernels.filledLater(bytes, 1), 1, 0);
                    kernels.meet();
                    kernels.meet();
                    kernels.stream().finishKernel();
                    send.await();
                    continue;
                }
                MpiBuffer in = host(bytes, 0);
                kernels.meet();
                assertThatThrownBy(() -> world.recv(in, 0, 0, Duration.ofMillis(5)))
                        .isInstanceOf(MpiTimeoutException.class);
                kernels.meet();
                world.recv(in, 0, 0);
                assertFilled(in, 1);
            }
        });
    }

    @Test
    void anUnmatchedOperationIsCancelledOrRevokedWithoutItsEvent() {
        Mpi.runThreads(1, mpi -> {
            MpiBuffer buffer = HeldKernels.on(mpi).filledLater(SHORT, 9);
            assertThat(mpi.world().isend(buffer, 0, 0).cancel()).isTrue();
            assertThat(mpi.world().iprobe(0, 0)).isEmpty();
            assertThat(mpi.world().irecv(buffer, 0, 0).cancel()).isTrue();
            try (Communicator copy = mpi.world().dup()) {
                Request receive = copy.irecv(buffer, 0, 0);
                copy.revoke();
                assertThatThrownBy(receive::await).isInstanceOf(RevokedException.class);
            }
        });
    }

    @Test
    void aRevokeEndsMatchedMessagesWhoseStreamsNeverEnd() {
        Mpi.runThreads(2, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            try (Communicator copy = mpi.world().dup()) {
                List<Request> requests;
                if (copy.rank() == 0) {
                    requests = List.of(copy.isend(kernels.filledLater(LONG, 1), 1, 0), copy.isend(host(LONG, 2), 1, 1));
                } else {
                    requests = List.of(
                            copy.mprobe(0, 0).irecv(host(LONG, 0)),
                            copy.mprobe(0, 1).irecv(kernels.filledLater(LONG, 9)));
                }
                kernels.meet();
                if (copy.rank() == 1) {
                    copy.revoke();
                }
                for (Request request : requests) {
                    assertThatThrownBy(request::await).isInstanceOf(RevokedException.class);
                }
            }
        });
    }

    @Test
    void aMessageThatHasArrivedOutlivesItsSender() {
        Network.sm().run(mpi -> mpi.world().send(host(SHORT, 1), 1, 0), mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            MpiBuffer in = kernels.filledLater(SHORT, 9);
            Request receive = mpi.world().irecv(in, 0, 0);
            Request unanswered = mpi.world().irecv(host(1, 0), 0, 1);
            while (!RuntimeAccess.hasLostItsPeer(unanswered)) {
                kernels.assertHolds(receive);
            }
            assertThat(unanswered.cancel()).isTrue();

            assertThat(RuntimeAccess.hasLostItsPeer(receive)).isFalse();
            kernels.stream().finishKernel();
            receive.await();
            assertFilled(in, 1);
        });
    }

    @Test
    void aKernelThatFailsFailsBothEndsOfItsMessage() {
        Mpi.runThreads(1, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            Request send = mpi.world().isend(kernels.filledLater(LONG, 1), 0, 0);
            Request receive = mpi.world().irecv(host(LONG, 0), 0, 0);
            try (var _ = StandIn.order("failed-events", 700)) {
                kernels.stream().finishKernel();
                assertThatThrownBy(send::await).hasMessageContaining("ILLEGAL_ADDRESS");
            }
            assertThatThrownBy(receive::await)
                    .isInstanceOf(MpiException.class)
                    .hasMessageContaining("could not be moved");
        });
    }

    @Test
    void aQueueOfLevelZeroIsPolledInTheBackground() {
        Mpi.runThreads(2, mpi -> bothAreHeld(HeldKernels.on(mpi, Vendor.LEVEL_ZERO, MemoryKind.DEVICE), LONG));
    }
}
