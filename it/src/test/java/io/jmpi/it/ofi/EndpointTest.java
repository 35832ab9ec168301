package io.jmpi.it.ofi;

import static io.jmpi.it.ofi.Station.pollUntil;
import static io.jmpi.it.ofi.Station.post;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.it.Libfabrics;
import io.jmpi.ofi.CompletionHandler;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.mr.Registration;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Endpoints of real providers, several in this JVM. */
class EndpointTest {
    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void messagesOfEverySizeArriveBothWays(Fabric fabric) {
        try (Station a = fabric.open();
                Station b = fabric.open()) {
            long peer = a.meet(b);
            long back = b.endpoint.insert(a.endpoint.name());
            int limit = a.endpoint.limits().injectBytes();

            for (int length : new int[] {0, 1, limit, limit + 1, 16_385, 3 << 20}) {
                MemorySegment message = a.randomBytes(length);
                assertThat(a.deliver(message, peer, b).mismatch(message)).isEqualTo(-1);
                assertThat(b.deliver(message, back, a).mismatch(message)).isEqualTo(-1);
                assertThat(b.lengths).containsValue((long) length);
            }
            assertThat(a.errors).isEmpty();
            assertThat(a.endpoint.provider()).isEqualTo(fabric.provider());
            assertThat(a.endpoint.limits().messageBytes()).isGreaterThan(1L << 32);
            assertThat(a.endpoint.limits().sends()).isPositive();
            assertThat(a.endpoint.limits().receives()).isPositive();
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void injectedMessagesKeepTheirOrderAndFreeTheirBuffer(Fabric fabric) {
        try (Station a = fabric.open();
                Station b = fabric.open()) {
            long peer = a.meet(b);
            int count = 100;
            MemorySegment received = b.allocate(count * 4);
            for (int i = 0; i < count; i++) {
                b.receive(received.asSlice(i * 4, 4));
            }

            MemorySegment message = a.allocate(4);
            for (int i = 0; i < count; i++) {
                message.set(JAVA_INT, 0, i + 1);
                post(() -> a.endpoint.inject(message.address(), 4, peer), a, b);
            }
            pollUntil(() -> b.lengths.size() == count, a, b);

            assertThat(received.toArray(JAVA_INT))
                    .isSorted()
                    .doesNotHaveDuplicates()
                    .startsWith(1)
                    .endsWith(count);
            assertThat(a.lengths).as("completions of injects").isEmpty();
            long tooLong =
                    a.endpoint.inject(message.address(), a.endpoint.limits().injectBytes() + 1, peer);
            assertThat(a.endpoint.describe(tooLong)).isEqualTo("Message too long");
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void allBitsOfATagMatterAndAnUnmatchedReceiveCanBeCanceled(Fabric fabric) {
        try (Station a = fabric.open();
                Station b = fabric.open()) {
            long peer = a.meet(b);
            long tag = Long.MIN_VALUE | 5;
            MemorySegment message = a.randomBytes(100_000);
            MemorySegment buffer = b.allocate(100_000);
            long other = b.newContext();
            long exact = b.newContext();
            long send = a.newContext();

            post(() -> b.endpoint.receiveTagged(buffer.address(), 100_000, 0, 5, other), b);
            post(() -> b.endpoint.receiveTagged(buffer.address(), 100_000, 0, tag, exact), b);
            post(() -> a.endpoint.sendTagged(message.address(), 100_000, 0, peer, tag, send), a, b);
            pollUntil(() -> a.ended(send) && !b.lengths.isEmpty(), a, b);
            b.endpoint.cancel(other);
            pollUntil(() -> b.ended(other), b);

            assertThat(buffer.mismatch(message)).isEqualTo(-1);
            assertThat(b.lengths).containsOnlyKeys(exact);
            assertThat(b.errors).containsEntry(other, Abi.FI_ECANCELED);
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void untaggedReceiveCanBeCanceled(Fabric fabric) {
        try (Station station = fabric.open()) {
            long receive = station.receive(station.allocate(8));

            station.endpoint.cancel(receive);
            pollUntil(() -> station.ended(receive), station);

            assertThat(station.errors).containsEntry(receive, Abi.FI_ECANCELED);
            assertThat(station.endpoint.describe(Abi.FI_ECANCELED)).isEqualTo("Operation canceled");
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void handlerThatThrowsLosesNoLaterCompletion(Libfabrics.Installed installed) {
        Fabric fabric = new Fabric(installed, "shm");
        try (Station a = fabric.open();
                Station b = fabric.open()) {
            long peer = a.meet(b);
            MemorySegment message = a.allocate(8);
            a.deliver(message, peer, b);
            b.receive(b.allocate(8));
            long second = b.receive(b.allocate(8));
            post(() -> a.endpoint.inject(message.address(), 8, peer), a);
            post(() -> a.endpoint.inject(message.address(), 8, peer), a);

            assertThatThrownBy(() -> b.endpoint.poll(new Thrower())).hasMessage("planted");

            assertThat(b.endpoint.poll(b)).isOne();
            assertThat(b.lengths).containsEntry(second, 8L);
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void malformedNamesAreRefused(Fabric fabric) {
        try (Station station = fabric.open()) {
            byte[] name = station.endpoint.name();
            byte[] unterminated = new byte[300];
            Arrays.fill(unterminated, (byte) 'x');

            for (byte[] bad : List.of(
                    new byte[0],
                    Arrays.copyOf(name, name.length - 1),
                    Arrays.copyOf(name, name.length + 1),
                    Arrays.copyOf(unterminated, 301),
                    Arrays.copyOf(unterminated, name.length))) {
                assertThatThrownBy(() -> station.endpoint.insert(bad))
                        .isInstanceOf(OfiException.class)
                        .hasMessageContaining("peer's address");
            }
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void closedEndpointRefusesWork(Fabric fabric) {
        try (Station station = fabric.open()) {
            Endpoint endpoint = station.endpoint;
            long self = endpoint.insert(endpoint.name());
            long buffer = station.allocate(8).address();
            long context = station.receive(station.allocate(8));

            endpoint.close();
            endpoint.cancel(context);

            assertThat(List.of(
                            endpoint.inject(buffer, 8, self),
                            endpoint.send(buffer, 8, 0, self, context),
                            endpoint.receive(buffer, 8, 0, context),
                            endpoint.sendTagged(buffer, 8, 0, self, 1, context),
                            endpoint.receiveTagged(buffer, 8, 0, 1, context)))
                    .allMatch(result -> result < 0 && result != Endpoint.AGAIN);
            assertThat(endpoint.poll(station)).isZero();
            assertThatIllegalStateException().isThrownBy(() -> endpoint.insert(endpoint.name()));
            assertThatIllegalStateException()
                    .isThrownBy(() -> endpoint.registrar().registerHost(buffer, 8));
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void tcpEndpointClosesInTheMiddleOfAReceive(Libfabrics.Installed installed) {
        Fabric fabric = new Fabric(installed, "tcp");
        try (Station sender = fabric.open();
                Station receiver = fabric.open()) {
            long peer = sender.meet(receiver);
            // More than the sockets hold, so that one poll cannot move it all.
            MemorySegment message = sender.allocate(64 << 20).fill((byte) 1);
            MemorySegment buffer = receiver.allocate(message.byteSize());
            long receive = receiver.receive(buffer);
            long send = sender.newContext();
            post(() -> sender.endpoint.send(message.address(), message.byteSize(), 0, peer, send), sender, receiver);
            pollUntil(() -> buffer.get(JAVA_INT, 0) != 0, sender, receiver);
            assertThat(receiver.ended(receive)).isFalse();

            receiver.endpoint.shutDown(/* unfinished */ true);
            receiver.endpoint.close();

            assertThat(receiver.endpoint.poll(receiver)).isZero();
        }
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void softwareProvidersNeedNoRegistration(Fabric fabric) {
        try (Station station = fabric.open()) {
            long address = station.allocate(16).address();

            Registration registration = station.endpoint.registrar().registerHost(address, 8);

            assertThat(registration.descriptor()).isZero();
            assertThat(station.endpoint.registrar().registerHost(address + 8, 8))
                    .isSameAs(registration);
        }
    }

    /** Only hardware demands descriptors, but these providers accept them. */
    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void registeredMemoryCarriesMessages(Fabric fabric) throws ReflectiveOperationException {
        Registration leftOpen;
        try (Station station = fabric.open()) {
            Endpoint endpoint = station.endpoint;
            Object regions = field(endpoint, "regions").get(endpoint);
            field(regions, "needsDescriptors").set(regions, true);
            long self = endpoint.insert(endpoint.name());
            int length = 1 << 20;
            MemorySegment message = station.randomBytes(length);
            MemorySegment buffer = station.allocate(length);
            long send = station.newContext();
            long receive = station.newContext();

            leftOpen = endpoint.registrar().registerHost(buffer.address(), length);
            Registration source = endpoint.registrar().registerHost(message.address(), length);
            assertThat(source).isNotSameAs(leftOpen);
            post(() -> endpoint.receive(buffer.address(), length, leftOpen.descriptor(), receive), station);
            post(() -> endpoint.send(message.address(), length, source.descriptor(), self, send), station);
            pollUntil(() -> station.ended(send) && station.ended(receive), station);
            source.release();

            assertThat(buffer.mismatch(message)).isEqualTo(-1);
        }
        leftOpen.release();
    }

    @ParameterizedTest
    @MethodSource(Fabric.ALL)
    void threadsOpenExchangeAndCloseAtOnce(Fabric fabric) throws Exception {
        int ranks = 4;
        byte[][] names = new byte[ranks][];
        CyclicBarrier barrier = new CyclicBarrier(ranks);
        CountDownLatch busy = new CountDownLatch(ranks);
        List<Callable<Void>> bodies = new ArrayList<>();
        for (int i = 0; i < ranks; i++) {
            int rank = i;
            bodies.add(() -> {
                barrier.await();
                try (Station station = fabric.open()) {
                    names[rank] = station.endpoint.name();
                    barrier.await();
                    try {
                        exchangeWithAll(station, names);
                    } finally {
                        busy.countDown();
                    }
                    pollUntil(() -> busy.getCount() == 0, station);
                }
                return null;
            });
        }

        // Virtual threads, so that each endpoint moves between the threads that libfabric sees.
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Void> body : threads.invokeAll(bodies)) {
                body.get();
            }
        }
        assertThat(fabric.regions()).isEmpty();
    }

    private static void exchangeWithAll(Station station, byte[][] names) {
        int length = 200_000;
        MemorySegment message = station.randomBytes(length); // the same on every station
        List<MemorySegment> buffers = new ArrayList<>();
        for (int i = 0; i < names.length; i++) {
            buffers.add(station.allocate(length));
            station.receive(buffers.getLast());
        }
        for (byte[] name : names) {
            long peer = station.endpoint.insert(name);
            long send = station.newContext();
            post(() -> station.endpoint.send(message.address(), length, 0, peer, send), station);
        }
        pollUntil(() -> station.lengths.size() + station.errors.size() == 2 * names.length, station);

        assertThat(station.errors).isEmpty();
        assertThat(buffers).allMatch(buffer -> buffer.mismatch(message) == -1);
    }

    @ParameterizedTest
    @MethodSource(Fabric.LIBRARIES)
    void shmEndpointOutlivesItsSiblingAndOtherJobs(Libfabrics.Installed installed) {
        Fabric job = new Fabric(installed, "shm");
        Fabric otherJob = new Fabric(installed, "shm");
        try (Station survivor = job.open();
                Station sibling = job.open()) {
            long peer = survivor.meet(sibling);
            MemorySegment message = survivor.randomBytes(100_000);
            survivor.deliver(message, peer, sibling);
            // Taking this message writes to its sender's region.
            long back = sibling.endpoint.insert(survivor.endpoint.name());
            long send = sibling.newContext();
            post(() -> sibling.endpoint.send(message.address(), 100_000, 0, back, send), sibling, survivor);

            sibling.endpoint.close();
            otherJob.open().close();

            assertThat(otherJob.regions()).isEmpty();
            assertThat(job.regions()).hasSize(2);
            assertThat(survivor.endpoint.inject(message.address(), 8, peer)).isZero();
            long receive = survivor.receive(survivor.allocate(100_000));
            pollUntil(() -> survivor.ended(receive), survivor);
        }
        assertThat(job.regions()).isEmpty();
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static final class Thrower implements CompletionHandler {
        @Override
        public void completed(long context, long length) {
            throw new IllegalStateException("planted");
        }

        @Override
        public void failed(long context, int error) {
            throw new AssertionError("error " + error);
        }
    }
}
