package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Payloads;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each back end against its stand-in, through the API. */
class DriverTest {
    private static final int BYTES = 300_000;
    private static final List<MemoryKind> KINDS = List.of(MemoryKind.PINNED, MemoryKind.DEVICE, MemoryKind.UNIFIED);

    /** A long message loads the system's libfabric, after which later tests could not load the newer one. */
    @BeforeAll
    static void loadTheNewerLibfabricFirst() {
        Libfabrics.all();
    }

    static List<Vendor> gpus() {
        return StandIn.GPUS;
    }

    @ParameterizedTest
    @MethodSource("gpus")
    void theDriverSaysWhatAPointerIs(Vendor vendor) {
        for (MemoryKind kind : KINDS) {
            try (StandIn.Foreign memory = StandIn.allocate(vendor, 1, kind, BYTES)) {
                MpiBuffer inside = MpiBuffer.of(memory.segment().asSlice(4100, 64), Datatype.INT);

                assertThat(inside.kind()).isEqualTo(kind);
                // Level Zero's host memory belongs to no device.
                int ordinal = vendor == Vendor.LEVEL_ZERO && kind == MemoryKind.PINNED ? 0 : 1;
                assertThat(inside.device()).contains(Device.of(vendor, ordinal));
                assertThat(inside.address()).isEqualTo(memory.address() + 4100);
            }
        }
        assertThat(MpiBuffer.of(ByteBuffer.allocateDirect(8)).kind()).isEqualTo(MemoryKind.HOST);
    }

