package io.jmpi.it.device.flags;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Window;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.efa.SimulatedEfa;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A short source is free on return, even where the card reads a registered one late, as EFA's did before 2.0. */
class InjectTest {
    private static final int ROUNDS = 50;

    static List<Rig> rigs() {
        List<Rig> rigs = new ArrayList<>();
        SimulatedEfa.all().forEach(nic -> rigs.add(Rig.efa(nic)));
        for (Libfabrics.Installed installed : Libfabrics.all()) {
            rigs.add(Rig.of(installed, "tcp"));
            rigs.add(Rig.of(installed, "shm"));
        }
        return rigs;
    }

    @ParameterizedTest
    @MethodSource("rigs")
    void sendsAndPutsCarryWhatTheBufferHeldAtTheCall(Rig rig) {
        rig.front().spreadInjectFault();
        rig.run(InjectTest::overwriteEachSourceAtOnce);
    }

    @Test
    void theyDoOverLibfabricsOwnCodeForCuda() {
        CudaBuild.overEfa().run(2, InjectTest::overwriteEachSourceAtOnce);
    }

    private static void overwriteEachSourceAtOnce(Mpi mpi) {
        Communicator world = mpi.world();
        int peer = 1 - world.rank();
        try (StandIn.Foreign onDevice = StandIn.allocate(Vendor.CUDA, 1, MemoryKind.DEVICE, 256);
                Window window = Window.allocate(world, Datatype.BYTE, 256L * ROUNDS)) {
            MpiBuffer onHost = MpiBuffer.of(ByteBuffer.allocateDirect(256));
            for (MpiBuffer whole :
                    List.of(onHost, mpi.register(onHost), onDevice.buffer(), mpi.register(onDevice.buffer()))) {
                for (int size : new int[] {8, 256}) {
                    MpiBuffer source = whole.slice(0, size);
                    window.fence();
                    for (int i = 0; i < ROUNDS; i++) {
                        world.send(StandIn.fill(source, i), peer, 0);
                        window.put(StandIn.fill(source, -i), peer, 256L * i);
                    }
                    StandIn.fill(source, ROUNDS);
                    window.fence();
                    for (int i = 0; i < ROUNDS; i++) {
                        MpiBuffer received = Payloads.empty(size);
                        world.recv(received, peer, 0);
                        Payloads.check(received, i);
                        Payloads.check(window.buffer().slice(256L * i, size), -i);
                    }
                }
            }
        }
    }
}
