package io.jmpi.it.device.flags;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** When memory is registered, and when that ends. The front refuses a registration that has gone stale. */
class RegistrationTest {
    private final Rig rig = Rig.efa();

    /** By address, EFA must not be left with memory that its owner may free. */
    @ParameterizedTest
    @CsvSource({"true, 3", "false, 6"})
    void aDeviceAllocationIsRegisteredOnceAndItsSuccessorAtTheSameAddressAnew(boolean byDmabuf, int registrations) {
        rig.front().refuse(Front.Way.DMABUF, byDmabuf ? 0 : 22);
        Set<Long> addresses = new HashSet<>();
        Journal journal = rig.run(mpi -> {
            for (int generation = 0; generation < 3; generation++) {
                if (mpi.world().rank() == 0) {
                    try (StandIn.Foreign memory = StandIn.allocate(Vendor.CUDA, 0, MemoryKind.DEVICE, Rig.BYTES)) {
                        addresses.add(memory.address());
                        moveTwice(mpi, memory::buffer, generation);
                    }
                } else {
                    moveTwice(mpi, () -> Payloads.empty(Rig.BYTES), generation);
                }
            }
        });

        assertThat(addresses).hasSize(1);
        assertThat(journal.registrationsOf(addresses.iterator().next(), Rig.BYTES))
                .filteredOn(Journal.Registered::succeeded)
                .hasSize(registrations);
    }

    @Test
    @SuppressWarnings("restricted")
    void borrowedHostMemoryIsNeverKept() {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment memory =
                    MemorySegment.ofAddress(arena.allocate(Rig.BYTES).address()).reinterpret(Rig.BYTES);

            Journal journal = rig.run(mpi -> moveTwice(
                    mpi,
                    () -> mpi.world().rank() == 0 ? MpiBuffer.of(memory, Datatype.BYTE) : Payloads.empty(Rig.BYTES),
                    0));

            assertThat(journal.registrationsOf(memory.address(), Rig.BYTES)).hasSize(2);
        }
    }

    @ParameterizedTest
    @CsvSource({"ofi.cache.entries, 2", "ofi.cache.size, 700k"})
    void theCacheKeepsToItsBoundsAndWhatIsRegisteredExplicitlyDoesNotCount(String setting, String bound) {
        rig.with(setting, bound).run(mpi -> {
            boolean sends = mpi.world().rank() == 0;
            Supplier<MpiBuffer> fresh = () -> sends
                    ? mpi.allocate(Datatype.BYTE, Rig.BYTES, MemoryKind.DEVICE, Device.of(Vendor.CUDA, 0))
                    : Payloads.empty(Rig.BYTES);
            MpiBuffer explicit = sends ? mpi.register(fresh.get()) : fresh.get();
            for (int i = 1; i <= 5; i++) {
                Rig.move(mpi, Rig.Layer.MTL, fresh.get(), i);
                Rig.move(mpi, Rig.Layer.MTL, explicit.slice(i, 100_000), i);
            }
            if (sends) {
                assertThat(openOnDevices()).hasSize(3);
                assertThat(rig.front().journal().registrationsOf(explicit.address(), Rig.BYTES))
                        .hasSize(1);
            }
        });
    }

    @Test
    void closingABufferEndsItsRegistration() {
        rig.run(mpi -> {
            if (mpi.world().rank() == 0) {
                try (StandIn.Foreign memory = StandIn.allocate(Vendor.ROCM, 1, MemoryKind.DEVICE, Rig.BYTES)) {
                    MpiBuffer registered = mpi.register(memory.buffer());
                    assertThat(openOnDevices()).hasSize(1);
                    registered.close();
                    mpi.world().iprobe(1, 0);
                    assertThat(openOnDevices()).isEmpty();
                }
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void aUsersOwnDmabufIsUsedAsGivenAndStaysOpen(Rig.Layer layer) {
        try (StandIn.Foreign memory = StandIn.allocate(Vendor.NEURON, 1, MemoryKind.DEVICE, Rig.BYTES);
                Arena arena = Arena.ofShared()) {
            MemorySegment results = arena.allocate(JAVA_LONG, 2);
            StandIn.callIn(
                    "libnrt.so.1",
                    "nrt_get_dmabuf_fd_v2",
                    memory.address(),
                    Rig.BYTES,
                    results.address(),
                    results.address() + 8);
            int fd = results.get(JAVA_INT, 0);

            Journal journal = rig.run(mpi -> {
                MpiBuffer own = mpi.world().rank() == 0
                        ? Payloads.empty(200_000)
                        : mpi.register(memory.buffer().slice(5000, 200_000), fd, 5000);
                Rig.move(mpi, layer, own, 1);
            });

            assertThat(journal.registrationsOf(memory.address(), Rig.BYTES))
                    .hasSize(layer == Rig.Layer.MTL ? 1 : 2)
                    .allSatisfy(each -> assertThat(List.of((long) each.fd(), each.offset(), each.length(), each.base()))
                            .containsExactly((long) fd, 5000L, 200_000L, memory.address()));
            assertThat((int) StandIn.callIn("libc.so.6", "close", fd)).isZero();
        }
    }

    private List<Journal.Registered> openOnDevices() {
        return rig.front().journal().open().stream()
                .filter(each -> each.iface() != 0)
                .toList();
    }

    private static void moveTwice(Mpi mpi, Supplier<MpiBuffer> wrapper, int generation) {
        Rig.move(mpi, Rig.Layer.MTL, wrapper.get(), 2 * generation + 1);
        Rig.move(mpi, Rig.Layer.MTL, wrapper.get(), 2 * generation + 2);
    }
}