    @Test
    void rocmFiveHasOtherNumbersAndFailsOnHostMemory() {
        try (var _ = StandIn.order("rocm-5", 1)) {
            theDriverSaysWhatAPointerIs(Vendor.ROCM);

            assertThat((int) StandIn.callIn("libamdhip64.so", "hipGetLastError"))
                    .as("the error left for the program")
                    .isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"VMM_ON_DEVICE", "VMM_ON_HOST_NUMA", "POOLED"})
    void cudasMappedAndPooledMemoryIsADevicesThoughItClaimsToBeTheHosts(StandIn.Flavour flavour) {
        long handles = StandIn.tally(StandIn.Tally.HANDLES);
        try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 1, MemoryKind.DEVICE, flavour, BYTES)) {
            assertThat(memory.buffer().kind()).isEqualTo(MemoryKind.DEVICE);
            assertThat(memory.buffer().device()).contains(memory.device());
        }
        assertThat(StandIn.tally(StandIn.Tally.HANDLES)).isEqualTo(handles);
    }

    @ParameterizedTest
    @EnumSource(names = {"VMM_ON_HOST_NUMA", "POOLED"})
    void suchMemoryThatNoDeviceMayWriteIsTheHosts(StandIn.Flavour flavour) {
        try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.PINNED, flavour, BYTES)) {
            assertThat(memory.buffer().kind()).isEqualTo(MemoryKind.PINNED);
        }
    }

    @ParameterizedTest
    @MethodSource("gpus")
    @SuppressWarnings("restricted")
    void deviceMemoryCannotBeTouchedOrOverrun(Vendor vendor) {
        try (StandIn.Foreign memory = StandIn.allocate(vendor, 0, MemoryKind.DEVICE, BYTES)) {
            assertThatThrownBy(memory.buffer()::segment).hasMessageContaining("copyTo");
            assertThatThrownBy(() -> MpiBuffer.of(memory.segment().reinterpret(BYTES + 1), Datatype.BYTE))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("past the end");
            assertThatThrownBy(() -> MpiBuffer.of(memory.segment(), Datatype.BYTE, Device.of(Vendor.NEURON, 0)))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("not memory of Neuron");
        }
    }

    @Test
    @SuppressWarnings("restricted")
    void hostMemoryThatIsPinnedInPartIsTheHosts() {
        try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.PINNED, 100)) {
            assertThat(MpiBuffer.of(memory.segment().reinterpret(200), Datatype.BYTE)
                            .kind())
                    .isEqualTo(MemoryKind.HOST);
        }
    }

    @Test
    void allocatedBuffersAreZeroedCopyBetweenAllDevicesAndAreFreed() {
        long allocations = StandIn.tally(StandIn.Tally.ALLOCATIONS);
        Mpi.runThreads(1, mpi -> {
            MpiBuffer previous = Payloads.of(BYTES, 5);
            for (Device device : Device.all()) {
                for (MemoryKind kind : KINDS) {
                    if (device.canAllocate(kind)) {
                        MpiBuffer next = mpi.allocate(Datatype.BYTE, BYTES, kind, device);
                        Payloads.checkZero(StandIn.behind(next));
                        next.copyFrom(previous);
                        StandIn.check(next, 5);
                        previous = next;
                    }
                }
            }
            assertThat(StandIn.tally(StandIn.Tally.ALLOCATIONS)).isEqualTo(allocations + 18);
        });
        assertThat(StandIn.tally(StandIn.Tally.ALLOCATIONS)).isEqualTo(allocations);
    }

    @Test
    void theThreadKeepsItsOwnDevice() {
        Mpi.runThreads(1, mpi -> {
            mpi.allocate(Datatype.BYTE, BYTES, MemoryKind.DEVICE, Device.of(Vendor.ROCM, 1));
            mpi.allocate(Datatype.BYTE, BYTES, MemoryKind.DEVICE, Device.of(Vendor.CUDA, 1));
            MpiBuffer answer = mpi.allocate(Datatype.LONG, 1);

            StandIn.callIn("libamdhip64.so", "hipGetDevice", answer.address());
            assertThat(answer.segment().get(JAVA_LONG, 0)).isZero();
            assertThat((int) StandIn.callIn("libcuda.so.1", "cuCtxPopCurrent_v2", answer.address()))
                    .as("CUDA_ERROR_INVALID_CONTEXT")
                    .isEqualTo(201);
        });
    }

    @Test
    void aDriversRefusalIsNamed() {
        Mpi.runThreads(1, mpi -> {
            Device gpu = Device.of(Vendor.CUDA, 1);
            try (var _ = StandIn.order("cuMemAlloc_v2", 2)) {
                assertThatThrownBy(() -> mpi.allocate(Datatype.INT, 4, MemoryKind.DEVICE, gpu))
                        .isInstanceOf(MpiException.class)
                        .hasMessageContainingAll("CUDA device 1", "CUDA_ERROR_OUT_OF_MEMORY");
            }
            assertThatThrownBy(() -> Device.of(Vendor.CUDA, 2)).hasMessageContaining("it finds 2");
            assertThatThrownBy(() -> mpi.allocate(Datatype.INT, 4, MemoryKind.DEVICE, Device.of(Vendor.NEURON, 0)))
                    .hasMessageContaining("MpiBuffer.of");
        });
    }

    @Test
    void aBrokenDriverDoesNotPassDeviceMemoryOffAsTheHosts() {
        try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, BYTES);
                var _ = StandIn.order("cuPointerGetAttributes", 700)) {
            assertThatThrownBy(memory::buffer).isInstanceOf(MpiException.class).hasMessageContaining("ILLEGAL_ADDRESS");
        }
    }

    @ParameterizedTest
    @MethodSource("gpus")
    void aReductionWaitsForTheKernelThatFillsItsBuffer(Vendor vendor) {
        Mpi.runThreads(2, mpi -> {
            MpiBuffer gradients = mpi.allocate(Datatype.BYTE, BYTES, MemoryKind.DEVICE, Device.of(vendor, 1));
            long stream = StandIn.call("stand_in_stream", 1);
            StandIn.call("stand_in_queue_fill", stream, gradients.address(), BYTES, 3);
            MpiBuffer onStream = gradients.withStream(stream);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> mpi.world().allReduce(onStream, Op.SUM))
                    .hasCauseInstanceOf(InterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();

            // The kernel ends only once jmpi has been seen to wait for it.
            Thread.ofPlatform().daemon().start(() -> {
                while (StandIn.call("stand_in_polls", stream) < 10) {
                    LockSupport.parkNanos(1_000_000);
                }
                StandIn.call("stand_in_run", stream);
            });
            mpi.world().allReduce(onStream, Op.SUM);

            assertThat(StandIn.behind(gradients).segment().toArray(JAVA_BYTE)).containsOnly(6);
        });
    }

    @Test
    void hostMemoryStartsNoDriver() {
        String java = Path.of(System.getProperty("java.home"), "bin/java").toString();
        assertThat(Jmpirun.command(java, "--enable-native-access=ALL-UNNAMED")
                        .program(DriverTest.class)
                        .run()
                        .assertSuccess()
                        .lines())
                .containsExactly("HOST", "CUDA 3, HSA 100b, Level Zero 78000001");
    }

    /** Prints each driver's status, which should be its word for "not initialised". */
    public static void main(String[] args) {
        MpiBuffer buffer = MpiBuffer.of(ByteBuffer.allocateDirect(8));
        System.out.println(buffer.kind());
        System.out.printf(
                "CUDA %x, HSA %x, Level Zero %x%n",
                (int) StandIn.callIn("libcuda.so.1", "cuDeviceGetCount", buffer.address()),
                (int) StandIn.callIn("libhsa-runtime64.so.1", "hsa_system_get_info", 0, buffer.address()),
                (int) StandIn.callIn("libze_loader.so.1", "zeDriverGet", buffer.address()));
    }
}
