package io.jmpi.mtl;

import io.jmpi.btl.Btl;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.MatchingModel.Entry;
import io.jmpi.mtl.SimulationOracle.Posted;
import io.jmpi.mtl.SimulationOracle.Sent;
import io.jmpi.mtl.rndv.PipelineRndv;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Real engines on a {@link SimulatedNetwork}, all driven by one thread. A seed chooses each step: a call, a poll, the
 * arrival of some frames, a device's copy or a fault. Nothing settles between steps, so a cancellation, a timeout or a
 * death can strike at any point of a protocol.
 */
final class Simulation implements AutoCloseable {
    private static final int STEPS = 400;
    private static final int MAX_ROUNDS = 1_000_000;
    private static final int LONGER_THAN_A_DEVICES_WINDOW = 1_300_000;

    final SimulationOracle oracle;

    private final Random random;
    private final int size;
    private final int eagerLimit;
    private final int longest;
    private final boolean hasDeaths;
    private final SimulatedNetwork network;
    private final List<Engine> engines = new ArrayList<>();
    private final SimulatedMemory.Device device;
    private final BitSet dead = new BitSet();
    private int nextId;

    Simulation(long seed) {
        // Random's first numbers hardly differ between neighbouring seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        size = 2 + random.nextInt(3);
        eagerLimit = random.nextInt(100);
        hasDeaths = random.nextInt(3) == 0;
        device = random.nextInt(3) == 0 ? new SimulatedMemory.Device() : null;
        oracle = new SimulationOracle(size);
        network = new SimulatedNetwork(size, random, oracle);
        longest = network.maxFrameLength > 1000 && device != null && random.nextInt(4) == 0
                ? LONGER_THAN_A_DEVICES_WINDOW
                : Math.min(5 * network.maxFrameLength, 40_000);
        long credit = 64 << random.nextInt(7);
        for (int rank = 0; rank < size; rank++) {
            Btl btl = network.transportOf(rank);
            EngineConfig config = new EngineConfig(List.of(PipelineRndv::new), eagerLimit, credit, 0, false);
            engines.add(new Engine(config, List.of(btl), (_, _, _) -> {}));
            for (int peer = 0; peer < size; peer++) {
                engines.getLast().addPeer(btl, network.transportOf(peer).address(), credit);
            }
        }
    }

    /** Returns what has gone against the oracle. */
    List<String> run() {
        for (int step = 0; step < STEPS; step++) {
            int rank = random.nextInt(size);
            if (!dead.get(rank)) {
                step(rank);
            }
        }
        for (int rounds = 0, idleRounds = 0; idleRounds < 3; rounds++) {
            if (rounds == MAX_ROUNDS) {
                throw new AssertionError("the engines are still busy after " + rounds + " rounds");
            }
            idleRounds = drain() ? 0 : idleRounds + 1;
        }
        oracle.check(dead);
        return oracle.violations;
    }

    /** How each operation has ended, in the order in which they were started. */
    List<CompletionStatus> statuses() {
        return Stream.concat(
                        oracle.sends.values().stream().map(Sent::status),
                        oracle.receives.values().stream().map(Posted::status))
                .toList();
    }

    @Override
    public void close() {
        for (Engine engine : engines) {
            while (!engine.tryStop("the simulation is over")) {
                makeDeviceCopy();
            }
            engine.close("the simulation is over");
        }
    }

    private void step(int rank) {
        int dice = random.nextInt(100);
        if (dice < 12) {
            send(rank);
        } else if (dice < 22) {
            receive(rank);
        } else if (dice < 27) {
            receiveByFastPath(rank);
        } else if (dice < 29) {
            probe(rank);
        } else if (dice < 33) {
            cancel(rank);
        } else if (dice < 34) {
            free(rank);
        } else if (dice < 38) {
            failOrHearOfFailure(rank);
        } else if (dice < 46) {
            makeDeviceCopy();
        } else if (dice < 76) {
            network.advance(random.nextInt(size), rank, 1 + random.nextInt(4));
        } else {
            engines.get(rank).poll();
        }
    }

