package io.jmpi.mtl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.sm.SmConfig;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sends and receives behind events that the test ends, in the states that a program cannot bring about at will. */
class StreamOrderTest {
    private static final SmConfig CRAMPED = new SmConfig(4 << 10, true, true);
    private static final int EAGER_LIMIT = 256;
    private static final int CREDIT = 2 << 10;
    private static final int SHORT = 8;
    private static final int LONG = 3000;

    /** A buffer with a kernel that has yet to fill it. */
    private static final class Buffer {
        final int[] values;
        final int filling;
        boolean filled;

        Buffer(int count, int filling) {
            this.values = new int[count];
            this.filling = filling;
        }

        void runKernel() {
            Arrays.fill(values, filling);
            filled = true;
        }

        Send send(Cluster cluster) {
            return send(cluster, 0);
        }

        Send send(Cluster cluster, int tag) {
            return cluster.engine(0)
                    .streamOrder()
                    .send(
                            () -> filled,
                            1,
                            0,
                            tag,
                            0,
                            Cluster.memoryOf(values),
                            0,
                            4L * values.length,
                            SendMode.NONBLOCKING);
        }

        Receive receive(Cluster cluster) {
            return receive(cluster, Engine.ANY_TAG);
        }

        Receive receive(Cluster cluster, int tag) {
            return cluster.engine(1)
                    .streamOrder()
                    .receive(() -> filled, 0, 0, tag, Cluster.memoryOf(values), 0, 4L * values.length);
        }
    }

    @Test
    void messagesKeepTheirOrderWhateverTheOrderOfTheirEvents() {
        for (int seed = 0; seed < 40; seed++) {
            try (Cluster cluster = cluster()) {
                exchangeAtRandom(cluster, new Random(seed), "seed " + seed);
            }
        }
    }

    private static void exchangeAtRandom(Cluster cluster, Random random, String description) {
        int[] counts = random.ints(60, 0, 3).map(i -> i == 0 ? LONG : SHORT).toArray();
        List<Operation> operations = new ArrayList<>();
        List<Buffer> received = new ArrayList<>();
        List<Buffer> unfilled = new ArrayList<>();
        for (int sent = 0; sent < counts.length || received.size() < counts.length || !unfilled.isEmpty(); ) {
            int step = random.nextInt(5);
            if (step == 0 && sent < counts.length) {
                Buffer out = prepare(new Buffer(counts[sent], ++sent), random, unfilled);
                operations.add(out.send(cluster));
            } else if (step == 1 && received.size() < counts.length) {
                received.add(prepare(new Buffer(counts[received.size()], -1), random, unfilled));
                operations.add(received.getLast().receive(cluster));
            } else if (step == 2 && !unfilled.isEmpty() && random.nextInt(3) == 0) {
                unfilled.remove(random.nextInt(unfilled.size())).runKernel();
            } else if (step == 3) {
                cluster.engine(random.nextInt(2)).poll();
            }
        }
        // A poll asks about only a few gates.
        operations.forEach(_ -> cluster.settle());

        assertThat(operations).as(description).allMatch(operation -> operation.status() == CompletionStatus.DONE);
        for (int i = 0; i < counts.length; i++) {
            assertThat(received.get(i).values).as(description).containsOnly(i + 1);
        }
        assertThat(cluster.engines).noneMatch(engine -> engine.dump().hasTransferInFlight());
    }

    private static Buffer prepare(Buffer buffer, Random random, List<Buffer> unfilled) {
        if (random.nextInt(3) == 0) {
            buffer.runKernel();
        } else {
            unfilled.add(buffer);
        }
        return buffer;
    }

    @Test
    void aPeersFailureEndsWhatNeedsItWithoutTheEvents() {
        try (Cluster cluster = cluster()) {
            Buffer arrived = new Buffer(SHORT, -1);
            Receive eager = arrived.receive(cluster);
            Receive held = new Buffer(LONG, -1).receive(cluster);
            Receive awaitingOffer = filled(LONG, -1).receive(cluster);
            filled(SHORT, 1).send(cluster);
            Send unanswered = filled(LONG, 2).send(cluster);
            Send matched = new Buffer(LONG, 3).send(cluster);
            Send unmatched = new Buffer(LONG, 4).send(cluster);
            cluster.settle();

            cluster.engine(0).peerFailed(1, "it was killed");
            cluster.engine(1).peerFailed(0, "it was killed");

            assertThat(List.of(held, awaitingOffer, unanswered, matched, unmatched))
                    .allMatch(operation -> operation.status() == CompletionStatus.PEER_FAILED);
            assertThat(eager.isDone()).isFalse();
            arrived.runKernel();
            cluster.settle();
            assertThat(eager.status()).isEqualTo(CompletionStatus.DONE);
            assertThat(arrived.values).containsOnly(1);
            assertThat(cluster.engines).noneMatch(engine -> engine.dump().hasTransferInFlight());
        }
    }

