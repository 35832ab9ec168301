package io.jmpi.mtl;

import static io.jmpi.btl.CompletionStatus.BUFFER_FREED;
import static io.jmpi.btl.CompletionStatus.CANCELLED;
import static io.jmpi.btl.CompletionStatus.DONE;
import static io.jmpi.btl.CompletionStatus.PEER_FAILED;
import static io.jmpi.btl.CompletionStatus.PENDING;
import static io.jmpi.btl.CompletionStatus.STOPPED;
import static io.jmpi.btl.CompletionStatus.TRANSFER_FAILED;
import static io.jmpi.btl.CompletionStatus.TRUNCATED;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.MatchingModel.Entry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Says what may become of each operation in a simulation. It feeds one {@link MatchingModel} for each rank with the
 * calls that the rank makes and the envelopes that the network delivers to it. A message's header data is its id.
 */
final class SimulationOracle implements SimulatedNetwork.Tap {
    /** What a receive's buffer holds before the message. No payload has this byte. */
    static final byte UNTOUCHED = -1;

    final Map<Integer, Sent> sends = new TreeMap<>();
    final Map<Integer, Posted> receives = new TreeMap<>();
    final List<String> violations = new ArrayList<>();
    /** The ranks that have died, or have begun to stop. */
    final BitSet down = new BitSet();

    private final List<MatchingModel> models = new ArrayList<>();
    private final List<BitSet> knownFailures = new ArrayList<>();
    private final Map<List<Integer>, Integer> lastArrival = new HashMap<>();
    private final Map<List<Integer>, Entry> messageByRtsId = new HashMap<>();

    static final class Sent {
        Entry message;
        int to;
        boolean synchronous;
        SimulatedMemory memory;
        /** Null if it succeeded within its call. */
        Send operation;

        boolean cancelled;
        boolean detached;
        boolean arrived;
        boolean eager;
        boolean matched;

        CompletionStatus status() {
            return operation == null ? DONE : operation.status();
        }
    }

    static final class Posted {
        Entry pattern;
        int rank;
        SimulatedMemory memory;
        /** Null if the fast path has filled it. */
        Receive operation;
        /** How it must end if it is never matched. */
        CompletionStatus unmatched = PENDING;

        CompletionStatus status() {
            return operation == null ? DONE : operation.status();
        }
    }

    SimulationOracle(int size) {
        for (int rank = 0; rank < size; rank++) {
            models.add(new MatchingModel());
            knownFailures.add(new BitSet());
        }
    }

