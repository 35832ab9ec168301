package io.jmpi.btl.sm;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.Inbox;
import io.jmpi.btl.memory.SharedHeap;
import io.jmpi.sys.NativeMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hosts with more ranks than a receiver has rings. */
class ManyPeersTest {
    private static final SmConfig CONFIG = new SmConfig(4096, true, true);
    private static final int CROWD = RingTable.RINGS + 8;
    private static final int BUSY = SmChannel.FRAMES_PER_RING_ATTEMPT + 1;

    /** The queue's cells, the rings, a guard for each of 256 peers, and some headers. */
    private static final long MAX_KIB_PER_RANK = 640;

    private final SharedHeap heap = new SharedHeap();
    private final List<SmBtl> ranks = new ArrayList<>();
    private final SmBtl receiver = open();

    /** One direction between two ranks. It numbers its frames, and checks their order. */
    private static final class Link implements FrameHandler {
        final SmBtl from;
        final SmChannel out;
        final SmChannel in;
        long sent;
        long received;

        Link(SmBtl from, SmBtl to) {
            this.from = from;
            this.out = from.connect(to.address(), new Inbox());
            this.in = to.connect(from.address(), this);
        }

        boolean trySend(int length) {
            long frame = out.claim(length);
            if (frame != Channel.NO_ROOM) {
                NativeMemory.putLong(frame, sent++);
                out.commit(length);
            }
            return frame != Channel.NO_ROOM;
        }

        boolean hasRing() {
            return in.cursor() != null;
        }

        @Override
        public void onFrame(long address, int length) {
            assertThat(NativeMemory.getLong(address)).isEqualTo(received++);
        }

        @Override
        public void onBroken(String cause) {
            throw new AssertionError(cause);
        }
    }

    @AfterEach
    void close() {
        ranks.forEach(SmBtl::close);
        heap.close();
    }

    @Test
    void onASmallHostTheFirstFrameTakesARing() {
        List<Link> links = linksTo(RingTable.RINGS);
        links.forEach(link -> stream(link, 1));

        assertThat(links).allMatch(Link::hasRing);
    }

    @Test
    void onALargeHostOnlyABusySenderTakesARing() {
        List<Link> links = linksTo(CROWD);
        links.forEach(link -> stream(link, 1));
        stream(links.getLast(), BUSY);

        assertThat(links).filteredOn(Link::hasRing).containsExactly(links.getLast());
    }

    @Test
    void aRingWaitsForItsSendersQueuedFrames() {
        Link link = linksTo(CROWD).getFirst();
        while (link.trySend(8)) {
            assertThat(link.sent).isLessThan(BUSY);
        }
        stream(link, 10);

        assertThat(link.hasRing()).isTrue();
    }

    @Test
    void anIdleRingGoesToABusySenderThoughAnotherIdleSenderIsFrozenInAWrite() {
        List<Link> links = crowdWithAllRingsTaken();
        Link frozen = links.getFirst();
        NativeMemory.putLong(frozen.out.claim(8), frozen.sent++);

        for (int review = 0; review < 4; review++) {
            stream(links.getLast(), SmBtl.FRAMES_PER_REVIEW);
            links.subList(1, CROWD).forEach(link -> link.from.poll());
        }
        frozen.out.commit(8);
        stream(frozen, 1);

        assertThat(links.getLast().hasRing()).isTrue();
        assertThat(receiver.ringsPolled()).isEqualTo(RingTable.RINGS);
    }

    @Test
    void queuedFramesWaitForAReturnedRingThatAReceiveIsWatching() {
        List<Link> links = crowdWithAllRingsTaken();
        Link recalled = links.getFirst();
        stream(links.getLast(), 2 * SmBtl.FRAMES_PER_REVIEW);
        recalled.trySend(8);
        recalled.from.poll();
        recalled.trySend(8);
        FrameCursor cursor = recalled.in.cursor();

        cursor.withhold(true);
        assertThat(receiver.poll()).isZero();
        cursor.withhold(false);
        stream(recalled, 0);

        assertThat(recalled.hasRing()).isFalse();
    }

