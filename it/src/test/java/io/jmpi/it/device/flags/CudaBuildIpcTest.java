package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.StandIn.Flavour;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Over libfabric's shm provider and its code for CUDA's IPC. Only {@code FI_HMEM_DEVICE_ONLY} has it open a handle. */
class CudaBuildIpcTest {
    private static final int START = 5000;

    @Test
    void onlyPlainDeviceMemoryGoesFromDeviceToDevice() {
        assertThat(job("--transport ofi -Djmpi.provider=shm")
                        .run()
                        .assertSuccess()
                        .lines())
                .containsExactly(
                        "MTL DEVICE PLAIN: ipc",
                        "BTL DEVICE PLAIN: ipc",
                        "MTL DEVICE VMM_ON_DEVICE: no ipc",
                        "BTL DEVICE VMM_ON_DEVICE: no ipc",
                        "MTL UNIFIED PLAIN: no ipc",
                        "BTL UNIFIED PLAIN: no ipc");
    }

    /** CUDA does not let a process open its own handles. */
    @Test
    void betweenThreadRanksTheProviderFailsTheCall() {
        Network shm = threads("ofi/shm", Map.of("transport", "ofi", "provider", "shm"));

        try (StandIn.Foreign from = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, Rig.BYTES);
                StandIn.Foreign to = StandIn.allocate(Vendor.CUDA, 1, MemoryKind.DEVICE, Rig.BYTES)) {
            assertThatThrownBy(() -> shm.run(
                            mpi -> mpi.world().send(from.buffer(), 1, 0),
                            mpi -> mpi.world().recv(to.buffer(), 0, 0)))
                    .isInstanceOf(MpiException.class);
        }
    }

    private static Network threads(String transport, Map<String, String> settings) {
        return new Network(transport, transport, settings)
                .with("CUDA", Map.of("libfabric", CudaBuild.EFA.library().toString()));
    }

    private static Jmpirun job(String options) {
        return Jmpirun.of(("-n 2 -XX:TieredStopAtLevel=1 " + options).split(" "))
                .env("JMPI_LIBFABRIC", CudaBuild.EFA.library().toString())
                .program(CudaBuildIpcTest.class);
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            move(mpi, MemoryKind.DEVICE, Flavour.PLAIN);
            move(mpi, MemoryKind.DEVICE, Flavour.VMM_ON_DEVICE);
            move(mpi, MemoryKind.UNIFIED, Flavour.PLAIN);
        }
    }

    private static void move(Mpi mpi, MemoryKind kind, Flavour flavour) {
        int rank = mpi.world().rank();
        for (Rig.Layer layer : Rig.Layer.values()) {
            // Left allocated, so that each move needs handles of its own.
            MpiBuffer own = StandIn.allocate(Vendor.CUDA, rank, kind, flavour, START + Rig.BYTES)
                    .buffer();
            List<Long> before = List.of(CudaBuild.imports(), CudaBuild.copiedBytes());
            mpi.world().barrier();
            Rig.move(mpi, layer, own.slice(START, Rig.BYTES), 1);
            long[] both = {CudaBuild.imports() - before.get(0), CudaBuild.copiedBytes() - before.get(1)};
            mpi.world().allReduce(MpiBuffer.of(both), Op.SUM);
            if (both[0] > 0) {
                assertThat(both[1]).as("one copy each way").isEqualTo(Rig.BYTES * (layer == Rig.Layer.MTL ? 1L : 2L));
            }
            if (rank == 0) {
                System.out.println(layer + " " + kind + " " + flavour + (both[0] > 0 ? ": ipc" : ": no ipc"));
            }
        }
    }
}
