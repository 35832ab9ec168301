package io.jmpi.it.device;

import static io.jmpi.it.device.HeldKernels.assertFilled;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.device.StandIn.Tally;
import io.jmpi.runtime.comm.IdleDetector;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.train.GradientSynchronizer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Collectives on simulated GPUs that are slow or are given up, or whose memory goes while they run. */
class AbandonedCollectiveTest {
    /** Enough for the kernels that read the peers' buffers. */
    private static final int BLOCK = 40_000;

    /** The program may free its memory as soon as the call has thrown, and a thread rank reads it at that address. */
    @Test
    void aCallThrowsOnlyOnceTheKernelsOfItsProcessHaveLeftItsBuffers() {
        AtomicBoolean kernelMayEnd = new AtomicBoolean();
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            Communicator team = world.dup();
            MpiBuffer own = filled(mpi, Vendor.CUDA, BLOCK, world.rank() + 1);
            MpiBuffer all = filled(mpi, Vendor.CUDA, 2 * BLOCK, 0);
            StandIn.Stream stream = streamOfJmpi(own);
            long launches = StandIn.tally(Tally.LAUNCHES);
            world.barrier();
            if (world.rank() == 1) {
                stream.queueKernel();
                Request request = team.iallGather(own, all);
                try {
                    assertThatThrownBy(team::barrier).hasMessageContaining("rank 0 abandoned");
                    assertThat(request.test()).isFalse();
                    LockSupport.parkNanos(50_000_000);
                    kernelMayEnd.set(true);
                } finally {
                    stream.finishKernel();
                }
                assertThatThrownBy(request::await).hasMessageContaining("rank 0 abandoned");
            } else {
                Thread caller = Thread.currentThread();
                inBackground(() -> {
                    await(() -> StandIn.tally(Tally.LAUNCHES) == launches + 2);
                    caller.interrupt();
                });
                assertThatThrownBy(() -> team.allGather(own, all)).hasMessageContaining("was interrupted");
                assertThat(Thread.interrupted()).isTrue();
                assertThat(kernelMayEnd).isTrue();
            }
        });
    }

    @Test
    void aSlowRankDoesNotReturnWhatItHasReadFromABufferThatWasGivenUp() {
        Jmpirun.of("-n", "2", "-XX:TieredStopAtLevel=1")
                .program(AbandonedCollectiveTest.class)
                .run()
                .assertSuccess();
    }

    /** Rank 0 does its part of an allGather, gives up and reuses its buffer. Only then does rank 1's kernel run. */
    public static void main(String[] args) throws Exception {
        try (Mpi mpi = Mpi.init()) {
            Communicator world = mpi.world();
            Communicator team = world.dup();
            MpiBuffer own = filled(mpi, Vendor.CUDA, BLOCK, world.rank() + 1);
            MpiBuffer all = filled(mpi, Vendor.CUDA, 2 * BLOCK, 0);
            MpiBuffer signal = MpiBuffer.of(new byte[1]);
            Thread caller = Thread.currentThread();
            if (world.rank() == 0) {
                inBackground(() -> {
                    await(() -> StandIn.behind(all).segment().get(ValueLayout.JAVA_BYTE, BLOCK) == 2);
                    LockSupport.parkNanos(20_000_000);
                    caller.interrupt();
                });
            } else {
                StandIn.Stream stream = streamOfJmpi(own);
                stream.queueKernel();
                inBackground(() -> {
                    world.recv(signal, 0, 0);
                    stream.finishKernel();
                });
            }

            assertThatThrownBy(() -> team.allGather(own, all)).hasMessageContaining("was interrupted");

            if (Thread.interrupted()) {
                StandIn.behind(own).segment().fill((byte) -1);
                world.send(signal, 1, 0);
            }
            world.barrier();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, BLOCK})
    void aBufferFromAllocateMayBeClosedDuringACall(int count) {
        Mpi.builder().set("coll.sm", "false").runThreads(2, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            MpiBuffer in = mpi.allocate(Datatype.INT, count, MemoryKind.DEVICE, Device.of(Vendor.CUDA, 0));
            MpiBuffer out = kernels.buffer(in.byteSize(), 0);
            kernels.stream().queueFill(in, 1);
            Request request = mpi.world().iallReduce(in, out.as(Datatype.INT), Op.SUM);

            in.close();
            kernels.stream().finishKernel();

            request.await();
            assertFilled(out, 2);
        });
    }

    @Test
    @SuppressWarnings("restricted")
    void noKernelWritesToABufferWhoseArenaWasClosed() {
        Mpi.runThreads(2, mpi -> {
            HeldKernels kernels = HeldKernels.on(mpi);
            MpiBuffer memory = kernels.buffer(2 * BLOCK, 7);
            Request request;
            try (Arena arena = Arena.ofShared()) {
                MpiBuffer all = MpiBuffer.of(
                        MemorySegment.ofAddress(memory.address()).reinterpret(2 * BLOCK, arena, null), Datatype.BYTE);
                request = mpi.world().iallGather(kernels.filledLater(BLOCK, 1), all);
            }

            kernels.stream().finishKernel();

            assertThatThrownBy(request::await).hasMessageContaining("arena was closed");
            assertFilled(memory, 7);
        });
    }

    /** The function's result has yet to pass through pinned memory when the rank closes. */
    @Test
    void aRankThatClosesLeavesThePinnedMemoryOfAnotherThreadsCall() {
        CyclicBarrier bothInside = new CyclicBarrier(2);
        Mpi.runThreads(2, mpi -> {
            CompletableFuture<Void> entered = new CompletableFuture<>();
            CompletableFuture<Void> closed = new CompletableFuture<>();
            Op waiting = Op.commutative((_, _, _, _) -> {
                entered.complete(null);
                closed.join();
            });
            MpiBuffer values = filled(mpi, Vendor.ROCM, 1000, 1);
            CompletableFuture<Void> call = inBackground(() -> {
                try {
                    mpi.world().allReduce(values, waiting);
                } catch (MpiException stopped) {
                    assertThat(stopped).hasMessageContaining("closed");
                }
            });
            entered.join();
            bothInside.await();

            mpi.close();
            closed.complete(null);

            call.join();
        });
    }

    @Test
    void aRankThatClosesLeavesTheBucketThatAKernelIsPacking() {
        Mpi.runThreads(1, mpi -> {
            try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, 64)) {
                MpiBuffer floats = memory.buffer().as(Datatype.FLOAT);
                List<MpiBuffer> gradients = List.of(floats.slice(0, 8), floats.slice(8, 8));
                try (GradientSynchronizer synchronizer =
                        GradientSynchronizer.builder(mpi, mpi.world()).build(gradients)) {
                    StandIn.Stream stream = streamOfJmpi(floats);
                    long launches = StandIn.tally(Tally.LAUNCHES);
                    stream.queueKernel();
                    synchronizer.ready(1, gradients.get(1));
                    synchronizer.ready(0, gradients.get(0));
                    await(() -> StandIn.tally(Tally.LAUNCHES) > launches);

                    mpi.close();
                    stream.finishKernel();

                    assertThatThrownBy(synchronizer::await).hasMessageContaining("closed");
                }
                // A device whose kernel has touched freed memory refuses all later work.
                floats.copyTo(MpiBuffer.of(new float[16]));
            }
        });
    }

    /** The report of a deadlock needs every rank's activity to stand still. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRankThatWaitsForItsDeviceIsNotIdle(boolean blocking) {
        Mpi.runThreads(1, mpi -> {
            MpiBuffer in = filled(mpi, Vendor.CUDA, BLOCK, 1);
            MpiBuffer out = filled(mpi, Vendor.CUDA, BLOCK, 0);
            StandIn.Stream stream = streamOfJmpi(in);
            stream.queueKernel();
            CompletableFuture<Void> call = inBackground(() -> {
                if (blocking) {
                    mpi.world().allGather(in, out);
                } else {
                    mpi.world().iallGather(in, out).await();
                }
            });
            try {
                IdleDetector detector = RuntimeAccess.coreOf(mpi.world()).rank.idleDetector;
                await(detector::isWaiting);
                long before = detector.activity();
                await(() -> detector.activity() > before + 1);
            } finally {
                stream.finishKernel();
            }
            call.join();
            assertFilled(out, 1);
        });
    }

    /** Each rank has a GPU of its own. */
    private static MpiBuffer filled(Mpi mpi, Vendor vendor, int bytes, int value) {
        MpiBuffer buffer = mpi.allocate(
                Datatype.BYTE,
                bytes,
                MemoryKind.DEVICE,
                Device.of(vendor, mpi.world().rank()));
        StandIn.behind(buffer).segment().fill((byte) value);
        return buffer;
    }

    /** The stream on which jmpi launches its kernels for that buffer. Holding it back plays a GPU that is busy. */
    private static StandIn.Stream streamOfJmpi(MpiBuffer buffer) throws ReflectiveOperationException {
        Accelerator device = RuntimeAccess.refOf(buffer).memory.location().requireDevice();
        Method stream = device.getClass().getDeclaredMethod("streamForWork");
        stream.setAccessible(true);
        return new StandIn.Stream((long) stream.invoke(device));
    }

    private static CompletableFuture<Void> inBackground(Runnable work) {
        return CompletableFuture.runAsync(work, Thread.ofPlatform().daemon()::start);
    }

    private static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            LockSupport.parkNanos(1_000_000);
            assertThat(Thread.currentThread().isInterrupted()).as("timed out").isFalse();
        }
    }
}
