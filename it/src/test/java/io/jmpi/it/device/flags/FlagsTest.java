package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Window;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import io.jmpi.it.efa.SimulatedEfa;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What libfabric is told about each vendor's each kind of memory, by both layers. */
class FlagsTest {
    private static final long DEVICE_ONLY = Journal.FI_HMEM_DEVICE_ONLY;
    private static final long DMABUF = Journal.FI_MR_DMABUF;

    /** In place of flags: the memory itself is never registered. */
    private static final long STAGED = -1;

    /** In place of flags: it is registered as the host's, if at all. */
    private static final long AS_HOST = -2;

    static Stream<Arguments> cases() {
        Stream.Builder<Arguments> cases = Stream.builder();
        for (Rig.Layer layer : Rig.Layer.values()) {
            for (Vendor vendor : Vendor.values()) {
                for (MemoryKind kind : List.of(MemoryKind.DEVICE, MemoryKind.UNIFIED, MemoryKind.PINNED)) {
                    if (kind == MemoryKind.DEVICE || StandIn.GPUS.contains(vendor)) {
                        cases.add(Arguments.of(layer, vendor, kind));
                    }
                }
            }
        }
        return cases.build();
    }

    @ParameterizedTest
    @MethodSource("cases")
    void overEfa(Rig.Layer layer, Vendor vendor, MemoryKind kind) {
        // That provider takes all device memory for device-only, and does not serve Level Zero.
        long flags = kind == MemoryKind.PINNED
                ? AS_HOST
                : kind == MemoryKind.UNIFIED || vendor == Vendor.LEVEL_ZERO ? STAGED : DEVICE_ONLY | DMABUF;
        check(Rig.efa(new SimulatedEfa("2.6", true)), layer, vendor, kind, flags);
        // Without RDMA it cannot fill device memory, so a GPU's is staged.
        boolean staged = flags != AS_HOST && StandIn.GPUS.contains(vendor);
        check(Rig.efa(new SimulatedEfa("2.6", false)), layer, vendor, kind, staged ? STAGED : flags);
    }

    /** It has no dmabuf, and so no ROCm. Its RMA comes with atomics, which it does not offer for device memory. */
    @ParameterizedTest
    @MethodSource("cases")
    void overTheOldestEfa(Rig.Layer layer, Vendor vendor, MemoryKind kind) {
        boolean served = kind == MemoryKind.DEVICE && vendor != Vendor.LEVEL_ZERO && vendor != Vendor.ROCM;
        // The window's agent then sends a message, so the flags are seen all the same.
        check(
                Rig.efa(new SimulatedEfa("1.17", true)),
                layer,
                false,
                vendor,
                kind,
                kind == MemoryKind.PINNED ? AS_HOST : served ? DEVICE_ONLY : STAGED);
    }

    @ParameterizedTest
    @MethodSource("cases")
    void overShm(Rig.Layer layer, Vendor vendor, MemoryKind kind) {
        if (!StandIn.GPUS.contains(vendor)) {
            assertUnmovable(Rig.of(Libfabrics.all().getLast(), "shm"), layer, vendor);
            return;
        }
        long hostFlags = vendor == Vendor.LEVEL_ZERO ? Journal.FI_HMEM_HOST_ALLOC : AS_HOST;
        long flags = kind == MemoryKind.DEVICE ? DEVICE_ONLY : kind == MemoryKind.UNIFIED ? 0 : hostFlags;

        Journal journal = check(Rig.of(Libfabrics.all().getLast(), "shm"), layer, vendor, kind, flags);

        assertThat(journal.transfers().stream().anyMatch(Journal.Transfer::ipc)).isEqualTo(kind == MemoryKind.DEVICE);
    }

