package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The tcp provider takes no device memory, so a window stages it. A copy that is stuck must hold up nothing else. */
class StalledDeviceWindowTest {
    /** More fragments than may be staged at once. */
    private static final int BYTES = 5 << 20;

    @Test
    void messagesPassWhileAPutOrGetWaitsForItsDevice() {
        Network.ofiTcp().run(2, mpi -> {
            Communicator world = mpi.world();
            try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, BYTES);
                    Window window = Window.allocate(world, Datatype.BYTE, BYTES)) {
                if (world.rank() == 1) {
                    world.barrier();
                    world.barrier();
                    return;
                }
                MpiBuffer buffer = memory.buffer();
                window.lock(1);
                stallDuringBarrier(world, () -> window.rput(StandIn.fill(buffer, 1), 1, 0));
                window.flush(1);
                stallDuringBarrier(world, () -> window.rget(StandIn.fill(buffer, 2), 1, 0));
                window.unlock(1);
                Payloads.check(StandIn.behind(buffer), 1);
            }
        });
    }

    private static void stallDuringBarrier(Communicator world, Supplier<Request> access) {
        Request request;
        try (var _ = StandIn.order("stalled-events", 1)) {
            request = access.get();
            world.barrier();
            assertThat(request.test()).isFalse();
        }
        request.await();
    }
}
