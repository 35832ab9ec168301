package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.accelerator.DeviceEvent;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.MemoryType;
import io.jmpi.accelerator.Vendor;
import io.jmpi.accelerator.select.Accelerators;
import io.jmpi.btl.memory.Copier;
import io.jmpi.btl.memory.DriverMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.memory.StagingBuffer;
import io.jmpi.btl.memory.StagingPool;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.PackedView;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NonBlocking;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Copies that are started and polled, as progress does under a rank's lock. */
class DeviceEventTest {
    private static final int BYTES = 2 * StagingPool.MAX_BYTES + 100;

    private final StagingPool pool = new StagingPool();
    private final List<DriverMemory> allocated = new ArrayList<>();
    private volatile Thread holder;
    private final NonBlocking.Lock lock = thread -> thread.equals(holder);

    @AfterEach
    void free() {
        allocated.forEach(DriverMemory::close);
        pool.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM", "LEVEL_ZERO"})
    void manyCopiesCompleteInOrderAndNotBeforeTheirEvents(Vendor vendor) {
        int count = 100;
        Memory memory = allocate(vendor, count);
        StagingBuffer staging = pool.take(memory.location(), count);
        byte[] bytes = random(count);
        NativeMemory.view(staging.address(), count).copyFrom(MemorySegment.ofArray(bytes));

        List<DeviceEvent> events = new ArrayList<>();
        try (var _ = StandIn.order("stalled-events", 1)) {
            for (int i = 0; i < count; i++) {
                events.add(memory.startCopyFrom(staging.address() + i, i, 1));
            }
            assertThat(events).noneMatch(DeviceEvent::isDone);
            assertThat(contents(memory)).containsOnly(0);
        }
        pollUnderLock(events::getLast);

        try (var _ = StandIn.order("stalled-events", 1)) {
            assertThat(events).allMatch(DeviceEvent::isDone);
        }
        assertThat(contents(memory)).isEqualTo(bytes);
    }

    @Test
    void aCopyWorksBetweenAnyTwoKindsOfMemory() {
        byte[] bytes = random(BYTES);
        byte[] result = new byte[BYTES];
        List<Memory> chain = List.of(
                new SegmentMemory(MemorySegment.ofArray(bytes)),
                allocate(Vendor.CUDA, BYTES),
                allocate(Vendor.CUDA, BYTES),
                allocate(Vendor.ROCM, BYTES),
                new PackedView(allocate(Vendor.LEVEL_ZERO, 2 * BYTES), 0, new Layout.Run(0, 4).repeated(BYTES / 4, 8)),
                allocate(Vendor.LEVEL_ZERO, BYTES),
                new SegmentMemory(MemorySegment.ofArray(result)));

        for (int i = 1; i < chain.size(); i++) {
            Copier.copy(chain.get(i - 1), 0, chain.get(i), 0, BYTES);
        }

        assertThat(Arrays.mismatch(result, bytes)).isEqualTo(-1);
    }

    @Test
    void aFailedCopyThrowsAtEachPollAndTheNextOneWorks() {
        Memory memory = allocate(Vendor.CUDA, 64);
        long staging = pool.take(memory.location(), 64).address();
        NativeMemory.view(staging, 64).copyFrom(MemorySegment.ofArray(random(64)));
        long pageable = StandIn.tally(StandIn.Tally.PAGEABLE_COPIES);

        DeviceEvent copy = memory.startCopyFrom(staging, 0, 64);
        try (var _ = StandIn.order("failed-events", 700)) {
            assertThatThrownBy(copy::await).hasMessageContaining("ILLEGAL_ADDRESS");
        }

        assertThatThrownBy(copy::isDone).isInstanceOf(AcceleratorException.class);
        pollUnderLock(() -> memory.startCopyFrom(staging, 0, 64));
        assertThat(StandIn.tally(StandIn.Tally.PAGEABLE_COPIES)).isEqualTo(pageable);
        assertThat(contents(memory)).isEqualTo(random(64));
    }

    @Test
    void aStridedCopyThatIsRefusedHalfwayFailsOnlyWhenItsFirstRunsHaveEnded() {
        Memory memory = allocate(Vendor.CUDA, 64);
        Memory runsPastTheEnd = new PackedView(memory, 0, new Layout.Run(0, 24).repeated(2, 48));
        long staging = pool.take(memory.location(), 48).address();

        DeviceEvent copy;
        try (var _ = StandIn.order("stalled-events", 1)) {
            copy = runsPastTheEnd.startCopyTo(0, staging, 48);
            assertThat(copy.isDone()).isFalse();
        }

        assertThatThrownBy(copy::await).hasMessageContaining("cuMemcpyAsync");
    }

    @Test
    void memoryThatIsClosedDuringACopyIsFreedAfterItAndNotUnderTheLock() {
        DriverMemory memory = allocate(Vendor.CUDA, 64);
        memory.retain();
        DeviceEvent copy =
                memory.startCopyTo(0, pool.take(memory.location(), 64).address(), 64);
        long allocations = StandIn.tally(StandIn.Tally.ALLOCATIONS);

        memory.close();
        assertThat(StandIn.tally(StandIn.Tally.ALLOCATIONS)).isEqualTo(allocations);
        pollUnderLock(() -> copy);
        pollUnderLock(() -> {
            memory.release();
            return DeviceEvent.DONE;
        });

        while (StandIn.tally(StandIn.Tally.ALLOCATIONS) == allocations
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(1_000_000);
        }
        assertThat(StandIn.tally(StandIn.Tally.ALLOCATIONS)).isEqualTo(allocations - 1);
    }

    @Test
    void theProgramsCopiesHaveAnEvent() {
        DriverMemory memory = allocate(Vendor.ROCM, 64);
        StandIn.call("stand_in_default_copy", memory.range().address(), 64, 5);

        pollUnderLock(memory.location().requireDevice()::programsCopies);

        assertThat(contents(memory)).containsOnly(5);
    }

    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM"})
    void aMarkFollowsTheEarlierKernelsOfItsStreamAndNoOthers(Vendor vendor) {
        Accelerator device = Accelerators.ofProcess().device(vendor, 1);
        long own = device.createStream();
        long byDefault = StandIn.call("stand_in_default_stream", vendor == Vendor.CUDA ? 1 : 2, 1);
        for (long handle : new long[] {StandIn.Stream.on(1).handle(), own, 0}) {
            StandIn.Stream stream = new StandIn.Stream(handle == 0 ? byDefault : handle);
            stream.queueKernel();
            DeviceEvent first = device.markStream(handle);
            stream.queueKernel();
            DeviceEvent second = device.markStream(handle);
            assertPending(first);

            stream.finishKernel();
            pollUnderLock(() -> first);
            assertPending(second);
            stream.finishKernel();
            pollUnderLock(() -> second);
        }
        device.destroyStream(own);
    }

    /** Each case is given a stream of device 0. */
    @ParameterizedTest
    @EnumSource(names = {"CUDA", "ROCM", "LEVEL_ZERO"})
    void aStreamThatTakesNoEventIsPolledUntilItHasOnceBeenIdle(Vendor vendor) {
        StandIn.Stream stream = StandIn.Stream.on(0);
        stream.queueKernel();
        DeviceEvent mark = Accelerators.ofProcess()
                .device(vendor, vendor == Vendor.LEVEL_ZERO ? 0 : 1)
                .markStream(stream.handle());
        assertPending(mark);

        stream.finishKernel();
        pollUnderLock(() -> mark);

        stream.queueKernel();
        assertThat(mark.isDone()).isTrue();
    }

    @Test
    void marksThatNobodyPollsGiveTheirEventsBack() {
        Accelerator device = Accelerators.ofProcess().device(Vendor.CUDA, 1);
        StandIn.Stream busy = StandIn.Stream.on(1);
        busy.queueKernel();
        DeviceEvent pending = device.markStream(busy.handle());
        long events = StandIn.call("stand_in_events");

        long idle = StandIn.Stream.on(1).handle();
        for (int i = 0; i < 2000; i++) {
            device.markStream(idle);
        }

        assertThat(StandIn.call("stand_in_events") - events).isLessThan(200);
        assertPending(pending);
        busy.finishKernel();
        pollUnderLock(() -> pending);
    }

    @Test
    void anInterruptDoesNotEndAWaitAndIsKept() {
        Memory memory = allocate(Vendor.CUDA, 64);
        Memory array = new SegmentMemory(MemorySegment.ofArray(random(64)));

        Thread.currentThread().interrupt();
        Copier.copy(array, 0, memory, 0, 64);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(contents(memory)).isEqualTo(random(64));
    }

    private static void assertPending(DeviceEvent event) {
        for (int i = 0; i < 10; i++) {
            assertThat(event.isDone()).isFalse();
        }
    }

    private DriverMemory allocate(Vendor vendor, long bytes) {
        Accelerator device = Accelerators.ofProcess().device(vendor, 1);
        allocated.add(DriverMemory.allocate(new MemoryLocation(MemoryType.DEVICE_ONLY, device), bytes));
        return allocated.getLast();
    }

    private void pollUnderLock(Supplier<DeviceEvent> start) {
        NonBlocking.watch(lock);
        holder = Thread.currentThread();
        try {
            DeviceEvent event = start.get();
            while (!event.isDone()) {
                assertThat(Thread.currentThread().isInterrupted())
                        .as("timed out")
                        .isFalse();
            }
        } finally {
            holder = null;
        }
    }

    private static byte[] contents(Memory memory) {
        MemorySegment segment =
                NativeMemory.view(memory.range().address(), memory.range().length());
        return StandIn.behind(MpiBuffer.of(segment, Datatype.BYTE)).segment().toArray(JAVA_BYTE);
    }

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(length).nextBytes(bytes);
        return bytes;
    }
}
