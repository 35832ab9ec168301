package io.jmpi.it.device.flags;

import static io.jmpi.it.device.flags.CudaBuild.EFA;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.device.StandIn.Flavour;
import io.jmpi.it.device.flags.CudaBuild.Pin;
import io.jmpi.it.efa.SimulatedEfa.Control;
import io.jmpi.it.efa.SimulatedEfa.Counter;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** CUDA's memory over libfabric's own code for it, by what the stand-in driver and the simulated NICs count. */
@ParameterizedClass
@EnumSource
record CudaBuildEfaTest(Rig.Layer layer) {
    private static final int BYTES = 4 << 20;

    /** A start in the middle of a later page, so that both the dmabuf and the payload in it have an offset. */
    private static final int START = 3 * 4096 + 1000;

    /** Enough to connect and to agree on a transfer. The payload would take 480 packets. */
    private static final int CONTROL_PACKETS = 150;

    /**
     * What one move of a payload took.
     *
     * @param direct how many bytes the NICs moved to and from the target's own memory
     * @param copies by the driver, for jmpi or for libfabric. The CPU would fault on device-only memory
     */
    private record Cost(long byDmabuf, long byAddress, long direct, long copies, long packets, List<String> log) {}

    /** As it starts, the provider registers some memory of its own. */
    @BeforeAll
    static void startTheProvider() {
        CudaBuild.overEfa().run(2, mpi -> mpi.world().barrier());
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "VMM_ON_DEVICE", "POOLED"})
    void aLargePayloadMovesByRdmaThroughADmabufAndIsNeverCopied(Flavour flavour) {
        Cost cost = move(MemoryKind.DEVICE, flavour);

        assertDirect(cost);
        assertThat(cost.byDmabuf).isGreaterThanOrEqualTo(2);
        assertThat(cost.byAddress).isZero();
        assertThat(cost.log).isEmpty();
    }

    @Test
    void aDmabufThatTheKernelRefusesIsRetriedByAddress() {
        try (var _ = Pin.BY_DMABUF.refuse()) {
            assertByAddress(move(MemoryKind.DEVICE, Flavour.PLAIN), "fi_mr_regattr");
        }
    }

    @Test
    void aDriverThatExportsNothingLeadsToTheAddress() {
        try (var _ = StandIn.order("cuMemGetHandleForAddressRange", 801)) {
            assertByAddress(move(MemoryKind.DEVICE, Flavour.PLAIN), "CUDA_ERROR_NOT_SUPPORTED");
        }
    }

    @Test
    void memoryThatTheKernelRefusesBothWaysIsStaged() {
        try (var _ = Pin.BY_DMABUF.refuse();
                var _ = Pin.BY_ADDRESS.refuse()) {
            Cost cost = move(MemoryKind.DEVICE, Flavour.PLAIN);

            assertStaged(cost);
            assertThat(cost.log).singleElement().asString().contains("by staging", "by dmabuf, ", "by address, ");
        }
    }

    @Test
    void unifiedMemoryIsStaged() {
        Cost cost = move(MemoryKind.UNIFIED, Flavour.PLAIN);

        assertStaged(cost);
        assertThat(cost.log).singleElement().asString().contains("unified memory as device-only");
    }

    @Test
    void everySizeCrossesBetweenADeviceAndTheHost() {
        try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 1, MemoryKind.DEVICE, BYTES)) {
            CudaBuild.overEfa().run(2, mpi -> {
                for (int size : new int[] {1, 8, 9000, 64 << 10, (64 << 10) + 1, Rig.BYTES, (1 << 20) + 1}) {
                    for (int holder = 0; holder < 2; holder++) {
                        boolean holds = mpi.world().rank() == holder;
                        Rig.move(mpi, layer, holds ? memory.buffer().slice(START, size) : Payloads.empty(size), size);
                    }
                }
            });
        }
    }

    private void assertDirect(Cost cost) {
        assertThat(cost.direct).isEqualTo(layer == Rig.Layer.MTL ? BYTES : 2L * BYTES);
        assertThat(cost.copies).isZero();
        assertThat(cost.packets).isLessThan(CONTROL_PACKETS);
    }

    private void assertByAddress(Cost cost, String reason) {
        assertDirect(cost);
        assertThat(cost.byDmabuf).isZero();
        assertThat(cost.byAddress).isGreaterThanOrEqualTo(2);
        assertThat(cost.log).singleElement().asString().contains("by dmabuf, so it goes by address", reason);
    }

    private static void assertStaged(Cost cost) {
        assertThat(List.of(cost.byDmabuf, cost.byAddress, cost.direct)).containsOnly(0L);
        assertThat(cost.copies).isPositive();
    }

    private Cost move(MemoryKind kind, Flavour flavour) {
        try (StandIn.Foreign from = StandIn.allocate(Vendor.CUDA, 1, kind, flavour, START + BYTES);
                StandIn.Foreign to = StandIn.allocate(Vendor.CUDA, 0, kind, flavour, START + BYTES)) {
            EFA.set(Control.WATCHED_START, to.address());
            EFA.set(Control.WATCHED_END, to.address() + to.length());
            long faults = EFA.count(Counter.KEY_FAULTS);
            Cost before = soFar();
            List<String> log = Rig.logOf(() -> CudaBuild.overEfa().run(2, mpi -> {
                MpiBuffer own = (mpi.world().rank() == 0 ? from : to).buffer();
                Rig.move(mpi, layer, own.slice(START, BYTES), 1);
            }));
            Cost after = soFar();

            assertThat(EFA.count(Counter.KEY_FAULTS)).isEqualTo(faults);
            assertThat(EFA.count(Counter.DMABUFS)).as("dmabufs left registered").isZero();
            return new Cost(
                    after.byDmabuf - before.byDmabuf,
                    after.byAddress - before.byAddress,
                    after.direct - before.direct,
                    after.copies - before.copies,
                    after.packets - before.packets,
                    log);
        } finally {
            EFA.set(Control.WATCHED_END, 0);
        }
    }

    private static Cost soFar() {
        return new Cost(
                Pin.BY_DMABUF.count(),
                Pin.BY_ADDRESS.count(),
                EFA.count(Counter.WATCHED_BYTES),
                StandIn.tally(StandIn.Tally.COPIES),
                EFA.count(Counter.SENDS),
                List.of());
    }
}
