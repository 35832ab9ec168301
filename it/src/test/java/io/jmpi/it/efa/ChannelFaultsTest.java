package io.jmpi.it.efa;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.btl.Channel;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.memory.Memory;
import io.jmpi.btl.memory.SegmentMemory;
import io.jmpi.btl.ofi.FabricTransfer;
import io.jmpi.btl.ofi.Lane;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.btl.ofi.OfiRma;
import io.jmpi.btl.ofi.Route;
import io.jmpi.btl.rma.Completion;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaAccess;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.it.efa.SimulatedEfa.Control;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.mr.Registration;
import io.jmpi.ofi.provider.Affinity;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.ofi.provider.LocalRank;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Channels over simulated NICs, driven without an engine, so that a fault strikes at a chosen moment. */
class ChannelFaultsTest {
    private static final int PAGE = 4096;
    private static final int LONGEST_FRAME = 64 << 10;
    private static final int UNREACHABLE = 2;
    private static final long FOR_EVER_MILLIS = 600_000;

    private final SimulatedEfa efa = TrafficTest.withRdma().getLast();
    private final Arena arena = Arena.ofShared();
    private final List<OfiBtl> ranks = new ArrayList<>();
    private int injectBytes;

    private static final class Listener implements FrameHandler {
        final List<String> breaks = new ArrayList<>();

        @Override
        public void onFrame(long address, int length) {}

        @Override
        public void onBroken(String cause) {
            breaks.add(cause);
        }
    }

    private static final class Outcomes implements Completion {
        final List<String> all = new ArrayList<>();

        @Override
        public void completed() {
            all.add("completed");
        }

        @Override
        public void failed(CompletionStatus status, String cause) {
            all.add(cause);
        }
    }

    /** Reads a page of ones from a peer's second NIC into the program's memory. */
    private final class Read extends FabricTransfer {
        final MemorySegment into = arena.allocate(PAGE);
        String outcome = "";

        Read(OfiChannel channel, OfiChannel peers, boolean withdrawn) {
            super(channel);
            Lane lane = channel.route.lane(1);
            long from = arena.allocate(PAGE).fill((byte) 1).address();
            peers.admitReads(peers.route.lane(1));
            Registration offered = peers.route.lane(1).rail.registrar().registerHost(from, PAGE);
            moveTo(lane);
            use(lane.rail.registrar().registerHost(into.address(), PAGE));
            if (withdrawn) {
                offered.release();
            }
            read(into.address(), PAGE, offered.remoteAddressOf(from), offered.key());
        }

        @Override
        protected void onEnded(long ignored) {
            outcome = "ended";
        }

        @Override
        protected void onFailed(String cause) {
            outcome = "failed";
        }
    }

    @AfterEach
    void repairAndClose() {
        for (Control control :
                List.of(Control.TRAFFIC, Control.CARDS_DOWN, Control.ERROR_MILLIS, Control.COMPLETION_MILLIS)) {
            efa.set(control, 0);
        }
        ranks.forEach(OfiBtl::close);
        arena.close();
    }

    @Test
    void aLaneWhoseFirstReadIsRefusedHasAnswered() {
        Duration limit = Duration.ofMillis(500);
        OfiBtl reader = open(2, limit);
        OfiBtl owner = open(2, limit);
        Listener listener = new Listener();
        Read read =
                new Read(reader.connect(owner.address(), listener), owner.connect(reader.address(), listener), true);
        pollUntil(() -> !read.outcome.isEmpty());
        assertThat(read.outcome).isEqualTo("failed");

        listener.breaks.clear(); // on a busy machine, the answer itself may have been late
        pollUntil(after(limit.plusMillis(100)));
        assertThat(listener.breaks).isEmpty();
    }

    @Test
    void aLaneThatNeverAnswersBreaksTheChannelAndIsNamed() {
        OfiBtl reader = open(2, Duration.ofMillis(200));
        OfiBtl owner = open(2);
        Listener listener = new Listener();
        OfiChannel channel = reader.connect(owner.address(), listener);
        efa.set(Control.ERROR_MILLIS, FOR_EVER_MILLIS);
        efa.set(Control.CARDS_DOWN, 2);
        Read read = new Read(channel, owner.connect(reader.address(), new Listener()), false);

        pollUntil(() -> !listener.breaks.isEmpty());
        assertThat(listener.breaks.getFirst()).contains("no answer on efa_1", "ofi.connect.seconds");
        pollUntil(channel::tryDisconnect);
        assertThat(read.outcome).isEmpty();
        assertThat(reader.longestSleepNanos()).isPositive();
    }