    @ParameterizedTest
    @MethodSource("cases")
    void withinAHostLibfabricIsGivenNoMemory(Rig.Layer layer, Vendor vendor, MemoryKind kind) {
        Rig byDefault = Rig.withinHost(Libfabrics.all().getLast());
        if (!StandIn.GPUS.contains(vendor)) {
            assertUnmovable(byDefault, layer, vendor);
            return;
        }

        assertThat(check(byDefault, layer, false, vendor, kind, STAGED).transfers())
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"VMM_ON_DEVICE", "POOLED"})
    void cudasMappedAndPooledMemoryCrossesEfaAsDeviceOnly(StandIn.Flavour flavour) {
        for (Rig.Layer layer : Rig.Layer.values()) {
            try (StandIn.Foreign from = StandIn.allocate(Vendor.CUDA, 1, MemoryKind.DEVICE, flavour, Rig.BYTES)) {
                assertThat(Rig.efa()
                                .move(layer, from.buffer(), Payloads.empty(Rig.BYTES))
                                .registrationsOf(from.address(), Rig.BYTES))
                        .isNotEmpty()
                        .allMatch(each -> each.flags() == (DEVICE_ONLY | DMABUF) && each.device() == 1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NEURON", "SYNAPSE_AI"})
    void evenAShortPayloadThatNoDriverCanCopyCrossesEfa(Vendor vendor) {
        for (Rig.Layer layer : Rig.Layer.values()) {
            try (StandIn.Foreign from = StandIn.allocate(vendor, 0, MemoryKind.DEVICE, 8);
                    StandIn.Foreign to = StandIn.allocate(vendor, 1, MemoryKind.DEVICE, 8)) {
                long origin = (layer == Rig.Layer.MTL ? to : from).address();
                assertThat(Rig.efa().move(layer, from.buffer(), to.buffer()).transfersOf(origin, 8))
                        .isNotEmpty();
            }
        }
    }

    private static void assertUnmovable(Rig rig, Rig.Layer layer, Vendor vendor) {
        try (StandIn.Foreign from = StandIn.allocate(vendor, 0, MemoryKind.DEVICE, Rig.BYTES);
                StandIn.Foreign to = StandIn.allocate(vendor, 1, MemoryKind.DEVICE, Rig.BYTES)) {
            rig.run(mpi -> {
                MpiBuffer own = (mpi.world().rank() == 0 ? from : to).buffer();
                if (layer == Rig.Layer.BTL) {
                    try (Window window = Window.create(mpi.world(), own)) {
                        window.fence();
                        window.put(own, 1 - mpi.world().rank(), 0);
                        assertThatThrownBy(window::fence).isInstanceOf(MpiException.class);
                    }
                } else if (mpi.world().rank() == 0) {
                    assertThatThrownBy(() -> mpi.world().send(own, 1, 0)).hasMessageContaining("only a NIC");
                } else {
                    assertThatThrownBy(() -> mpi.world().recv(own, 0, 0)).isInstanceOf(MpiException.class);
                }
            });
        }
    }

    private static Journal check(Rig rig, Rig.Layer layer, Vendor vendor, MemoryKind kind, long flags) {
        return check(rig, layer, layer == Rig.Layer.BTL, vendor, kind, flags);
    }

    /** The sender's memory is on device 1 and the receiver's on device 0, so that each must be named for itself. */
    private static Journal check(
            Rig rig, Rig.Layer layer, boolean oneSided, Vendor vendor, MemoryKind kind, long flags) {
        int first = vendor == Vendor.LEVEL_ZERO && kind == MemoryKind.PINNED ? 0 : 1;
        try (StandIn.Foreign from = StandIn.allocate(vendor, first, kind, Rig.BYTES);
                StandIn.Foreign to = StandIn.allocate(vendor, 0, kind, Rig.BYTES)) {
            Journal journal = rig.move(layer, from.buffer(), to.buffer());
            for (StandIn.Foreign memory : List.of(from, to)) {
                List<Journal.Registered> seen = journal.registrationsOf(memory.address(), memory.length());
                if (flags == STAGED) {
                    assertThat(seen).isEmpty();
                } else if (flags == AS_HOST) {
                    assertThat(seen).allMatch(each -> each.iface() == 0 && each.flags() == 0);
                } else {
                    assertThat(seen).isNotEmpty().allSatisfy(each -> {
                        assertThat(each.succeeded()).isTrue();
                        assertThat(each.flags()).isEqualTo(flags);
                        assertThat(each.iface()).isEqualTo(StandIn.iface(vendor));
                        assertThat(each.device()).isEqualTo(memory.device().ordinal());
                        boolean exposed = oneSided && memory.equals(to);
                        assertThat(each.writable()).isEqualTo(exposed);
                        assertThat(each.readable()).isEqualTo(exposed || rig.readsByRdma());
                    });
                }
            }
            if (flags >= 0) {
                boolean fetched = !oneSided && rig.readsByRdma();
                assertThat(journal.transfersOf((fetched ? to : from).address(), Rig.BYTES))
                        .extracting(Journal.Transfer::operation)
                        .containsAll(oneSided ? List.of("write", "read") : List.of(fetched ? "read" : "send"));
            }
            return journal;
        }
    }
}