    private void send(int rank) {
        Sent sent = new Sent();
        int id = nextId++;
        sent.message = new Entry(id, random.nextInt(4) / 3, rank, random.nextInt(2));
        sent.to = random.nextInt(size);
        sent.synchronous = random.nextInt(5) == 0;
        sent.memory = memory(SimulationOracle.payload(id, length()));
        oracle.sends.put(id, sent);
        SendMode mode = sent.synchronous ? SendMode.NONBLOCKING_SYNCHRONOUS : SendMode.NONBLOCKING;
        sent.operation = engines.get(rank)
                .send(
                        sent.to,
                        sent.message.context(),
                        sent.message.tag(),
                        id,
                        sent.memory,
                        0,
                        sent.memory.bytes.length,
                        mode);
    }

    private void receive(int rank) {
        Posted posted = newReceive(rank, pattern());
        Entry pattern = posted.pattern;
        posted.operation = engines.get(rank)
                .receive(
                        pattern.source(),
                        pattern.context(),
                        pattern.tag(),
                        posted.memory,
                        0,
                        posted.memory.bytes.length,
                        false);
        oracle.onPosted(posted);
    }

    /** The fast path takes only a message whose header data it is told, so this asks for one that is on its way. */
    private void receiveByFastPath(int rank) {
        int source = random.nextInt(size);
        oracle.sends.values().stream()
                .filter(sent -> sent.to == rank && sent.message.source() == source && !sent.arrived && !sent.cancelled)
                .findFirst()
                .ifPresent(sent -> {
                    Entry message = sent.message;
                    Posted posted = newReceive(rank, new Entry(nextId++, message.context(), source, message.tag()));
                    long length = engines.get(rank)
                            .tryReceiveNext(
                                    source,
                                    message.context(),
                                    message.tag(),
                                    message.id(),
                                    posted.memory,
                                    0,
                                    posted.memory.bytes.length,
                                    0);
                    if (length != Engine.NOT_RECEIVED) {
                        oracle.onPosted(posted);
                    }
                });
    }

    private void probe(int rank) {
        Entry pattern = pattern();
        boolean claim = random.nextBoolean();
        if (oracle.down.get(rank)) {
            return;
        }
        ProbeResult found = engines.get(rank).probe(pattern.source(), pattern.context(), pattern.tag(), claim);
        Integer expected = oracle.modelOf(rank).probe(pattern).map(Entry::id).orElse(null);
        Integer actual = found == null ? null : (int) found.headerData();
        oracle.expect(Objects.equals(actual, expected), "a probe has found " + actual + ", not " + expected);
        if (claim && found != null) {
            Posted posted = newReceive(rank, pattern);
            posted.operation = engines.get(rank).receive(found, posted.memory, 0, posted.memory.bytes.length, false);
            oracle.onPosted(posted);
        }
    }

    /** A call that times out first cancels its send, and detaches it if the peer does not answer. */
    private void cancel(int rank) {
        Sent sent = pendingSend(rank);
        Posted posted = pendingReceive(rank);
        if (sent != null && random.nextInt(3) > 0) {
            sent.cancelled = true;
            engines.get(rank).cancel(sent.operation);
            if (!sent.operation.isDone() && random.nextBoolean()) {
                engines.get(rank).detach(sent.operation);
                sent.detached = sent.operation.isDone();
            }
        } else if (posted != null) {
            engines.get(rank).cancel(posted.operation);
            oracle.onCancel(posted);
        }
    }

    private void free(int rank) {
        Sent sent = pendingSend(rank);
        Posted posted = pendingReceive(rank);
        if (sent != null && random.nextBoolean()) {
            sent.memory.freed = true;
        } else if (posted != null) {
            posted.memory.freed = true;
        }
    }