    @Test
    void aPeerIsNotCutOffWhileAnyNicMayStillWriteToTheProgramsMemory() {
        OfiBtl reader = open(2);
        OfiBtl owner = open(2);
        OfiChannel channel = reader.connect(owner.address(), new Listener());
        OfiChannel owners = owner.connect(reader.address(), new Listener());
        greet(channel, owners);
        Read first = new Read(channel, owners, false);
        pollUntil(() -> first.outcome.equals("ended"));

        // The second NIC keeps trying, while the first reaches the peer.
        efa.set(Control.ERROR_MILLIS, FOR_EVER_MILLIS);
        efa.set(Control.CARDS_DOWN, 2);
        Read delayed = new Read(channel, owners, false);
        BooleanSupplier late = after(Duration.ofMillis(1500));
        pollUntil(() -> {
            assertThat(channel.tryDisconnect()).isFalse();
            return late.getAsBoolean();
        });
        efa.set(Control.CARDS_DOWN, 0);
        pollUntil(channel::tryDisconnect);
        assertThat(delayed.into.mismatch(first.into)).isNegative();
    }

    @Test
    @SuppressWarnings("restricted")
    void aGetDoesNotFailWhileANicMayStillWriteToItsBuffer() {
        int bytes = 512 << 10;
        OfiRma origin = requireNonNull(open(2).shareForRma());
        OfiRma target = requireNonNull(open(2).shareForRma());
        RmaPeer peer = origin.connect(target.address());
        target.connect(origin.address());
        BufferRange window = BufferRange.owned(arena.allocate(bytes).address(), bytes, MemoryLocation.HOST);
        RemoteMemory remote =
                peer.attach(requireNonNull(target.expose(window, 0, bytes)).descriptor());
        Memory result = new SegmentMemory(
                MemorySegment.ofAddress(arena.allocate(bytes).address()).reinterpret(bytes));
        assertThat(result.isMappedFile()).isFalse(); // until that is known, it would be staged
        RmaAccess get =
                new RmaAccess(RmaAccess.Kind.GET, 0, bytes, null, 0, result, 0, ReduceOp.NO_OP, ElementType.INT8, 0, 0);
        Outcomes outcomes = new Outcomes();
        remote.start(get, outcomes);
        pollUntil(() -> origin.poll() == 0 && !outcomes.all.isEmpty());

        efa.set(Control.ERROR_MILLIS, FOR_EVER_MILLIS);
        efa.set(Control.CARDS_DOWN, 2);
        remote.start(get, outcomes);
        assertThat(peer.tryDisconnect("it died", false)).isTrue();
        BooleanSupplier late = after(Duration.ofMillis(2300));
        pollUntil(() -> origin.poll() == 0 && late.getAsBoolean());
        assertThat(outcomes.all).containsExactly("completed");

        efa.set(Control.CARDS_DOWN, 0);
        pollUntil(() -> origin.poll() == 0 && outcomes.all.size() > 1);
        assertThat(outcomes.all).containsExactly("completed", "it died");
    }

    @Test
    void packetsThatAreStuckWithLostPeersDoNotSlowTheOthers() {
        OfiBtl sender = open(1);
        byte[] address = open(1).address();
        efa.set(Control.COMPLETION_MILLIS, FOR_EVER_MILLIS);
        List<Integer> bursts = new ArrayList<>();
        for (int peer = 0; peer < 10; peer++) {
            OfiChannel channel = sender.connect(address, new Listener());
            // With its header, such a frame is too long to inject, and still fits one packet of the NIC.
            bursts.add(send(channel, 100, injectBytes));
            pollUntil(channel::tryDisconnect);
        }
        assertThat(bursts).containsOnly(32);
    }

