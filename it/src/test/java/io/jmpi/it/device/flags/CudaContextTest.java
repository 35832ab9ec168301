package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import org.junit.jupiter.api.Test;

/** The efa provider calls {@code cudaMalloc} as it starts, which gives a thread without a context one on GPU 0. */
class CudaContextTest {
    @Test
    void eachRankHasAContextOnItsOwnGpuAlone() {
        assertThat(job("device").run().assertSuccess().lines())
                .containsExactlyInAnyOrder("rank 0: mask 1, pinned", "rank 1: mask 2, pinned");
    }

    @Test
    void withoutAcceleratorsNoRankHasOne() {
        assertThat(job("host")
                        .env("JMPI_ACCELERATORS", "none")
                        .run()
                        .assertSuccess()
                        .lines())
                .containsExactlyInAnyOrder("rank 0: mask 0", "rank 1: mask 0");
    }

    private static Jmpirun job(String memory) {
        return Jmpirun.of("-n", "2", "-XX:TieredStopAtLevel=1")
                .args(Network.of(CudaBuild.EFA).options())
                .program(CudaContextTest.class, memory);
    }

    public static void main(String[] args) {
        int rank;
        try (Mpi mpi = Mpi.init()) {
            rank = mpi.world().rank();
            MpiBuffer own = args[0].equals("host")
                    ? Payloads.empty(Rig.BYTES)
                    : mpi.allocate(Datatype.BYTE, Rig.BYTES, MemoryKind.DEVICE, Device.of(Vendor.CUDA, rank));
            for (Rig.Layer layer : Rig.Layer.values()) {
                Rig.move(mpi, layer, own, 1);
            }
        }
        // The provider's own trial is one pin.
        boolean pinned = CudaBuild.Pin.BY_DMABUF.count() > 1;
        System.out.println("rank " + rank + ": mask " + CudaBuild.contexts() + (pinned ? ", pinned" : ""));
    }
}
