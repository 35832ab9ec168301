package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.Window;
import io.jmpi.it.device.StandIn;
import org.junit.jupiter.api.Test;

/** {@code hipMemcpy} may return before its bytes have arrived. A fence must publish them all the same. */
class WindowStreamTest {
    @Test
    void aGetAfterAFenceSeesTheTargetsOwnCopy() {
        Rig.efa().run(mpi -> {
            Device device = Device.of(Device.Vendor.ROCM, 0);
            byte[] seen = new byte[Rig.BYTES];
            try (Window window = Window.allocate(mpi.world(), Datatype.BYTE, Rig.BYTES, MemoryKind.DEVICE, device)) {
                if (mpi.world().rank() == 0) {
                    StandIn.call("stand_in_default_copy", window.buffer().address(), Rig.BYTES, 7);
                }
                window.fence();
                if (mpi.world().rank() == 1) {
                    window.get(MpiBuffer.of(seen), 0, 0);
                }
                window.fence();
            }
            assertThat(seen).containsOnly(7 * mpi.world().rank());
        });
    }
}