    @Test
    void theRingsAndCellsOfSendersThatEndedInAWriteAreUsedAgain() {
        List<Link> links = crowdWithAllRingsTaken();
        Link dead = links.get(RingTable.RINGS);
        QueueLayout layout = SegmentLayout.queue(CONFIG.ringCapacity());
        // Closing would free the channel's own claim, as a death does not.
        new QueueWriter(receiver.endpoint.segment, layout, dead.from.endpoint.address.id()).claim(8);
        for (Link link : links.subList(0, RingTable.RINGS + 1)) {
            link.from.close();
            assertThat(link.in.tryDisconnect()).isTrue();
        }
        receiver.poll();

        for (int cell = 0; cell < layout.shortCells(); cell++) {
            assertThat(receiver.endpoint.segment.getLong(layout.ownerOffset(cell)))
                    .isEqualTo(QueueLayout.FREE);
        }
        stream(links.getLast(), SmBtl.FRAMES_PER_REVIEW + BUSY);
        assertThat(links.getLast().hasRing()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void framesStayInOrderWhileSendersMoveBetweenRingsAndTheQueue(long seed) {
        Random random = new Random(seed);
        List<Link> links = crowdWithAllRingsTaken();
        boolean[] hadRing = new boolean[CROWD];
        int returns = 0;
        for (int phase = 0; phase < 40; phase++) {
            int[] busy = random.ints(6, 0, CROWD).toArray();
            for (int step = 0; step < 4_000; step++) {
                int index = random.nextInt(200) == 0 ? random.nextInt(CROWD) : busy[random.nextInt(busy.length)];
                Link link = links.get(index);
                link.trySend(8 + random.nextInt(random.nextInt(8) == 0 ? link.out.maxFrameLength() - 7 : 40));
                if (random.nextInt(4) == 0) {
                    links.get(random.nextInt(CROWD)).from.poll();
                }
                if (random.nextInt(16) == 0) {
                    receiver.poll();
                }
            }
            for (int index = 0; index < CROWD; index++) {
                returns += hadRing[index] && !links.get(index).hasRing() ? 1 : 0;
                hadRing[index] = links.get(index).hasRing();
            }
        }
        links.forEach(link -> stream(link, 0));

        assertThat(returns).isGreaterThan(5);
    }

    @Test
    void wakingAPeerTakesNoRingAndSendsNothing() {
        Link link = linksTo(1).getFirst();
        int token = receiver.doorbell().arm();

        link.out.wakePeer();
        receiver.poll();

        assertThat(receiver.doorbell().arm()).isNotEqualTo(token);
        assertThat(link.out.hasSent()).isFalse();
        assertThat(new RingTable(receiver.endpoint.segment).senderOf(0)).isEqualTo(RingTable.NO_SENDER);
    }

    /** Every rank wakes every other, maps its heap, takes a guard there, and is a busy sender to one rank. */
    @ParameterizedTest
    @ValueSource(ints = {CROWD, 256})
    void mappingsMemoryAndTheRingsOfAnIdlePollAreBoundedForEachRank(int size) throws IOException {
        Usage before = Usage.now();
        SharedHeap.Block block = heap.allocate(8);
        List<Link> links = linksTo(size - 1);
        for (SmBtl from : ranks.subList(1, size)) {
            for (SmBtl to : ranks.subList(1, size)) {
                SmChannel channel = from.connect(to.address(), new Inbox());
                channel.wakePeer();
                channel.memory().map(block.offset(), 8);
                channel.claim(8);
                channel.commit(8);
            }
        }
        ranks.forEach(SmBtl::poll);
        links.forEach(link -> stream(link, BUSY));
        Usage after = Usage.now();
        heap.free(block);

        // A segment is mapped by its owner, and once more for all of its peers. So is the heap.
        assertThat(after.mappings - before.mappings).isLessThanOrEqualTo(2L * size + 2);
        assertThat(after.residentKib - before.residentKib).isLessThanOrEqualTo(2 * size * MAX_KIB_PER_RANK);
        assertThat(ranks).allMatch(rank -> rank.ringsPolled() <= RingTable.RINGS);
        assertThat(receiver.ringsPolled()).isPositive();
        assertThat(receiver.poll()).isZero();

        close();
        assertThat(Usage.now().mappings).isLessThan(before.mappings);
    }

    /** The mappings of jmpi's files in this process. A page counts once for each mapping that has touched it. */
    private record Usage(long mappings, long residentKib) {
        static Usage now() throws IOException {
            long mappings = 0;
            long residentKib = 0;
            boolean counts = false;
            for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
                if (line.contains("memfd:jmpi-")) {
                    mappings++;
                    counts = true;
                } else if (counts && line.startsWith("Rss:")) {
                    residentKib += Long.parseLong(line.replaceAll("\\D", ""));
                    counts = false;
                }
            }
            return new Usage(mappings, residentKib);
        }
    }

    private SmBtl open() {
        ranks.add(new SmBtl(CONFIG, heap));
        return ranks.getLast();
    }

    /** Each sender knows all the ranks, as in a job, since that is how it tells a large host. */
    private List<Link> linksTo(int senders) {
        List<Link> links = new ArrayList<>();
        for (int sender = 0; sender < senders; sender++) {
            links.add(new Link(open(), receiver));
        }
        for (Link link : links) {
            for (Link other : links) {
                if (!link.equals(other)) {
                    link.from.connect(other.from.address(), new Inbox());
                }
            }
        }
        return links;
    }

    /** The first senders have the rings. */
    private List<Link> crowdWithAllRingsTaken() {
        List<Link> links = linksTo(CROWD);
        links.subList(0, RingTable.RINGS).forEach(link -> stream(link, BUSY));
        assertThat(receiver.ringsPolled()).isEqualTo(RingTable.RINGS);
        return links;
    }

    /** Sends frames, and polls until all that the link has ever sent have arrived. */
    private void stream(Link link, int frames) {
        for (long end = link.sent + frames; link.received < end; receiver.poll()) {
            if (link.sent < end) {
                link.trySend(8);
            }
        }
    }
}
