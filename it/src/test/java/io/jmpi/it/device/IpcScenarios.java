package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Message;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Request;
import io.jmpi.TruncatedException;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.device.StandIn.Flavour;
import io.jmpi.it.device.StandIn.Foreign;
import io.jmpi.it.device.StandIn.Tally;
import io.jmpi.it.launch.Processes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Collective steps for two ranks of one host, which may be threads or processes. Rank r uses GPU r. */
record IpcScenarios(Mpi mpi, Vendor vendor, boolean processes) {
    static final int BYTES = 300_000;

    /** Rank 0's buffer goes into a new one of rank 1's, and the result is whether any of it went through the host. */
    boolean isStaged(MpiBuffer source, MemoryKind targetKind, int seed) {
        try (MpiBuffer target = mpi.allocate(Datatype.BYTE, source.byteSize(), targetKind, gpu())) {
            world().barrier();
            long before = crossedBytes();
            world().barrier();
            if (rank() == 0) {
                world().send(StandIn.fill(source, seed), 1, 0);
            } else {
                world().recv(target, 0, 0);
                StandIn.check(target, seed);
            }
            world().barrier();
            long crossed = crossedBytes() - before;
            world().barrier();
            return crossed > 0;
        }
    }

    void moveDirectly(MpiBuffer source, int seed) {
        assertThat(isStaged(source, MemoryKind.DEVICE, seed)).as("staged").isFalse();
    }

    void moveByStaging(MpiBuffer source, int seed) {
        assertThat(isStaged(source, MemoryKind.DEVICE, seed)).as("staged").isTrue();
    }