    /** A rank either dies at once, or stops its own engine in steps between which its program goes on. */
    private void failOrHearOfFailure(int rank) {
        if (oracle.down.get(rank)) {
            tryStop(rank);
        } else if (hasDeaths && oracle.down.cardinality() < size - 1 && random.nextInt(8) == 0) {
            oracle.down.set(rank);
            if (random.nextBoolean()) {
                dead.set(rank);
                network.loseTail(rank);
            } else {
                tryStop(rank);
            }
        } else {
            oracle.down.stream().forEach(peer -> tryRemove(rank, peer));
        }
    }

    private boolean tryStop(int rank) {
        Engine engine = engines.get(rank);
        boolean stopped = engine.tryStop("it was told to");
        Failure failure = engine.failureOf(rank);
        oracle.expect(stopped == (failure != null), "rank " + rank + " has stopped: " + stopped + ", but " + failure);
        for (int peer = 0; peer < size; peer++) {
            oracle.expect(!stopped || !network.isDisconnecting(rank, peer), "rank " + rank + " has stopped too soon");
        }
        if (stopped) {
            // Its unexpected messages are gone, so no later receive can match one.
            oracle.modelOf(rank).unexpected.clear();
        }
        return stopped;
    }

    private boolean tryRemove(int rank, int peer) {
        Engine engine = engines.get(rank);
        boolean removed = engine.tryRemovePeer(new Failure(CompletionStatus.PEER_FAILED, peer, "it died"));
        oracle.expect(removed == (engine.failureOf(peer) != null), "rank " + rank + " is unsure of rank " + peer);
        if (removed) {
            oracle.expect(!network.isDisconnecting(rank, peer), "rank " + rank + " has removed " + peer + " too soon");
            oracle.onFailureKnown(rank, peer);
        }
        return removed;
    }

    /** Lets everything move that can, and returns whether anything did. */
    private boolean drain() {
        boolean moved = makeDeviceCopy();
        for (int rank = dead.nextClearBit(0); rank < size; rank = dead.nextClearBit(rank + 1)) {
            for (int peer = 0; peer < size; peer++) {
                network.advance(peer, rank, Integer.MAX_VALUE);
                moved |= oracle.down.get(peer) && !(oracle.down.get(rank) ? tryStop(rank) : tryRemove(rank, peer));
            }
            moved |= engines.get(rank).poll() > 0;
        }
        return moved;
    }

    private boolean makeDeviceCopy() {
        return device != null && device.makeNextCopy();
    }

    private Sent pendingSend(int rank) {
        return pick(oracle.sends.values().stream()
                .filter(sent -> sent.message.source() == rank && sent.status() == CompletionStatus.PENDING));
    }

    private Posted pendingReceive(int rank) {
        return pick(oracle.receives.values().stream()
                .filter(posted -> posted.rank == rank && posted.status() == CompletionStatus.PENDING));
    }

    private <T> T pick(Stream<T> candidates) {
        List<T> all = candidates.toList();
        return all.isEmpty() ? null : all.get(random.nextInt(all.size()));
    }

    private Entry pattern() {
        return new Entry(nextId++, random.nextInt(4) / 3, random.nextInt(size + 1) - 1, random.nextInt(3) - 1);
    }

    private Posted newReceive(int rank, Entry pattern) {
        Posted posted = new Posted();
        posted.rank = rank;
        posted.pattern = pattern;
        byte[] buffer = new byte[random.nextInt(4) == 0 ? length() : longest];
        Arrays.fill(buffer, SimulationOracle.UNTOUCHED);
        posted.memory = memory(buffer);
        return posted;
    }

    private int length() {
        return switch (random.nextInt(8)) {
            case 0 -> 0;
            case 1 -> longest;
            case 2, 3 -> random.nextInt(Math.min(longest, 300_000));
            default -> random.nextInt(eagerLimit + 2);
        };
    }

    private SimulatedMemory memory(byte[] bytes) {
        return new SimulatedMemory(bytes, random.nextBoolean() ? device : null, oracle.violations);
    }
}
