package io.jmpi.mtl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jmpi.btl.Btl;
import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameCursor;
import io.jmpi.btl.FrameHandler;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * An in-memory transport in which a seed decides everything that a real one leaves to chance: when each frame arrives,
 * when a channel has no room, and how long a peer takes to get out of a rank's memory. It knows nothing of the engine.
 */
final class SimulatedNetwork {
    private static final int[] FRAME_LENGTHS = {128, 1000, 33 << 10};

    final int maxFrameLength;

    private final Random random;
    private final Tap tap;
    private final int capacity;
    private final Link[][] links;
    private final MemorySegment outgoing;

    /** Sees each frame just before its recipient does. */
    interface Tap {
        void onDelivery(int from, int to, long frame);
    }

    SimulatedNetwork(int size, Random random, Tap tap) {
        this.random = random;
        this.tap = tap;
        this.maxFrameLength = FRAME_LENGTHS[random.nextInt(FRAME_LENGTHS.length)];
        this.capacity = 1 + random.nextInt(12);
        this.outgoing = Arena.ofAuto().allocate(maxFrameLength, Long.BYTES);
        this.links = new Link[size][size];
        for (int from = 0; from < size; from++) {
            for (int to = 0; to < size; to++) {
                links[from][to] = new Link(from, to);
            }
        }
    }

    Btl transportOf(int rank) {
        return new Transport(rank);
    }

    /** Lets up to that many of the frames on their way from one rank to another arrive. */
    void advance(int from, int to, int frames) {
        Link link = links[from][to];
        link.arrived = (int) Math.min(link.frames.size(), (long) link.arrived + frames);
    }

    /** Loses some of the last frames that a rank has sent, as its death would. */
    void loseTail(int rank) {
        for (Link link : links[rank]) {
            for (int lost = random.nextInt(link.frames.size() - link.arrived + 1); lost > 0; lost--) {
                link.frames.removeLast();
            }
        }
    }

    /** Whether a rank has begun to disconnect a peer, and that peer may still be inside its memory. */
    boolean isDisconnecting(int rank, int peer) {
        return links[peer][rank].disconnected && !links[peer][rank].peerIsOut;
    }

    /** The frames from one rank to another. */
    private final class Link implements FrameCursor {
        final int from;
        final int to;
        final ArrayDeque<byte[]> frames = new ArrayDeque<>();
        final MemorySegment incoming = Arena.ofAuto().allocate(maxFrameLength, Long.BYTES);
        FrameHandler handler;
        int arrived;
        boolean used;
        boolean withheld;
        boolean disconnected;
        boolean peerIsOut;

        Link(int from, int to) {
            this.from = from;
            this.to = to;
        }

        @Override
        public long nextFrame() {
            return incoming.address();
        }

        @Override
        public int peek(int attempts) {
            if (arrived == 0 || disconnected) {
                return NO_FRAME;
            }
            incoming.copyFrom(MemorySegment.ofArray(frames.element()));
            return frames.element().length;
        }

        @Override
        public void consume(int length) {
            frames.remove();
            arrived--;
            tap.onDelivery(from, to, nextFrame());
        }

        @Override
        public void withhold(boolean on) {
            withheld = on;
        }

        int deliver() {
            int count = 0;
            for (int length; !withheld && count < 4 && (length = peek(1)) != NO_FRAME; count++) {
                consume(length);
                handler.onFrame(nextFrame(), length);
            }
            return count;
        }

        boolean tryDisconnect() {
            disconnected = true;
            peerIsOut |= random.nextInt(3) == 0;
            return peerIsOut;
        }
    }

    private final class Transport implements Btl {
        private final int rank;
        private final List<Link> inbound = new ArrayList<>();

        Transport(int rank) {
            this.rank = rank;
        }

        @Override
        public String name() {
            return "simulated";
        }

        @Override
        public byte[] address() {
            return new byte[] {(byte) rank};
        }

        @Override
        public Channel connect(byte[] address, FrameHandler handler) {
            Link in = links[address[0]][rank];
            in.handler = handler;
            inbound.add(in);
            return new Connection(links[rank][address[0]], in);
        }

        @Override
        public int poll() {
            int work = 0;
            int first = random.nextInt(inbound.size());
            for (int i = 0; i < inbound.size(); i++) {
                work += inbound.get((first + i) % inbound.size()).deliver();
            }
            return work;
        }

        @Override
        public long longestSleepNanos() {
            return 0;
        }

        @Override
        public boolean tryCutOff() {
            return inbound.stream().filter(Link::tryDisconnect).count() == inbound.size();
        }

        @Override
        public void close() {}
    }

    private final class Connection implements Channel {
        private final Link out;
        private final Link in;

        Connection(Link out, Link in) {
            this.out = out;
            this.in = in;
        }

        @Override
        public int maxFrameLength() {
            return maxFrameLength;
        }

        @Override
        public long claim(int length) {
            if (in.disconnected || length > maxFrameLength) {
                throw new AssertionError("a claim of " + length + " bytes, disconnected: " + in.disconnected);
            }
            return out.frames.size() < capacity ? outgoing.address() : NO_ROOM;
        }

        @Override
        public void commit(int length) {
            out.frames.add(outgoing.asSlice(0, length).toArray(JAVA_BYTE));
            out.used = true;
        }

        @Override
        public boolean hasSent() {
            return out.used;
        }

        @Override
        public boolean isLoopback() {
            return out.from == out.to;
        }

        @Override
        public FrameCursor cursor() {
            return in;
        }

        @Override
        public boolean tryDisconnect() {
            return in.tryDisconnect();
        }
    }
}
