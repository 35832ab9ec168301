package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** When a payload within a host goes from device to device, and what happens when that fails. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.jmpi.it.Libfabrics#all")
record IpcTest(Libfabrics.Installed installed) {
    @Test
    void manyPayloadsCrossAtOnceInBothDirections() {
        int count = 40;
        Journal journal = Rig.withinHost(installed).run(mpi -> exchange(mpi, count));

        assertThat(journal.transfers()).filteredOn(Journal.Transfer::ipc).hasSize(2 * count);
    }

    @Test
    void aFailedCopyIsDoneAgainByStagingAndNotTriedAgain() {
        Rig rig = Rig.withinHost(installed);
        rig.front().failIpc();

        List<String> log = Rig.logOf(() -> rig.run(mpi -> {
            exchange(mpi, 3);
            mpi.world().barrier();
            int attempts = rig.front().journal().transfers().size();
            exchange(mpi, 3);
            assertThat(rig.front().journal().transfers()).hasSize(attempts).isNotEmpty();
        }));

        assertThat(log).hasSize(2).allMatch(line -> line.matches("FI_HMEM_CUDA: .* by staging .* Invalid argument"));
    }

    @ParameterizedTest
    @CsvSource({"CUDA, UNIFIED, PLAIN", "ROCM, DEVICE, PLAIN", "CUDA, DEVICE, VMM_ON_DEVICE", "CUDA, PINNED, PLAIN"})
    void otherMemoryAtEitherEndIsStaged(Vendor vendor, MemoryKind kind, StandIn.Flavour flavour) {
        try (StandIn.Foreign plain = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, Rig.BYTES);
                StandIn.Foreign other = StandIn.allocate(vendor, 1, kind, flavour, Rig.BYTES)) {
            assertThat(Rig.withinHost(installed)
                            .move(Rig.Layer.MTL, plain.buffer(), other.buffer())
                            .transfers())
                    .isEmpty();
            assertThat(Rig.withinHost(installed)
                            .move(Rig.Layer.MTL, other.buffer(), plain.buffer())
                            .transfers())
                    .isEmpty();
        }
    }

    @Test
    void libfabricIsNotNeededBeforeTheFirstSuchPayloadAndItsAbsenceIsLogged() {
        Rig rig = Rig.withinHost(installed).with("libfabric", "/nowhere/libfabric.so.1");

        assertThat(Rig.logOf(() -> rig.move(Rig.Layer.MTL, Payloads.empty(Rig.BYTES), Payloads.empty(Rig.BYTES))))
                .isEmpty();
        assertThat(Rig.logOf(() -> rig.run(mpi -> exchange(mpi, 2))))
                .hasSize(2)
                .allMatch(line -> line.contains("Cannot load"));
    }

    private static void exchange(Mpi mpi, int count) {
        Communicator world = mpi.world();
        int peer = 1 - world.rank();
        int size = 50_000;
        Device gpu = Device.of(Vendor.CUDA, world.rank());
        MpiBuffer out = mpi.allocate(Datatype.BYTE, (long) count * size, MemoryKind.DEVICE, gpu);
        MpiBuffer in = mpi.allocate(Datatype.BYTE, (long) count * size, MemoryKind.DEVICE, gpu);
        List<Request> requests = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            requests.add(world.isend(StandIn.fill(out.slice((long) i * size, size), 2 * i + peer), peer, 0));
            requests.add(world.irecv(in.slice((long) i * size, size), peer, 0));
        }
        Request.awaitAll(requests);
        for (int i = 0; i < count; i++) {
            StandIn.check(in.slice((long) i * size, size), 2 * i + world.rank());
        }
    }
}
