package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.StandIn.Flavour;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Memory that is not exactly one of the driver's allocations: part of a pool, or several mappings in a row. */
class PiecewiseMemoryTest {
    @ParameterizedTest
    @EnumSource
    void levelZerosPooledMemoryIsStagedBecauseItsDmabufIsTheWholePool(Rig.Layer layer) {
        try (StandIn.Foreign from = allocate(Vendor.LEVEL_ZERO, Flavour.POOLED);
                StandIn.Foreign to = allocate(Vendor.LEVEL_ZERO, Flavour.PLAIN)) {
            Journal journal = Rig.of(Libfabrics.all().getLast(), "tcp").move(layer, from.buffer(), to.buffer());

            assertThat(journal.registrationsOf(from.address(), Rig.BYTES)).isEmpty();
            assertThat(journal.registrationsOf(to.address(), Rig.BYTES))
                    .isNotEmpty()
                    .allMatch(each -> each.byDmabuf());
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRocmTensorMaySpanSeveralMappings(Rig.Layer layer) {
        try (StandIn.Foreign from = allocate(Vendor.ROCM, Flavour.VMM_ON_DEVICE);
                StandIn.Foreign to = allocate(Vendor.ROCM, Flavour.VMM_ON_DEVICE)) {
            MpiBuffer source = from.buffer().slice(5000, Rig.BYTES - 5000);
            MpiBuffer target = to.buffer().slice(0, Rig.BYTES - 5000);
            Rig.efa().move(layer, source, target);

            target.copyFrom(StandIn.fill(source, 9));
            StandIn.check(target, 9);
        }
    }

    @Test
    @SuppressWarnings("restricted")
    void itMayNotRunPastTheLastMapping() {
        try (StandIn.Foreign memory = allocate(Vendor.ROCM, Flavour.VMM_ON_DEVICE)) {
            assertThatThrownBy(() -> MpiBuffer.of(memory.segment().reinterpret(Rig.BYTES + 1), Datatype.BYTE))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("leaves " + Rig.BYTES);
        }
    }

    private static StandIn.Foreign allocate(Vendor vendor, Flavour flavour) {
        return StandIn.allocate(vendor, 0, MemoryKind.DEVICE, flavour, Rig.BYTES);
    }
}