    static byte[] payload(int id, int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) ((id * 31 + at + (at >> 7) + (at >> 14)) & 0x7F);
        }
        return bytes;
    }

    MatchingModel modelOf(int rank) {
        return models.get(rank);
    }

    @Override
    public void onDelivery(int from, int to, long frame) {
        int type = FrameLayout.type(frame);
        if (type == FrameLayout.EAGER || type == FrameLayout.RTS) {
            Sent sent = sends.get((int) FrameLayout.headerData(frame));
            Integer last = lastArrival.put(List.of(from, to), sent.message.id());
            expect(last == null || last < sent.message.id(), sent.message + " has arrived after message " + last);
            sent.arrived = true;
            sent.eager = type == FrameLayout.EAGER;
            if (!sent.eager) {
                messageByRtsId.put(List.of(from, to, FrameLayout.rtsId(frame)), sent.message);
            }
            models.get(to).arrive(sent.message);
        } else if (type == FrameLayout.CANCEL) {
            models.get(to).unexpected.remove(messageByRtsId.get(List.of(from, to, FrameLayout.replyId(frame))));
        }
    }

    void onPosted(Posted posted) {
        receives.put(posted.pattern.id(), posted);
        models.get(posted.rank).post(posted.pattern);
        failHopelessReceives(posted.rank);
    }

    /** A receive can be cancelled until it has been matched, and unless its engine is stopping. */
    void onCancel(Posted posted) {
        if (!down.get(posted.rank) && models.get(posted.rank).posted.remove(posted.pattern)) {
            posted.unmatched = CANCELLED;
        }
    }

    void onFailureKnown(int rank, int peer) {
        knownFailures.get(rank).set(peer);
        failHopelessReceives(rank);
    }

    /** Checks the operations of the ranks that still run or have stopped, once nothing moves any more. */
    void check(BitSet dead) {
        models.forEach(model -> model.messageByReceive.values().forEach(entry -> sends.get(entry.id()).matched = true));
        for (Sent sent : sends.values()) {
            if (!dead.get(sent.message.source())) {
                Set<CompletionStatus> allowed = allowedFor(sent);
                expect(allowed.contains(sent.status()), sent.message + " is " + sent.status() + ", not " + allowed);
            }
        }
        for (Posted posted : receives.values()) {
            if (!dead.get(posted.rank)) {
                check(posted);
            }
        }
    }

    void expect(boolean condition, String violation) {
        if (!condition) {
            violations.add(violation);
        }
    }

    private void failHopelessReceives(int rank) {
        BitSet failed = knownFailures.get(rank);
        for (Entry pattern : List.copyOf(models.get(rank).posted)) {
            if (pattern.source() == Engine.ANY_SOURCE ? !failed.isEmpty() : failed.get(pattern.source())) {
                models.get(rank).posted.remove(pattern);
                receives.get(pattern.id()).unmatched = PEER_FAILED;
            }
        }
    }

    private Set<CompletionStatus> allowedFor(Sent sent) {
        Set<CompletionStatus> allowed = EnumSet.noneOf(CompletionStatus.class);
        boolean lost = down.get(sent.to) || down.get(sent.message.source());
        allow(allowed, DONE, !sent.detached && (sent.matched || (!sent.synchronous && (sent.eager || lost))));
        allow(allowed, CANCELLED, sent.cancelled && (sent.detached || (!sent.matched && !sent.eager)));
        allow(allowed, BUFFER_FREED, sent.memory.freed);
        allow(allowed, PEER_FAILED, down.get(sent.to));
        allow(allowed, STOPPED, down.get(sent.message.source()));
        allow(allowed, PENDING, sent.arrived && !sent.eager && !sent.matched && !sent.cancelled && !lost);
        return allowed;
    }

    private void check(Posted posted) {
        Entry message = models.get(posted.rank).messageByReceive.get(posted.pattern.id());
        Set<CompletionStatus> allowed = EnumSet.noneOf(CompletionStatus.class);
        allow(allowed, STOPPED, down.get(posted.rank));
        byte[] buffer = posted.memory.bytes;
        byte[] expected = new byte[buffer.length];
        Arrays.fill(expected, UNTOUCHED);
        if (message == null) {
            allow(allowed, posted.unmatched, posted.unmatched != PENDING || !down.get(posted.rank));
            expect(Arrays.equals(buffer, expected), posted.pattern + " has no message, but has been written to");
        } else {
            Sent sent = sends.get(message.id());
            byte[] payload = sent.memory.bytes;
            boolean withdrawn = sent.detached || sent.status() == BUFFER_FREED;
            allow(allowed, payload.length > buffer.length ? TRUNCATED : DONE, !withdrawn);
            allow(allowed, TRANSFER_FAILED, withdrawn || (sent.memory.freed && down.get(message.source())));
            allow(allowed, BUFFER_FREED, posted.memory.freed);
            allow(allowed, PEER_FAILED, down.get(message.source()) && !sent.eager);
            if (posted.status() == DONE || posted.status() == TRUNCATED) {
                System.arraycopy(payload, 0, expected, 0, Math.min(payload.length, buffer.length));
                expect(Arrays.equals(buffer, expected), posted.pattern + " does not hold " + message);
                Receive receive = posted.operation;
                expect(
                        receive == null
                                || (receive.headerData() == message.id()
                                        && receive.peer() == message.source()
                                        && receive.tag() == message.tag()
                                        && receive.messageLength() == payload.length),
                        posted.pattern + " does not describe " + message);
            }
        }
        expect(allowed.contains(posted.status()), posted.pattern + " is " + posted.status() + ", not " + allowed);
    }

    private static void allow(Set<CompletionStatus> allowed, CompletionStatus status, boolean condition) {
        if (condition) {
            allowed.add(status);
        }
    }
}
