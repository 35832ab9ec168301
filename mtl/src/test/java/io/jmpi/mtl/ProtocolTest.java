package io.jmpi.mtl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.AllocatedMemory;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.btl.sm.SmBtl;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the API cannot show: which protocol a payload takes, when credit runs out, and what a broken peer can do. */
class ProtocolTest {
    private static final SmConfig SM = new SmConfig(256 << 10, true, true);
    private static final int LENGTH = 1 << 20;

    /** A single copy takes four frames, and the pipeline one for each fragment. */
    @ParameterizedTest
    @CsvSource({
        "allocated, allocated, true,  false, true",
        "heap,      allocated, true,  false, true",
        "allocated, heap,      true,  false, true",
        "native,    native,    true,  false, false",
        "native,    native,    false, true,  true",
        "allocated, allocated, false, true,  true",
        "heap,      native,    true,  true,  false",
        "native,    heap,      true,  true,  false",
        "allocated, allocated, false, false, false",
    })
    void aPayloadTakesTheBestPathThatIsAllowed(String from, String to, boolean mapped, boolean cma, boolean direct) {
        try (Cluster cluster = new Cluster(2, new SmConfig(256 << 10, mapped, cma), 1024, 1 << 20)) {
            Memory out = memory(from, cluster.heaps.get(0));
            Memory in = memory(to, cluster.heaps.get(1));
            out.segment().fill((byte) 5);
            Receive receive = cluster.engine(1).receive(0, 0, 0, in, 0, LENGTH, false);
            cluster.engine(0).send(1, 0, 0, 0, out, 0, LENGTH, SendMode.NONBLOCKING);
            int work = cluster.settle();
            assertThat(receive.status()).isEqualTo(CompletionStatus.DONE);
            assertThat(in.segment().mismatch(out.segment())).isEqualTo(-1);
            assertThat(work == 4).as("%d frames", work).isEqualTo(direct);
        }
    }

    @Test
    void aSenderOutOfCreditWaitsAndGetsItBack() {
        try (Cluster cluster = new Cluster(2, SM, 1024, 10 * (1024 + 64))) {
            Memory payload = Cluster.memoryOf(new int[256]);
            for (int round = 0; round < 3; round++) {
                List<Send> waiting = new ArrayList<>();
                for (int i = 0; i < 15; i++) {
                    waiting.add(cluster.engine(0).send(1, 0, 0, 0, payload, 0, 1024, SendMode.NONBLOCKING));
                }
                cluster.settle();
                waiting.removeIf(send -> send == null || send.isDone());
                // Credit comes back in batches of a quarter, so a little may still be with the receiver.
                assertThat(waiting).hasSizeBetween(5, round == 0 ? 5 : 7);
                for (int i = 0; i < 15; i++) {
                    cluster.engine(1).receive(0, 0, 0, payload, 0, 1024, false);
                }
                cluster.settle();
                assertThat(waiting).allMatch(send -> send.status() == CompletionStatus.DONE);
            }
        }
    }

    @Test
    void aSendThatIsDetachedFailsTheReceiveThatMatchedIt() {
        try (Cluster cluster = new Cluster(2, SM, 1024, 1 << 20)) {
            Receive receive = cluster.engine(1).receive(0, 0, 0, memory("native", null), 0, LENGTH, false);
            Send send = cluster.engine(0).send(1, 0, 0, 0, memory("native", null), 0, LENGTH, SendMode.BLOCKING);
            cluster.engine(0).cancel(send);
            cluster.engine(0).detach(send);
            assertThat(send.status()).isEqualTo(CompletionStatus.CANCELLED);
            cluster.settle();
            assertThat(receive.status()).isEqualTo(CompletionStatus.TRANSFER_FAILED);
        }
    }

    @Test
    void nonsenseFromAPeerNeitherStopsTheEngineNorWritesOutsideABuffer() {
        Random random = new Random(20261225);
        for (int round = 0; round < 600; round++) {
            try (SharedHeap heap = new SharedHeap();
                    SmBtl rogue = new SmBtl(SM, heap)) {
                SmBtl btl = new SmBtl(SM, heap);
                Engine engine = new Engine(Cluster.config(heap, 16, 1 << 20), List.of(btl), (_, _, _) -> {});
                engine.addPeer(btl, rogue.address(), 1 << 20);
                int[] guarded = new int[48];
                engine.receive(0, 0, Engine.ANY_TAG, Cluster.memoryOf(guarded), 64, 64, false);
                engine.send(0, 0, 0, 0, Cluster.memoryOf(new int[16]), 0, 64, SendMode.NONBLOCKING);

                Channel channel = rogue.connect(btl.address(), new Deaf());
                for (int i = 0; i < 6; i++) {
                    sendNonsense(channel, random);
                    engine.poll();
                }
                assertThat(engine.isHealthy()).isTrue();
                assertThat(Arrays.copyOfRange(guarded, 0, 16)).containsOnly(0);
                assertThat(Arrays.copyOfRange(guarded, 32, 48)).containsOnly(0);
                engine.close("the test is over");
            }
        }
    }

    /** Mostly zeros and small numbers, since random bits would fail the first check every time. */
    private static void sendNonsense(Channel channel, Random random) {
        int length = random.nextInt(4) == 0 ? random.nextInt(200) : 48;
        long frame = channel.claim(200);
        for (int at = 0; at < 200; at += 4) {
            int[] words = {0, 0, 0, 0, 0, 0, random.nextInt(100), random.nextInt()};
            NativeMemory.putInt(frame + at, at == 0 ? anyType(random) : words[random.nextInt(words.length)]);
        }
        channel.commit(length);
    }

    /** Each type of the engine and of every protocol, and some that do not exist. */
    private static int anyType(Random random) {
        int protocol = random.nextBoolean() ? 0 : random.nextInt(6);
        return protocol * FrameLayout.TYPES_PER_PROTOCOL + random.nextInt(protocol == 0 ? FrameLayout.REFUSE + 2 : 5);
    }

    private static Memory memory(String kind, SharedHeap heap) {
        return switch (kind) {
            case "allocated" -> new AllocatedMemory(heap, LENGTH);
            case "native" -> new SegmentMemory(Arena.global().allocate(LENGTH));
            default -> new SegmentMemory(MemorySegment.ofArray(new byte[LENGTH]));
        };
    }

    private static final class Deaf implements FrameHandler {
        @Override
        public void onFrame(long address, int length) {}

        @Override
        public void onBroken(String cause) {}
    }
}