    /** The peer closes jmpi's own memory before that is freed. */
    void manyPayloadsCrossAtOnceThroughOneHandle() {
        int count = 40;
        long size = 50_001;
        long openings = openings();
        try (MpiBuffer out = allocate(count * size);
                MpiBuffer in = allocate(count * size)) {
            world().barrier();
            long crossed = crossedBytes();
            List<Request> requests = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                requests.add(world().isend(StandIn.fill(out.slice(i * size, size), 2 * i + peer()), peer(), 0));
                requests.add(world().irecv(in.slice(i * size, size), peer(), 0));
            }
            Request.awaitAll(requests);
            for (int i = 0; i < count; i++) {
                StandIn.check(in.slice(i * size, size), 2 * i + rank());
            }
            assertThat(crossedBytes()).isEqualTo(crossed);
            assertThat(openings() - openings).isEqualTo(processes ? 1 : 0);
            assertThat(openHandles()).isEqualTo(processes ? 1 : 0);
            world().barrier();
        }
        world().barrier();
        assertThat(openHandles()).isZero();
    }

    /** The last allocation is closed although nothing else is sent. */
    void aReusedAddressGivesTheNewData() {
        List<Long> addresses = new ArrayList<>();
        for (int seed = 1; seed <= 3; seed++) {
            try (Foreign memory = foreign(MemoryKind.DEVICE, Flavour.PLAIN, BYTES)) {
                addresses.add(memory.address());
                moveDirectly(memory.buffer(), seed);
            }
        }
        if (processes && rank() == 0) {
            assertThat(addresses).containsOnly(addresses.getFirst());
        }
        awaitNoOpenHandles();
    }

    /** The receiver's GPU knows nothing of the sender's default stream. */
    void theReadFollowsTheProgramsCopy() {
        try (MpiBuffer own = allocate(BYTES)) {
            if (rank() == 0) {
                StandIn.call("stand_in_default_copy", own.address(), BYTES, 9);
                world().send(own, 1, 0);
            } else {
                world().recv(own, 0, 0);
                assertThat(StandIn.behind(own).segment().toArray(JAVA_BYTE)).containsOnly(9);
            }
        }
    }

    void aLongMessageIsTruncated() {
        try (MpiBuffer own = StandIn.fill(allocate(BYTES), 5);
                MpiBuffer target = allocate(BYTES)) {
            if (rank() == 0) {
                world().send(own, 1, 0);
            } else {
                assertThatThrownBy(() -> world().recv(target.slice(0, BYTES / 2), 0, 0))
                        .isInstanceOf(TruncatedException.class);
                assertThat(StandIn.behind(target)
                                .segment()
                                .mismatch(StandIn.behind(own).segment()))
                        .isGreaterThanOrEqualTo(BYTES / 2);
                Payloads.checkZero(StandIn.behind(target.slice(BYTES / 2, BYTES / 2)));
            }
        }
    }

    /** The probe keeps the RTS, with its key, while the sender gives up and then reuses or frees its buffer. */
    void aWithdrawnSendFailsItsReceive(boolean freed) {
        Foreign memory = foreign(MemoryKind.DEVICE, Flavour.PLAIN, BYTES);
        moveDirectly(memory.buffer(), 1);
        if (rank() == 0) {
            Thread sender = Thread.currentThread();
            Thread.ofPlatform().daemon().start(() -> {
                world().recv(Payloads.empty(0), 1, 1);
                sender.interrupt();
            });
            assertThatThrownBy(() -> world().send(memory.buffer(), 1, 0)).isInstanceOf(MpiException.class);
            assertThat(Thread.interrupted()).isTrue();
            StandIn.fill(memory.buffer(), 2);
            if (freed) {
                memory.close();
            }
            world().barrier();
        } else {
            Message message = world().mprobe(0, 0, Duration.ofMinutes(1));
            world().send(Payloads.empty(0), 0, 1);
            world().barrier();
            assertThatThrownBy(() -> message.recv(memory.buffer())).isInstanceOf(MpiException.class);
        }
        world().barrier();
        if (rank() == 1 || !freed) {
            memory.close();
        }
    }

    void vmmMemoryGoesByItsDescriptors() {
        long handles = StandIn.tally(Tally.HANDLES);
        awaitNoOpenHandles();
        try (VmmMemory memory = new VmmMemory(rank(), 4)) {
            MpiBuffer overThree = memory.buffer().slice(VmmMemory.MAPPING_BYTES * 3 / 2, VmmMemory.MAPPING_BYTES * 2);
            moveDirectly(overThree, 1);
            if (rank() == 1) {
                assertThat(openHandles()).isEqualTo(3);
            }
            world().barrier();
            memory.replace(2);
            moveDirectly(overThree, 2);
            moveDirectly(memory.buffer().slice(VmmMemory.MAPPING_BYTES + 1, BYTES), 3);
            moveDirectly(overThree, 4);
        }
        awaitNoOpenHandles();
        assertThat(StandIn.tally(Tally.HANDLES)).isEqualTo(handles);
    }

    void unifiedMemoryAtEitherEndIsStaged() {
        long openings = openings();
        try (Foreign unified = foreign(MemoryKind.UNIFIED, Flavour.PLAIN, BYTES);
                MpiBuffer plain = allocate(BYTES)) {
            moveByStaging(unified.buffer(), 1);
            assertThat(isStaged(plain, MemoryKind.UNIFIED, 2)).isTrue();
        }
        assertThat(openings()).isEqualTo(openings);
    }

    void memoryThatCannotBeExportedIsStaged(Flavour flavour) {
        for (int seed = 1; seed <= 2; seed++) {
            try (Foreign memory = foreign(MemoryKind.DEVICE, flavour, BYTES)) {
                moveByStaging(memory.buffer(), seed);
            }
        }
    }

    /** For a job with {@code ipc.cache.entries=3} and {@code ipc.cache.size=8m}, and no open handles. */
    void openedHandlesStayWithinTheBounds() {
        assertOpenAfter(5, BYTES, 3);
        assertOpenAfter(3, 3 << 20, 2);
        assertOpenAfter(1, 9 << 20, 0);
        assertThat(StandIn.call("stand_in_most_open")).isEqualTo(rank() == 1 ? 3 : 1);
    }

    /** For a host that refuses to open memory. Each allocation would be tried if the refusal were forgotten. */
    void aRefusalIsTriedOnce() {
        long openings = openings();
        for (int seed = 1; seed <= 3; seed++) {
            try (MpiBuffer out = StandIn.fill(allocate(BYTES), seed + rank());
                    MpiBuffer in = allocate(BYTES)) {
                long crossed = crossedBytes();
                world().sendRecv(out, peer(), 0, in, peer(), 0);
                StandIn.check(in, seed + peer());
                assertThat(crossedBytes() - crossed).isGreaterThanOrEqualTo(BYTES);
            }
        }
        assertThat(openings() - openings).isLessThanOrEqualTo(1);
    }

    MpiBuffer allocate(long bytes) {
        return mpi.allocate(Datatype.BYTE, bytes, MemoryKind.DEVICE, gpu());
    }

    static long openHandles() {
        return StandIn.tally(Tally.OPENED_HANDLES);
    }

    static void await(String what, BooleanSupplier condition) {
        assertThatCode(() -> Processes.assertEventually(what, condition)).doesNotThrowAnyException();
    }

    private void assertOpenAfter(int buffers, long bytes, int kept) {
        List<MpiBuffer> all = new ArrayList<>();
        for (int i = 0; i < buffers; i++) {
            all.add(allocate(bytes));
            moveDirectly(all.getLast(), i);
        }
        long openings = openings();
        moveDirectly(all.getLast(), -1);
        if (rank() == 1) {
            assertThat(openings() - openings).isEqualTo(kept == 0 ? 1 : 0);
            await("the wait for " + kept + " open handles", () -> openHandles() == kept);
        }
        world().barrier();
        moveDirectly(all.getFirst(), -2);
        all.forEach(MpiBuffer::close);
        awaitNoOpenHandles();
    }

    private void awaitNoOpenHandles() {
        world().barrier();
        await("the wait for the handles to be closed", () -> openHandles() == 0);
        world().barrier();
    }

    private Foreign foreign(MemoryKind kind, Flavour flavour, long bytes) {
        return StandIn.allocate(vendor, rank(), kind, flavour, bytes);
    }

    private static long crossedBytes() {
        return StandIn.tally(Tally.BYTES_TO_HOST) + StandIn.tally(Tally.BYTES_TO_DEVICE);
    }

    private static long openings() {
        return StandIn.call("stand_in_openings");
    }

    /** A rank that sees only one GPU uses that. */
    private Device gpu() {
        return Device.of(vendor, Math.min(rank(), (int) StandIn.call("stand_in_gpus") - 1));
    }

    private Communicator world() {
        return mpi.world();
    }

    private int rank() {
        return world().rank();
    }

    private int peer() {
        return 1 - rank();
    }
}
