package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.device.StandIn;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Each step from dmabuf to address to staging, forced by a failure. */
@ParameterizedClass
@EnumSource
record FallbackTest(Rig.Layer layer) {
    private static final int EINVAL = 22;
    private static final int EFAULT = 14;

    /** What the sender's memory met with, and what was logged. */
    private record Outcome(List<String> attempts, List<String> log) {}

    @Test
    void aRefusedDmabufIsRetriedByAddress() {
        Rig rig = Rig.efa();
        rig.front().refuse(Front.Way.DMABUF, EINVAL);

        Outcome outcome = moveTwice(rig, Vendor.CUDA);

        assertThat(outcome.attempts).containsExactly("dmabuf refused", "address");
        assertThat(outcome.log)
                .singleElement()
                .asString()
                .contains("FI_HMEM_CUDA", "so it goes by address", "Invalid argument");
    }

    @Test
    void aRefusedAddressIsStaged() {
        Rig rig = Rig.efa();
        rig.front().refuse(Front.Way.DMABUF, EINVAL);
        rig.front().refuse(Front.Way.ADDRESS, EFAULT);

        Outcome outcome = moveTwice(rig, Vendor.CUDA);

        assertThat(outcome.attempts).containsExactly("dmabuf refused", "address refused");
        assertThat(outcome.log)
                .singleElement()
                .asString()
                .contains("FI_HMEM_CUDA", "by staging", "Invalid argument", "Bad address");
    }

    @Test
    void aDriverThatExportsNothingLeadsToTheAddress() {
        Map<Vendor, String> exports = Map.of(
                Vendor.CUDA,
                "cuMemGetHandleForAddressRange",
                Vendor.ROCM,
                "kernel-without-dmabuf",
                Vendor.LEVEL_ZERO,
                "level-zero-export",
                Vendor.NEURON,
                "nrt_get_dmabuf_fd_v2");
        exports.forEach((vendor, export) -> {
            // The front lets tcp stand for a NIC that takes any vendor's memory either way.
            Libfabrics.Installed newest = Libfabrics.all().getLast();
            assertThat(moveTwice(Rig.of(newest, "tcp"), vendor)).isEqualTo(new Outcome(List.of("dmabuf"), List.of()));
            try (var _ = StandIn.order(export, 801)) {
                Outcome outcome = moveTwice(Rig.of(newest, "tcp"), vendor);

                assertThat(outcome.attempts).containsExactly("address");
                assertThat(outcome.log)
                        .singleElement()
                        .asString()
                        .contains("FI_HMEM_", "by dmabuf, so it goes by address");
            }
        });
    }

    @Test
    void rocmOnEfaIsDmabufOrStaging() {
        Rig rig = Rig.efa();
        rig.front().refuse(Front.Way.DMABUF, EINVAL);

        Outcome outcome = moveTwice(rig, Vendor.ROCM);

        assertThat(outcome.attempts).containsExactly("dmabuf refused");
        assertThat(outcome.log)
                .singleElement()
                .asString()
                .contains("FI_HMEM_ROCR", "by staging", "Invalid argument", "only as a dmabuf");
    }

    @Test
    void theVariableTurnsDmabufOffForItsVendorAlone() {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom("FI_HMEM_CUDA_USE_DMABUF").address();
            StandIn.callIn("libc.so.6", "setenv", name, arena.allocateFrom("0").address(), 1);
            try {
                Outcome outcome = moveTwice(Rig.efa(), Vendor.CUDA);

                assertThat(outcome.attempts).containsExactly("address");
                assertThat(outcome.log).singleElement().asString().contains("FI_HMEM_CUDA_USE_DMABUF");
                assertThat(moveTwice(Rig.efa(), Vendor.ROCM).attempts).containsExactly("dmabuf");
            } finally {
                StandIn.callIn("libc.so.6", "unsetenv", name);
            }
        }
    }

    @Test
    void aProviderWithoutHmemStages() {
        Rig rig = Rig.efa();
        rig.front().refuseHmem();

        Outcome outcome = moveTwice(rig, Vendor.CUDA);

        assertThat(outcome.attempts).isEmpty();
        assertThat(outcome.log).singleElement().asString().contains("was built without CUDA");
    }

    @Test
    void cudaMemoryThatTheNicCannotReachIsStaged() {
        Rig rig = Rig.efa();
        rig.front().refusePeerAccess();

        Outcome outcome = moveTwice(rig, Vendor.CUDA);

        assertThat(outcome.attempts).as("the one trial that tells the cause").containsExactly("address");
        assertThat(outcome.log).singleElement().asString().contains("by staging", "no direct access");
    }

    @Test
    void deviceMemoryIsStagedWhenTheNicsRdmaIsTurnedOff() {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom("FI_EFA_USE_DEVICE_RDMA").address();
            StandIn.callIn("libc.so.6", "setenv", name, arena.allocateFrom("0").address(), 1);
            try {
                Outcome outcome = moveTwice(Rig.efa(), Vendor.CUDA);

                assertThat(outcome.attempts).isEmpty();
                assertThat(outcome.log).singleElement().asString().contains("FI_EFA_USE_DEVICE_RDMA");
            } finally {
                StandIn.callIn("libc.so.6", "unsetenv", name);
            }
        }
    }

    /** Also checks that no descriptor of the memory is left open, however its registrations went. */
    private Outcome moveTwice(Rig rig, Vendor vendor) {
        List<String> attempts = new ArrayList<>();
        return new Outcome(attempts, Rig.logOf(() -> attempts.addAll(attemptsOf(rig, vendor))));
    }

    private List<String> attemptsOf(Rig rig, Vendor vendor) {
        try (StandIn.Foreign from = StandIn.allocate(vendor, 1, MemoryKind.DEVICE, Rig.BYTES);
                StandIn.Foreign to = StandIn.allocate(vendor, 0, MemoryKind.DEVICE, Rig.BYTES)) {
            long descriptors = descriptorsOfDeviceMemory();
            long handles = StandIn.tally(StandIn.Tally.HANDLES);
            Journal journal = rig.run(mpi -> {
                // A start in the middle of a page, which a dmabuf cannot have.
                MpiBuffer own = (mpi.world().rank() == 0 ? from : to).buffer().slice(5000, Rig.BYTES - 5000);
                Rig.move(mpi, layer, own, 1);
                Rig.move(mpi, layer, own, 2);
            });
            assertThat(descriptorsOfDeviceMemory()).isEqualTo(descriptors);
            assertThat(StandIn.tally(StandIn.Tally.HANDLES)).isEqualTo(handles);
            return journal.registrationsOf(from.address(), from.length()).stream()
                    .map(each -> (each.byDmabuf() ? "dmabuf" : "address") + (each.succeeded() ? "" : " refused"))
                    .distinct()
                    .toList();
        }
    }

    private static long descriptorsOfDeviceMemory() {
        return Stream.of(new File("/proc/self/fd").listFiles())
                .filter(fd -> {
                    try {
                        return Files.readSymbolicLink(fd.toPath()).toString().contains("simulated-device");
                    } catch (IOException closedMeanwhile) {
                        return false;
                    }
                })
                .count();
    }
}
