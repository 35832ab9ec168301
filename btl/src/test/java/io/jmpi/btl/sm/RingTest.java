package io.jmpi.btl.sm;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.Inbox;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class RingTest {
    private static final int CAPACITY = 4096;
    private static final int MAX_LENGTH = CAPACITY / 4 - RingLayout.HEADER_LENGTH;

    /** Every payload line holds the very header that the reader will expect there on the next lap. */
    @Property(seed = "20261225", tries = 300)
    void noPayloadPassesForAHeader(
            @ForAll @Size(min = 50, max = 300) List<@IntRange(max = MAX_LENGTH) Integer> lengths) {
        try (Arena arena = Arena.ofConfined()) {
            long ring = arena.allocate(RingLayout.footprint(CAPACITY), RingLayout.LINE)
                    .address();
            Inbox inbox = new Inbox();
            RingWriter writer = new RingWriter(ring, CAPACITY);
            RingReader reader = new RingReader(ring, CAPACITY, inbox);
            List<Integer> sent = new ArrayList<>();
            long lap = 0;
            long previous = 0;
            for (int length : lengths) {
                long frame = writer.claim(length);
                if (frame == Channel.NO_ROOM) {
                    drain(reader);
                    frame = writer.claim(length);
                    assertThat(frame).isNotEqualTo(Channel.NO_ROOM);
                }
                lap += frame < previous ? 1 : 0;
                previous = frame;
                for (long line = frame - RingLayout.HEADER_LENGTH + RingLayout.LINE;
                        line + 8 <= frame + length;
                        line += RingLayout.LINE) {
                    NativeMemory.putLong(
                            line, RingLayout.header((lap + 1) * CAPACITY + line - ring - RingLayout.FRAMES_OFFSET, 1));
                }
                if (length % 7 != 1) {
                    writer.commit(length);
                    sent.add(length);
                }
                if (length % 3 == 0) {
                    drain(reader);
                }
            }
            drain(reader);
            assertThat(inbox.frames).map(frame -> frame.length).isEqualTo(sent);
        }
    }

    @Test
    void aReaderOnAnotherThreadSeesEveryFrameWhole() throws InterruptedException {
        int frames = 1_000_000;
        try (Arena arena = Arena.ofShared()) {
            long ring = arena.allocate(RingLayout.footprint(CAPACITY), RingLayout.LINE)
                    .address();
            Thread producer = Thread.ofPlatform().daemon().start(() -> produce(new RingWriter(ring, CAPACITY), frames));
            Checker checker = new Checker();
            RingReader reader = new RingReader(ring, CAPACITY, checker);
            while (checker.seen < frames) {
                if (reader.poll() == 0) {
                    Thread.yield();
                }
            }
            producer.join();
            assertThat(checker.torn).isZero();
        }
    }

    @Test
    void anImpossibleLengthBreaksTheChannel() {
        try (Arena arena = Arena.ofConfined()) {
            long ring = arena.allocate(RingLayout.footprint(CAPACITY), RingLayout.LINE)
                    .address();
            Inbox inbox = new Inbox();
            NativeMemory.putLong(ring + RingLayout.FRAMES_OFFSET, RingLayout.header(0, CAPACITY));
            new RingReader(ring, CAPACITY, inbox).poll();
            assertThat(inbox.frames).isEmpty();
            assertThat(inbox.breaks).singleElement().asString().contains("4096 bytes");
        }
    }

    /** A receive that watches the ring does not poll it, and would otherwise wait in vain at the end of each lap. */
    @Test
    void aPeekPassesOverThePaddingOfALap() {
        try (Arena arena = Arena.ofConfined()) {
            long ring = arena.allocate(RingLayout.footprint(CAPACITY), RingLayout.LINE)
                    .address();
            RingWriter writer = new RingWriter(ring, CAPACITY);
            RingReader reader = new RingReader(ring, CAPACITY, new Inbox());
            for (long frame = 0; frame < 20; frame++) {
                NativeMemory.putLong(writer.claim(700), frame);
                writer.commit(700);
                assertThat(reader.peek(1)).isEqualTo(700);
                assertThat(reader.word(0)).isEqualTo(frame);
                reader.consume(700);
            }
        }
    }

    private static void drain(RingReader reader) {
        while (reader.poll() > 0) {
            Thread.onSpinWait();
        }
    }

    private static int lengthOf(long index) {
        return 8 * (1 + (int) (index % 23));
    }

    private static void produce(RingWriter writer, int frames) {
        for (long index = 0; index < frames; index++) {
            long frame;
            while ((frame = writer.claim(lengthOf(index))) == Channel.NO_ROOM) {
                Thread.yield();
            }
            for (int at = 0; at < lengthOf(index); at += 8) {
                NativeMemory.putLong(frame + at, index);
            }
            writer.commit(lengthOf(index));
        }
    }

    private static final class Checker implements FrameHandler {
        long seen;
        long torn;

        @Override
        public void onFrame(long address, int length) {
            torn += length == lengthOf(seen) ? 0 : 1;
            for (int at = 0; at < length; at += 8) {
                torn += NativeMemory.getLong(address + at) == seen ? 0 : 1;
            }
            seen++;
        }

        @Override
        public void onBroken(String cause) {
            torn++;
            seen = Long.MAX_VALUE;
        }
    }
}
