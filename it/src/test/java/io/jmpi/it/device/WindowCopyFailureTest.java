package io.jmpi.it.device;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.Window;
import io.jmpi.it.contract.Network;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A window copies device memory outside the rank's lock, and must still report a driver's error as any other. */
class WindowCopyFailureTest {
    @ParameterizedTest
    @EnumSource(names = {"HOST", "DEVICE"})
    void aFailedCopyFailsItsAccessAndNothingElse(MemoryKind kindOfWindow) {
        new Network("the default", "sm", Map.of()).run(1, mpi -> {
            Device device = Device.of(Device.Vendor.CUDA, 1);
            try (Window window = Window.allocate(mpi.world(), Datatype.BYTE, 64, kindOfWindow, device);
                    MpiBuffer local = mpi.allocate(Datatype.BYTE, 64, MemoryKind.DEVICE, device)) {
                window.lock(0);
                try (var _ = StandIn.order("cuMemcpyAsync", 700)) {
                    window.put(local, 0, 0);
                    assertThatThrownBy(() -> window.flush(0)).hasMessageContaining("ILLEGAL_ADDRESS");
                    assertThatThrownBy(window.rget(local, 0, 0)::await).hasMessageContaining("ILLEGAL_ADDRESS");
                }
                window.put(StandIn.fill(local, 5), 0, 0);
                window.flush(0);
                window.get(StandIn.fill(local, 6), 0, 0);
                window.unlock(0);
                StandIn.check(local, 5);
            }
        });
    }
}
