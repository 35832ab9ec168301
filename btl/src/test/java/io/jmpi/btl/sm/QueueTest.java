package io.jmpi.btl.sm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.Inbox;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.sys.NativeMemory;
import io.jmpi.sys.NativeView;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The shared queue. Sender number {@code n} has the id {@code n + 1}. */
class QueueTest implements QueueReader.Senders {
    private static final QueueLayout LAYOUT = new QueueLayout(64, 8, 64, 3, 256);
    private static final int SHORT = 56;
    private static final int LONG = 248;
    private static final int SENDERS = 5;

    @AutoClose
    private final Arena arena = Arena.ofShared();

    private final NativeView memory =
            new NativeView(arena.allocate(LAYOUT.end(), 64).address(), LAYOUT.end());
    private final QueueReader reader = new QueueReader(memory, LAYOUT, this);
    private final List<QueueWriter> writers = LongStream.rangeClosed(1, SENDERS)
            .mapToObj(id -> new QueueWriter(memory, LAYOUT, id))
            .toList();
    private final List<Inbox> inboxes =
            Stream.generate(Inbox::new).limit(SENDERS).toList();
    private final Set<Long> waiting = new HashSet<>();
    private final Set<Long> ended = new HashSet<>();

    @Override
    public FrameHandler handlerOf(long sender) {
        return sender == QueueLayout.FREE || waiting.contains(sender) ? null : inboxes.get((int) sender - 1);
    }

    @Override
    public boolean hasEnded(long sender) {
        return ended.contains(sender);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void eachSendersFramesArriveWholeAndInOrderHoweverTheStepsInterleave(long seed) {
        Random random = new Random(seed);
        List<List<byte[]>> sent =
                Stream.<List<byte[]>>generate(ArrayList::new).limit(SENDERS).toList();
        byte[][] writing = new byte[SENDERS][];
        for (int step = 0; step < 20_000; step++) {
            int sender = random.nextInt(SENDERS);
            int action = random.nextInt(16);
            if (action == 0) {
                poll();
            } else if (action == 1) {
                waiting.clear();
                waiting.add(sender + 1L);
            } else if (action > 2 && writing[sender] != null) {
                writers.get(sender).commit(writing[sender].length);
                sent.get(sender).add(writing[sender]);
                writing[sender] = null;
            } else {
                // This may replace a claim that was never committed.
                byte[] frame = new byte[random.nextInt(1 + (random.nextInt(4) == 0 ? LONG : SHORT))];
                random.nextBytes(frame);
                writing[sender] = write(sender, frame) ? frame : null;
            }
        }
        waiting.clear();
        poll();

        for (int sender = 0; sender < SENDERS; sender++) {
            assertThat(sent.get(sender)).hasSizeGreaterThan(100);
            assertThat(inboxes.get(sender).frames.toArray())
                    .isEqualTo(sent.get(sender).toArray());
            assertThat(writers.get(sender).isDrained()).isTrue();
        }
    }

    @Test
    void aFrozenSenderHoldsUpNobodyAndItsFrameIsIntactWhenItWakes() {
        write(0, new byte[] {1, 2, 3});
        for (int frame = 0; frame < 100; frame++) {
            assertThat(send(1, SHORT)).isTrue();
            reader.reclaim();
            assertThat(poll()).isOne();
        }
        writers.getFirst().commit(3);
        poll();

        assertThat(inboxes.getFirst().frames).containsExactly(new byte[] {1, 2, 3});
    }

    @Test
    void aDeadSendersUnfinishedCellIsFreedAndItsFinishedFrameArrives() {
        send(0, LONG);
        write(0, new byte[LONG]);
        ended.add(1L);

        reader.reclaim();

        assertThat(fill(1, LONG)).isEqualTo(LAYOUT.longCells() - 1);
        poll();
        assertThat(inboxes.getFirst().frames).hasSize(1);
        assertThat(fill(1, LONG)).isEqualTo(LAYOUT.longCells());
    }

    @Test
    void aCopyThatThrowsKeepsNoCell() {
        Memory freed;
        try (Arena brief = Arena.ofShared()) {
            freed = new SegmentMemory(brief.allocate(8));
        }
        assertThatThrownBy(() -> writers.getFirst().trySend(1, 2, 3, freed, 0, 8))
                .isInstanceOf(IllegalStateException.class);

        assertThat(fill(1, SHORT)).isEqualTo(LAYOUT.shortCells());
    }

    @Test
    void noticesSurviveFramesAndAFullQueue() {
        writers.getFirst().raise(RingTable.CHANGE_NOTICE);
        fill(1, SHORT);
        writers.getFirst().raise(RingTable.RECALL_NOTICE);

        assertThat(reader.collect()).isEqualTo(RingTable.CHANGE_NOTICE | RingTable.RECALL_NOTICE);
        assertThat(reader.collect()).isZero();
        assertThat(reader.deliver()).isEqualTo(LAYOUT.shortCells());
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, SHORT + 1, Integer.MAX_VALUE, Integer.MIN_VALUE})
    void aLengthThatDoesNotFitBreaksOnlyItsSender(int length) {
        send(1, 1);
        writers.getFirst().claim(1);
        writers.getFirst().commit(length);
        send(1, 1);
        poll();

        assertThat(inboxes.getFirst().frames).isEmpty();
        assertThat(inboxes.getFirst().breaks).hasSize(1);
        assertThat(inboxes.get(1).frames).hasSize(2);
        assertThat(inboxes.get(1).breaks).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"itself", "beyond", "negative"})
    void aBadLinkIsReportedToTheSendersWhoseFramesItHides(String target) {
        send(1, 1);
        send(0, 1);
        int cell = QueueLayout.link(memory.getLong(LAYOUT.start()));
        int link = target.equals("itself") ? cell : target.equals("beyond") ? LAYOUT.cells() : -7;
        memory.putLong(LAYOUT.cellOffset(cell), QueueLayout.header(1, link + 1));
        poll();

        assertThat(inboxes.get(1).breaks).hasSize(1);
        assertThat(inboxes.get(2).breaks).isEmpty();
    }

    private int poll() {
        reader.collect();
        return reader.deliver();
    }

    private int fill(int sender, int length) {
        int frames = 0;
        while (send(sender, length)) {
            frames++;
        }
        return frames;
    }

    private boolean send(int sender, int length) {
        boolean written = write(sender, new byte[length]);
        if (written) {
            writers.get(sender).commit(length);
        }
        return written;
    }

    private boolean write(int sender, byte[] bytes) {
        long frame = writers.get(sender).claim(bytes.length);
        if (frame != Channel.NO_ROOM) {
            MemorySegment.copy(bytes, 0, NativeMemory.view(frame, bytes.length), JAVA_BYTE, 0, bytes.length);
        }
        return frame != Channel.NO_ROOM;
    }
}
