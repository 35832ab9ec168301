package io.jmpi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.ProbeResult;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.comm.Waiter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Looks for one communicator's messages without receiving them. */
final class Probes {
    private final PointToPoint calls;
    private final Engine engine;
    private final Waiter waiter;

    private final long context;

    Probes(PointToPoint calls, CommContext scope) {
        this.calls = calls;
        this.engine = calls.engine;
        this.waiter = calls.waiter;

        this.context = scope.messageContext(scope.members().rank());
    }

    /** Waits for a message that matches. */
    ProbeResult probe(int source, int tag, boolean claim, long timeoutNanos) {
        try {
            return calls.recorder == null
                    ? search(source, tag, claim, timeoutNanos)
                    : calls.recorder.record(
                            calls.activity("probe", PointToPoint.describe("probe for", source, tag)),
                            () -> search(source, tag, claim, timeoutNanos));
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    @Nullable
    ProbeResult tryProbe(int source, int tag, boolean claim) {
        int peer = calls.members.peer(source);
        ProbeResult found;
        try {
            engine.poll();
            found = engine.probe(peer, context, tag, claim);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
        Failure absence = found != null || engine.isHealthy() ? null : calls.absenceOf(peer);
        if (absence != null && absence.status() != CompletionStatus.PEER_LEFT) {
            throw waiter.explain(absence, PointToPoint.describe("probe for", peer, tag));
        }
        return found;
    }

    private ProbeResult search(int source, int tag, boolean claim, long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        Probe probe = new Probe(calls.members.peer(source), tag, claim);
        if (!waiter.awaitBriefly(probe, timeoutNanos, start)) {
            waiter.awaitRest(
                    probe, timeoutNanos, start, () -> PointToPoint.describe("probe for", probe.source, tag), () -> {
                        calls.checkCommunicatorOpen();
                        return calls.absenceOf(probe.source);
                    });
        }
        return Objects.requireNonNull(probe.found);
    }

    private final class Probe implements Waiter.Search {
        private final int source;
        private final int tag;
        private final boolean claim;
        private @Nullable ProbeResult found;

        Probe(int source, int tag, boolean claim) {
            this.source = source;
            this.tag = tag;
            this.claim = claim;
        }

        @Override
        public int source() {
            return source;
        }

        @Override
        public int tag() {
            return tag;
        }

        @Override
        public boolean isDone() {
            if (found == null) {
                found = engine.probe(source, context, tag, claim);
            }
            return found != null;
        }
    }
}
