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
import io.jmpi.it.device.StandIn;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** With libfabric's shm provider as the transport, payloads between devices take that provider's IPC. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.jmpi.it.Libfabrics#all")
record IpcTest(Libfabrics.Installed installed) {
    @Test
    void manyPayloadsCrossAtOnceInBothDirections() {
        int count = 40;
        Journal journal = Rig.of(installed, "shm").run(mpi -> exchange(mpi, count));

        assertThat(journal.transfers()).filteredOn(Journal.Transfer::ipc).hasSize(2 * count);
    }

    private static void exchange(Mpi mpi, int count) {
        Communicator world = mpi.world();
        int peer = 1 - world.rank();
        int size = 100_000;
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
