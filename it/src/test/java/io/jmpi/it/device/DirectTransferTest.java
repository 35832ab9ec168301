package io.jmpi.it.device;

import static io.jmpi.it.device.IpcScenarios.BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.PeerFailedException;
import io.jmpi.Rendezvous;
import io.jmpi.Request;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn.Flavour;
import io.jmpi.it.device.StandIn.Tally;
import io.jmpi.mtl.Engine;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Payloads between the GPUs of one host, which the receiver's device reads where they lie. */
class DirectTransferTest {
    private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1";

    @Test
    void betweenProcessesWithoutLibfabric() {
        Jmpirun.Result result = Jmpirun.of("-n", "2", "--transport", "sm", "-ea", QUICK_JVM)
                .args("-Djmpi.ipc.cache.entries=3", "-Djmpi.ipc.cache.size=8m")
                .env("JMPI_LIBFABRIC", "/nowhere/libfabric.so.1")
                .program(DirectTransferTest.class, "all")
                .run()
                .assertSuccess();

        assertThat(warningsIn(result))
                .satisfiesExactly(
                        pool -> assertThat(pool).contains("CUDA device 0", "from a pool", "cudaMalloc"),
                        vmm -> assertThat(vmm).contains("CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR"),
                        vmm -> assertThat(vmm).contains("ROCm device 0", "HIP's VMM calls"));
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void betweenThreadsByTheAddressItself(Vendor vendor) {
        assertThat(warningsOfThreads(vendor, ranks -> {
                    ranks.manyPayloadsCrossAtOnceThroughOneHandle();
                    ranks.aReusedAddressGivesTheNewData();
                    ranks.aLongMessageIsTruncated();
                    ranks.theReadFollowsTheProgramsCopy();
                    ranks.unifiedMemoryAtEitherEndIsStaged();
                }))
                .isEmpty();
    }

    @Test
    void aThreadNeverReadsWhatAWithdrawnSenderHasFreed() {
        assertThat(warningsOfThreads(Vendor.CUDA, ranks -> ranks.aWithdrawnSendFailsItsReceive(true)))
                .isEmpty();
    }

    @Test
    void threadsOnDifferentGpusMapVmmMemoryAgain() {
        assertThat(warningsOfThreads(Vendor.CUDA, IpcScenarios::vmmMemoryGoesByItsDescriptors))
                .isEmpty();
    }

    @Test
    void threadsReadAPoolOnlyOnItsOwnGpu() {
        assertThat(warningsOfThreads(Vendor.CUDA, ranks -> {
                    ranks.memoryThatCannotBeExportedIsStaged(Flavour.POOLED);
                    try (var pooled = StandIn.allocate(Vendor.CUDA, 1, MemoryKind.DEVICE, Flavour.POOLED, BYTES)) {
                        ranks.moveDirectly(pooled.buffer(), 3);
                    }
                }))
                .singleElement()
                .asString()
                .contains("from a pool");
    }

    @ParameterizedTest
    @CsvSource({
        "CUDA, no-peer-access, cuCtxEnablePeerAccess failed with CUDA_ERROR_PEER_ACCESS_UNSUPPORTED",
        "ROCM, no-peer-access, hipDeviceEnablePeerAccess failed",
        "CUDA, cuIpcGetMemHandle, cuIpcGetMemHandle failed",
        "ROCM, hipIpcGetMemHandle, HSA_ENABLE_IPC_MODE_LEGACY"
    })
    void aRefusalBetweenThreadsGivesOneWarning(Vendor vendor, String order, String cause) {
        try (var _ = StandIn.order(order, 1)) {
            assertThat(warningsOfThreads(vendor, IpcScenarios::aRefusalIsTriedOnce))
                    .singleElement()
                    .asString()
                    .contains("by staging", cause);
        }
    }

    @Test
    void ranksThatSeeOnlyTheirOwnGpuStageAndTheJobWarnsOnce() {
        Jmpirun.Result result = Jmpirun.of("-n", "1", QUICK_JVM, "-x", "STAND_IN_GPUS=0")
                .program(DirectTransferTest.class, "refused")
                .args(":", "-n", "1", QUICK_JVM, "-x", "STAND_IN_GPUS=1")
                .program(DirectTransferTest.class, "refused")
                .run()
                .assertSuccess();

        assertThat(warningsIn(result))
                .singleElement()
                .asString()
                .contains("cuIpcOpenMemHandle failed", "Let every rank see all the GPUs");
    }

    @Test
    void aSenderThatIsKilledDuringTheReadFailsTheReceive() {
        withWorker("send", (ranks, worker) -> {
            MpiBuffer buffer = ranks.allocate(BYTES);
            Request receive;
            try (var _ = StandIn.order("stalled-events", 1)) {
                receive = startRead(ranks.mpi(), buffer, 1);
                assertThat(IpcScenarios.openHandles()).isOne();
                worker.close();
                worker.await();
            }
            assertThatThrownBy(receive::await).isInstanceOf(PeerFailedException.class);
            IpcScenarios.await("the wait for the handle to be closed", () -> IpcScenarios.openHandles() == 0);
        });
    }

    /** The sender's program has its buffer back, and no news of a failure comes. */
    @ParameterizedTest
    @CsvSource({"stop, it has stopped", "give-up, could not be moved"})
    void aSenderThatEndsItsSendDuringTheReadFailsTheReceiveThoughItsProcessLives(String task, String cause) {
        withWorker(task, (ranks, worker) -> {
            MpiBuffer buffer = ranks.allocate(BYTES);
            Request receive;
            try (var _ = StandIn.order("stalled-events", 1)) {
                receive = startRead(ranks.mpi(), buffer, 1);
                ranks.mpi().world().send(Payloads.empty(0), 1, 1);
                worker.awaitLines("stopped", 1);
            }
            assertThatThrownBy(receive::await).hasMessageContaining(cause);
            worker.close();
            worker.await();
        });
    }

    /** A read of freed memory would end this JVM, as it would end the context of a real GPU. */
    @Test
    void aThreadThatFailsKeepsItsMemoryUntilTheReadHasEnded() {
        AtomicBoolean survived = new AtomicBoolean();
        CompletableFuture<Thread> sender = new CompletableFuture<>();
        Mpi.RankBody body = mpi -> {
            MpiBuffer buffer = new IpcScenarios(mpi, Vendor.CUDA, false).allocate(BYTES);
            mpi.world().barrier();
            if (mpi.world().rank() == 0) {
                sender.complete(Thread.currentThread());
                var _ = mpi.world().isend(buffer, 1, 0);
                mpi.world().recv(Payloads.empty(0), 1, 1);
                throw new IllegalStateException("the sender fails");
            }
            long allocations = StandIn.tally(Tally.ALLOCATIONS);
            Request receive;
            try (var _ = StandIn.order("stalled-events", 1)) {
                receive = startRead(mpi, buffer, 0);
                mpi.world().send(Payloads.empty(0), 0, 1);
                sender.join().join();
                assertThat(StandIn.tally(Tally.ALLOCATIONS)).isEqualTo(allocations);
            }
            assertThatThrownBy(receive::await).isInstanceOf(PeerFailedException.class);
            IpcScenarios.await("the wait for the free", () -> StandIn.tally(Tally.ALLOCATIONS) < allocations);
            survived.set(true);
        };

        Throwable thrown = catchThrowable(() -> Mpi.runThreads(2, body));

        assertThat(thrown).hasMessage("the sender fails");
        assertThat(survived).as(() -> Arrays.toString(thrown.getSuppressed())).isTrue();
    }

    @Test
    void aReceiverThatIsKilledDuringTheReadFailsTheSend() {
        withWorker("stall", (ranks, worker) -> {
            try (MpiBuffer buffer = ranks.allocate(BYTES)) {
                Request send = ranks.mpi().world().isend(buffer, 1, 0);
                worker.awaitLines("reading", 1);
                worker.close();
                assertThatThrownBy(send::await).isInstanceOf(PeerFailedException.class);
            }
        });
    }

    public static void main(String[] args) {
        switch (args[0]) {
            case "all" -> runAll();
            case "refused" -> {
                try (Mpi mpi = Mpi.init()) {
                    new IpcScenarios(mpi, Vendor.CUDA, true).aRefusalIsTriedOnce();
                }
            }
            case "stop" -> endDuringTheRead(engine -> engine.stop("the test says so"));
            case "give-up" -> endDuringTheRead(engine -> engine.peerFailed(0, "the test says so"));
            default -> workUntilKilled(args[0].equals("send"));
        }
    }

    private static void runAll() {
        try (Mpi mpi = Mpi.init()) {
            IpcScenarios cuda = new IpcScenarios(mpi, Vendor.CUDA, true);
            IpcScenarios rocm = new IpcScenarios(mpi, Vendor.ROCM, true);
            for (IpcScenarios ranks : List.of(cuda, rocm)) {
                ranks.manyPayloadsCrossAtOnceThroughOneHandle();
                ranks.openedHandlesStayWithinTheBounds();
                ranks.aLongMessageIsTruncated();
                ranks.unifiedMemoryAtEitherEndIsStaged();
                ranks.theReadFollowsTheProgramsCopy();
                ranks.aReusedAddressGivesTheNewData();
            }
            // The request to close the old memory then comes while the driver is about to refuse the new.
            try (var _ = StandIn.order("opening-millis", 150)) {
                cuda.aReusedAddressGivesTheNewData();
            }
            cuda.aWithdrawnSendFailsItsReceive(false);
            cuda.vmmMemoryGoesByItsDescriptors();
            cuda.memoryThatCannotBeExportedIsStaged(Flavour.POOLED);
            cuda.memoryThatCannotBeExportedIsStaged(Flavour.VMM_ON_DEVICE);
            rocm.memoryThatCannotBeExportedIsStaged(Flavour.VMM_ON_DEVICE);
            try (var _ = StandIn.order("rocm-5", 1)) {
                rocm.manyPayloadsCrossAtOnceThroughOneHandle();
            }

            // Rank 1 closes with a handle open, and rank 0 has one of a peer that leaves.
            int peer = 1 - mpi.world().rank();
            MpiBuffer kept = StandIn.allocate(Vendor.CUDA, 1 - peer, MemoryKind.DEVICE, BYTES)
                    .buffer();
            mpi.world().sendRecv(kept, peer, 0, cuda.allocate(BYTES), peer, 0);
            assertThat(IpcScenarios.openHandles()).isOne();
            mpi.world().barrier();
            if (peer == 1) {
                IpcScenarios.await("the wait for the peer to leave", () -> IpcScenarios.openHandles() == 0);
            }
        }
        IpcScenarios.await("the wait for the last handle", () -> IpcScenarios.openHandles() == 0);
    }

    private static void workUntilKilled(boolean sends) {
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET), 1)) {
            MpiBuffer buffer = new IpcScenarios(mpi, Vendor.CUDA, true).allocate(BYTES);
            if (sends) {
                mpi.world().send(buffer, 0, 0);
                return;
            }
            try (var _ = StandIn.order("stalled-events", 1)) {
                Request receive = mpi.world().irecv(buffer, 0, 0);
                IpcScenarios.await("the wait for the handle", () -> IpcScenarios.openHandles() == 1);
                System.out.println("reading");
                receive.await();
            }
        }
    }

    private static void endDuringTheRead(Consumer<Engine> end) {
        Mpi mpi = Mpi.join(System.getenv(Network.TICKET), 1);
        MpiBuffer buffer = new IpcScenarios(mpi, Vendor.CUDA, true).allocate(BYTES);
        Request send = mpi.world().isend(buffer, 0, 0);
        mpi.world().recv(Payloads.empty(0), 0, 1);
        end.accept(RuntimeAccess.coreOf(mpi.world()).engine);
        assertThatThrownBy(send::await).hasMessageContaining("the test says so");
        StandIn.fill(buffer, 2);
        System.out.println("stopped");
        while (true) {
            LockSupport.park(mpi);
        }
    }

    /** Returns once the read is on the device's stream. */
    private static Request startRead(Mpi mpi, MpiBuffer buffer, int source) {
        long copies = StandIn.tally(Tally.COPIES);
        Request receive = mpi.world().irecv(buffer, source, 0);
        IpcScenarios.await("the wait for the read", () -> StandIn.tally(Tally.COPIES) > copies);
        return receive;
    }

    /** This JVM is rank 0 of an embedded job with the default transports. */
    private static void withWorker(String task, BiConsumer<IpcScenarios, Jmpirun.Running> body) {
        Network network = new Network("the default", "sm", Map.of());
        try (Rendezvous rendezvous = Rendezvous.open(2);
                Jmpirun.Running worker = network.worker(rendezvous, "128m", DirectTransferTest.class, task);
                Mpi mpi = Mpi.join(rendezvous.ticket(), 0)) {
            body.accept(new IpcScenarios(mpi, Vendor.CUDA, true), worker);
        }
    }

    private static List<String> warningsOfThreads(Vendor vendor, Consumer<IpcScenarios> body) {
        List<String> log = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("io.jmpi.device");
        logger.setFilter(entry -> !log.add(entry.getMessage()));
        try {
            Network.sm().run(2, mpi -> body.accept(new IpcScenarios(mpi, vendor, false)));
            return log;
        } finally {
            logger.setFilter(null);
        }
    }

    private static List<String> warningsIn(Jmpirun.Result result) {
        return result.stderr()
                .lines()
                .filter(line -> line.contains("by staging"))
                .toList();
    }
}
