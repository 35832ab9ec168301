package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.Rendezvous;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.device.StandIn;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** The shm provider hangs the peers of a killed process, so a job that must outlive one takes it only on request. */
class EmbeddedIpcTest {
    @Test
    void byDefaultPayloadsBetweenDevicesAreStaged() throws Exception {
        assertThat(usesTheProvider(Map.of())).isFalse();
    }

    @Test
    void namingOfiBringsTheProviderBack() throws Exception {
        assertThat(usesTheProvider(Map.of("transport", "sm,ofi"))).isTrue();
    }

    private static boolean usesTheProvider(Map<String, String> settings) throws Exception {
        Front front = Rig.withinHost(Libfabrics.all().getLast()).front();
        Mpi.Builder builder = Mpi.builder().set("libfabric", front.library().toString());
        settings.forEach(builder::set);
        try (StandIn.Foreign from = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, Rig.BYTES);
                StandIn.Foreign to = StandIn.allocate(Vendor.CUDA, 1, MemoryKind.DEVICE, Rig.BYTES);
                Rendezvous rendezvous = Rendezvous.open(2)) {
            FutureTask<Boolean> receiver = new FutureTask<>(() -> move(builder, rendezvous, 1, to), true);
            Thread.ofPlatform().daemon().start(receiver);
            move(builder, rendezvous, 0, from);
            receiver.get();
            return !front.journal().registrationsOf(to.address(), Rig.BYTES).isEmpty();
        } finally {
            front.reset();
        }
    }

    private static void move(Mpi.Builder builder, Rendezvous rendezvous, int rank, StandIn.Foreign memory) {
        try (Mpi mpi = builder.join(rendezvous.ticket(), rank)) {
            Rig.move(mpi, Rig.Layer.MTL, memory.buffer(), 1);
        }
    }
}