    @Test
    void stoppingEndsEveryOperationWithoutItsEvent() {
        try (Cluster cluster = cluster()) {
            Receive eager = new Buffer(SHORT, -1).receive(cluster);
            Receive held = new Buffer(LONG, -1).receive(cluster);
            filled(SHORT, 1).send(cluster);
            Send send = new Buffer(LONG, 2).send(cluster);
            cluster.settle();
            Receive posted = new Buffer(LONG, -1).receive(cluster);

            cluster.engines.forEach(engine -> engine.stop("it is over"));

            assertThat(List.of(eager, held, send, posted))
                    .allMatch(operation -> operation.status() == CompletionStatus.STOPPED);
        }
    }

    @Test
    void aMatchedSendThatIsDetachedBeforeItsEventFailsItsReceive() {
        try (Cluster cluster = cluster()) {
            Buffer out = new Buffer(LONG, 1);
            Receive receive = filled(LONG, -1).receive(cluster);
            Send send = out.send(cluster);
            cluster.settle();
            cluster.engine(0).cancel(send);
            cluster.settle();
            assertThat(send.isDone()).isFalse();

            cluster.engine(0).detach(send);
            out.runKernel();
            cluster.settle();

            assertThat(send.status()).isEqualTo(CompletionStatus.CANCELLED);
            assertThat(receive.status()).isEqualTo(CompletionStatus.TRANSFER_FAILED);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReceiveThatGivesUpLeavesItsMessageInItsPlace(boolean postedFirst) {
        try (Cluster cluster = cluster()) {
            Receive early = postedFirst ? filled(LONG, -1).receive(cluster, 7) : null;
            Buffer held = new Buffer(LONG, 2);
            filled(SHORT, 1).send(cluster, 8);
            Send send = held.send(cluster, 7);
            filled(SHORT, 3).send(cluster, 7);
            filled(LONG, 4).send(cluster, 8);
            cluster.settle();
            Receive receive = early != null ? early : filled(LONG, -1).receive(cluster, 7);

            giveUp(cluster, receive);
            Receive again = filled(LONG, -1).receive(cluster, 7);
            giveUp(cluster, again);

            assertThat(List.of(receive, again)).extracting(Receive::status).containsOnly(CompletionStatus.CANCELLED);
            held.runKernel();
            for (int value = 1; value <= 4; value++) {
                Buffer in = filled(LONG, -1);
                in.receive(cluster);
                cluster.settle();
                assertThat(in.values[0]).isEqualTo(value);
            }
            assertThat(send.status()).isEqualTo(CompletionStatus.DONE);
        }
    }

    @Test
    void aMessageThatIsGivenBackGoesToAPostedReceive() {
        try (Cluster cluster = cluster()) {
            Buffer held = new Buffer(LONG, 1);
            Buffer in = filled(LONG, -1);
            Receive first = filled(LONG, -1).receive(cluster);
            in.receive(cluster);
            held.send(cluster);
            cluster.settle();

            giveUp(cluster, first);
            held.runKernel();
            cluster.settle();

            assertThat(first.status()).isEqualTo(CompletionStatus.CANCELLED);
            assertThat(in.values).containsOnly(1);
        }
    }

    /** Each of these happens while the receiver's request to take the message back is on its way. */
    @ParameterizedTest
    @ValueSource(strings = {"short", "long", "claim", "event"})
    void aReceiveKeepsItsMessageIfALaterOneIsTakenOrTheEventComes(String meanwhile) {
        try (Cluster cluster = cluster()) {
            Buffer held = new Buffer(LONG, 1);
            Buffer in = filled(LONG, -1);
            Receive receive = in.receive(cluster);
            held.send(cluster);
            filled(meanwhile.equals("long") ? LONG : SHORT, 2).send(cluster);
            cluster.settle();
            if (meanwhile.equals("event")) {
                held.runKernel();
                cluster.engine(0).poll();
            }

            cluster.engine(1).detach(receive);
            switch (meanwhile) {
                case "short", "long" -> filled(LONG, -1).receive(cluster);
                case "claim" ->
                    assertThat(cluster.engine(1).probe(0, 0, 0, true)).isNotNull();
                default -> {}
            }
            cluster.settle();
            held.runKernel();
            cluster.settle();

            assertThat(receive.status()).isEqualTo(CompletionStatus.DONE);
            assertThat(in.values).containsOnly(1);
        }
    }

    private static void giveUp(Cluster cluster, Receive receive) {
        cluster.engine(1).cancel(receive);
        cluster.engine(1).detach(receive);
        cluster.settle();
    }

    /** The news reaches one rank first, and the other only when all frames have been answered. */
    @ParameterizedTest
    @CsvSource({"0, true", "1, true", "0, false", "1, false"})
    void aRevokeEndsMatchedMessagesWithoutTheirEvents(int first, boolean matchedBefore) {
        try (Cluster cluster = cluster()) {
            Receive eager = new Buffer(SHORT, -1).receive(cluster);
            filled(SHORT, 1).send(cluster);
            List<Operation> operations = List.of(
                    eager,
                    new Buffer(LONG, -1).receive(cluster),
                    filled(LONG, 2).send(cluster),
                    filled(LONG, -1).receive(cluster),
                    new Buffer(LONG, 3).send(cluster),
                    new Buffer(LONG, -1).receive(cluster),
                    new Buffer(LONG, 4).send(cluster));
            if (matchedBefore) {
                cluster.settle();
            }

            for (int rank : new int[] {first, 1 - first}) {
                cluster.engine(rank).revoke(1, 0, "it is revoked");
                cluster.settle();
            }

            assertThat(operations).extracting(Operation::status).containsOnly(CompletionStatus.REVOKED);
            assertThat(cluster.engines).noneMatch(engine -> engine.dump().hasTransferInFlight());
            assertThat(cluster.engines).allMatch(Engine::isHealthy);
        }
    }

    @Test
    void shortSendsEndWithoutTheirReceivesOnlyWithinTheCredit() {
        try (Cluster cluster = cluster()) {
            for (int round = 0; round < 2; round++) {
                List<Send> sends = new ArrayList<>();
                for (int i = 0; i < 40; i++) {
                    Buffer out = new Buffer(SHORT, i);
                    sends.add(out.send(cluster));
                    out.runKernel();
                    cluster.settle();
                }
                // Each takes 32 bytes, and 64 for its envelope.
                assertThat(sends).filteredOn(Send::isDone).hasSize(CREDIT / 96);

                for (int i = 0; i < sends.size(); i++) {
                    Buffer in = filled(SHORT, -1);
                    in.receive(cluster);
                    cluster.settle();
                    assertThat(in.values).containsOnly(i);
                }
                assertThat(sends).extracting(Send::status).containsOnly(CompletionStatus.DONE);
            }
        }
    }

    @Test
    void aShortSendOfConfinedMemoryEndsWithoutItsReceiveIfAnotherThreadOpensItsGate() throws InterruptedException {
        try (Cluster cluster = cluster();
                Arena arena = Arena.ofConfined()) {
            AtomicBoolean filled = new AtomicBoolean();
            Memory memory = new SegmentMemory(arena.allocate(SHORT));
            Send send = cluster.engine(0)
                    .streamOrder()
                    .send(filled::get, 1, 0, 0, 0, memory, 0, SHORT, SendMode.NONBLOCKING);
            filled.set(true);
            Thread.ofPlatform().start(cluster::settle).join();

            cluster.settle();

            assertThat(send.status()).isEqualTo(CompletionStatus.DONE);
        }
    }

    private static Buffer filled(int count, int value) {
        Buffer buffer = new Buffer(count, value);
        buffer.runKernel();
        return buffer;
    }

    private static Cluster cluster() {
        return new Cluster(2, CRAMPED, EAGER_LIMIT, CREDIT);
    }
}
