package io.jmpi.it.device.flags;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Drivers that the program loads itself, from a folder that is on no library path, once jmpi is running. */
class LateDriverTest {
    private static final String FRAMEWORKS_HIP = "framework/libamdhip64-f00d.so";

    @Test
    void aFrameworksOwnHipIsAskedBesideTheSystems() {
        scenario("beside").run().assertSuccess();
    }

    @Test
    void driversAreFoundOnAHostThatHadNoneAtTheStart() {
        scenario("alone").env("LD_LIBRARY_PATH", "").run().assertSuccess();
    }

    private static Jmpirun scenario(String name) {
        return Jmpirun.java().program(LateDriverTest.class, name, Jmpirun.ROOT.toString());
    }

    public static void main(String[] args) {
        Path drivers = Path.of(args[1], "it/target/doubles/drivers");
        if (args[0].equals("beside")) {
            System.setProperty("jmpi.test.root", args[1]);
            besideTheSystems(drivers);
        } else {
            Mpi.runThreads(2, mpi -> {
                if (mpi.world().rank() == 0) {
                    alone(drivers);
                }
                mpi.world().barrier();
                sendDirectly(mpi);
            });
        }
    }

    private static void besideTheSystems(Path drivers) {
        try (StandIn.Foreign systems = StandIn.allocate(Vendor.ROCM, 0, MemoryKind.DEVICE, Rig.BYTES)) {
            MpiBuffer other = systems.buffer();
            MemorySegment memory = allocate(drivers.resolve(FRAMEWORKS_HIP), "hipMalloc");
            MpiBuffer tensor = MpiBuffer.of(memory, Datatype.BYTE);

            assertThat(tensor.kind()).isEqualTo(MemoryKind.DEVICE);
            assertThat(tensor.device()).isEqualTo(other.device()).contains(Device.of(Vendor.ROCM, 0));
            assertThat(MpiBuffer.of(memory, Datatype.BYTE, systems.device()).kind())
                    .isEqualTo(MemoryKind.DEVICE);
            assertThat(Device.all())
                    .filteredOn(device -> device.vendor() == Vendor.ROCM)
                    .hasSize(2);

            // Neither copy of HIP can reach the other's memory, and libfabric knows only the system's.
            tensor.copyFrom(StandIn.fill(other, 3));
            StandIn.check(tensor, 3);
            Journal journal = Rig.efa().move(Rig.Layer.MTL, tensor, other);
            assertThat(journal.registrationsOf(tensor.address(), Rig.BYTES)).isEmpty();
            assertThat(journal.registrationsOf(other.address(), Rig.BYTES)).isNotEmpty();
        }
    }

    private static void alone(Path drivers) {
        assertThat(MpiBuffer.of(ByteBuffer.allocateDirect(8)).kind()).isEqualTo(MemoryKind.HOST);
        assertThat(Device.all()).isEmpty();
        roundTrip(allocate(drivers.resolve(FRAMEWORKS_HIP), "hipMalloc"), Vendor.ROCM);

        Path cuda = drivers.resolve("libcuda.so.1");
        StandIn.callIn(cuda.toString(), "cuInit", 0);
        StandIn.callIn(cuda.toString(), "cuCtxPushCurrent_v2", 1);
        roundTrip(allocate(cuda, "cuMemAlloc_v2"), Vendor.CUDA);
    }

    private static void sendDirectly(Mpi mpi) {
        int rank = mpi.world().rank();
        MpiBuffer own = mpi.allocate(Datatype.BYTE, Rig.BYTES, MemoryKind.DEVICE, Device.of(Vendor.CUDA, rank));
        long toHost = StandIn.tally(StandIn.Tally.BYTES_TO_HOST);
        if (rank == 0) {
            mpi.world().send(StandIn.fill(own, 4), 1, 0);
        } else {
            mpi.world().recv(own, 0, 0);
            StandIn.check(own, 4);
        }
        assertThat(StandIn.tally(StandIn.Tally.BYTES_TO_HOST)).isEqualTo(toHost);
    }

    private static void roundTrip(MemorySegment memory, Vendor vendor) {
        MpiBuffer tensor = MpiBuffer.of(memory, Datatype.BYTE);
        assertThat(tensor.device().map(Device::vendor)).contains(vendor);
        tensor.copyFrom(Payloads.of(Rig.BYTES, 7));
        StandIn.check(tensor, 7);
    }

    @SuppressWarnings("restricted")
    private static MemorySegment allocate(Path library, String function) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(JAVA_LONG);
            assertThat((int) StandIn.callIn(library.toString(), function, result.address(), Rig.BYTES))
                    .isZero();
            return MemorySegment.ofAddress(result.get(JAVA_LONG, 0)).reinterpret(Rig.BYTES);
        }
    }
}
