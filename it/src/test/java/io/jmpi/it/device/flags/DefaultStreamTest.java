package io.jmpi.it.device.flags;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.contract.Network;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.StandIn.Flavour;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code cudaMemcpy} and {@code hipMemcpy} may return before their bytes have arrived. jmpi must send the new ones. */
class DefaultStreamTest {
    @ParameterizedTest
    @CsvSource({"CUDA, PLAIN", "CUDA, VMM_ON_DEVICE", "ROCM, PLAIN"})
    void aSendFollowsTheProgramsCopy(Vendor vendor, Flavour flavour) {
        for (int bytes : new int[] {64, Rig.BYTES}) {
            try (StandIn.Foreign memory = StandIn.allocate(vendor, 0, MemoryKind.DEVICE, flavour, bytes)) {
                Network.sm().run(2, mpi -> copyAndSend(mpi, memory));
                Rig.efa().run(mpi -> copyAndSend(mpi, memory));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void theProgramsCopyDoesNotOverwriteALaterReceive(Vendor vendor) {
        Mpi.RankBody body = mpi -> {
            if (mpi.world().rank() == 0) {
                mpi.world().send(MpiBuffer.of(filled(Rig.BYTES, 2)), 1, 0);
                return;
            }
            MpiBuffer buffer = mpi.allocate(Datatype.BYTE, Rig.BYTES, MemoryKind.DEVICE, Device.of(vendor, 0));
            StandIn.call("stand_in_default_copy", buffer.address(), Rig.BYTES, 1);
            mpi.world().recv(buffer, 0, 0);
            StandIn.call("stand_in_drain_default_stream", StandIn.iface(vendor), 0);
            assertThat(Arrays.mismatch(StandIn.behind(buffer).segment().toArray(JAVA_BYTE), filled(Rig.BYTES, 2)))
                    .isEqualTo(-1);
        };
        Network.sm().run(2, body);
        Rig.efa().run(body);
    }

    /** A context keeps its flag, so each case needs a new process. Drivers before CUDA 12.1 cannot set the flag. */
    @ParameterizedTest
    @ValueSource(strings = {"cuCtxSetFlags=0", "cuCtxSetFlags=801"})
    void theFirstSendOfVmmMemoryFollowsTheProgramsCopy(String order) {
        Jmpirun.java()
                .env("STAND_IN_ORDER", order)
                .program(DefaultStreamTest.class)
                .run()
                .assertSuccess();
    }

    public static void main(String[] args) {
        for (Flavour flavour : new Flavour[] {Flavour.PLAIN, Flavour.VMM_ON_DEVICE}) {
            try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, flavour, 64)) {
                Mpi.runThreads(2, mpi -> copyAndSend(mpi, memory));
            }
        }
    }

    /** The first copy comes before jmpi has seen the memory, and the later ones find it registered. */
    private static void copyAndSend(Mpi mpi, StandIn.Foreign memory) {
        int bytes = (int) memory.length();
        if (mpi.world().rank() == 0) {
            StandIn.call("stand_in_default_copy", memory.address(), bytes, 1);
            MpiBuffer buffer = memory.buffer();
            mpi.world().send(buffer, 1, 0);
            StandIn.call("stand_in_default_copy", memory.address(), bytes, 2);
            mpi.world().send(buffer, 1, 0);
        } else {
            for (int value = 1; value <= 2; value++) {
                byte[] received = new byte[bytes];
                mpi.world().recv(MpiBuffer.of(received), 0, 0);
                assertThat(Arrays.mismatch(received, filled(bytes, value)))
                        .as("the first old byte after copy " + value)
                        .isEqualTo(-1);
            }
        }
    }

    private static byte[] filled(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }
}