    /** The provider never ends a receive whose frame has come only in part. */
    @Test
    void framesThatLostPeersLeftUnfinishedDoNotUseUpTheReceives() {
        OfiBtl receiver = open(1);
        for (int peer = 0; peer < 5; peer++) {
            OfiBtl sender = open(1);
            OfiChannel channel = sender.connect(receiver.address(), new Listener());
            OfiChannel receivers = receiver.connect(sender.address(), new Listener());
            greet(channel, receivers);
            // The receiver does not poll. One burst fills half of its NIC's queue, and half of the next finds no room.
            sendAtOnce(sender, channel, 16);
            sendAtOnce(sender, channel, 32);
            efa.set(Control.TRAFFIC, UNREACHABLE);
            ranks.removeLast().close();
            efa.set(Control.TRAFFIC, 0);
            pollUntil(after(Duration.ofMillis(20)));
            pollUntil(receivers::tryDisconnect);
        }
    }

    /** Were one NIC of the rank with fewer to serve more lanes than its others, it would hold up every payload. */
    @ParameterizedTest
    @CsvSource({"2, 3, 1", "2, 5, 2", "1, 3, 3"})
    void theNicsOfTheRankWithFewerEachServeAsManyLanes(int fewer, int more, long lanesEach) {
        OfiBtl small = open(fewer);
        OfiBtl large = open(more);
        Route route = small.connect(large.address(), new Listener()).route;

        assertThat(IntStream.range(0, route.laneCount())
                        .mapToObj(route::lane)
                        .collect(Collectors.groupingBy(lane -> lane.rail, Collectors.counting()))
                        .values())
                .hasSize(fewer)
                .containsOnly(lanesEach);
        assertThat(large.connect(small.address(), new Listener()).route.laneCount())
                .isEqualTo(route.laneCount());
    }

    private OfiBtl open(int nics) {
        return open(nics, Duration.ofMinutes(1));
    }

    /** The host has two NICs, which a rank's endpoints take in turn. */
    private OfiBtl open(int nics, Duration connectLimit) {
        List<Endpoint> endpoints = new ArrayList<>();
        for (int index = 0; index < nics; index++) {
            Affinity nic = new Affinity(new LocalRank(0, 1), List.of("efa_" + index % 2), Map.of(), null);
            endpoints.addAll(efa.load().openAll(new EndpointConfig("efa", true, 1).withAffinity(nic)));
        }
        injectBytes = endpoints.getFirst().limits().injectBytes();
        ranks.add(OfiBtl.forFrames(endpoints, connectLimit, 2));
        return ranks.getLast();
    }

    /** Returns once a frame has arrived, which the other side shows by acknowledging it. */
    private void greet(OfiChannel from, OfiChannel to) {
        send(from, 1, 8);
        BooleanSupplier late = after(Duration.ofSeconds(20));
        pollUntil(() -> to.hasSent() || late.getAsBoolean());
        assertThat(to.hasSent()).as("whether the frame has arrived").isTrue();
    }

    /** Holds long frames back until all are posted, so that their packets arrive shuffled. */
    private void sendAtOnce(OfiBtl sender, Channel channel, int frames) {
        efa.set(Control.ERROR_MILLIS, FOR_EVER_MILLIS);
        efa.set(Control.TRAFFIC, UNREACHABLE);
        send(channel, frames, LONGEST_FRAME);
        efa.set(Control.TRAFFIC, 0);
        efa.set(Control.ERROR_MILLIS, 0);
        for (BooleanSupplier late = after(Duration.ofMillis(20)); !late.getAsBoolean(); ) {
            sender.poll();
        }
    }

    /** Returns how many frames the channel has taken. */
    private static int send(Channel channel, int most, int length) {
        int frames = 0;
        for (; frames < most && channel.claim(length) != Channel.NO_ROOM; frames++) {
            channel.commit(length);
        }
        return frames;
    }

    private static BooleanSupplier after(Duration time) {
        long start = System.nanoTime();
        return () -> System.nanoTime() - start > time.toNanos();
    }

    private void pollUntil(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            assertThat(Thread.interrupted()).as("the deadline").isFalse();
            ranks.forEach(OfiBtl::poll);
        }
    }
}
