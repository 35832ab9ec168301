package io.jmpi.runtime.p2p;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.ProbeResult;
import io.jmpi.runtime.comm.CommCore;
import io.jmpi.runtime.comm.Waiter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One search for a message that does not receive it. */
public final class Probe implements Waiter.Search {
    private final CommCore core;
    private final int peer;
    private final int tag;
    private final boolean claim;
    private @Nullable ProbeResult found;

    private Probe(CommCore core, int source, int tag, boolean claim) {
        this.core = core;
        this.peer = core.members.peer(source);
        this.tag = tag;
        this.claim = claim;
    }

    /** Waits for a message that matches. With {@code claim}, no other receive can take it afterwards. */
    public static ProbeResult await(CommCore core, int source, int tag, boolean claim, long timeoutNanos) {
        try {
            Probe probe = new Probe(core, source, tag, claim);
            return core.recorder == null
                    ? probe.search(timeoutNanos)
                    : core.recorder.record(
                            core.activity("probe", describe(source, tag)), () -> probe.search(timeoutNanos));
        } catch (Error e) {
            throw core.engine.stopAfter(e);
        }
    }

    /** As {@link #await}, but returns null rather than wait. */
    public static @Nullable ProbeResult poll(CommCore core, int source, int tag, boolean claim) {
        int peer = core.members.peer(source);
        ProbeResult found;
        try {
            core.engine.poll();
            found = core.engine.probe(peer, core.comm.ownContext(), tag, claim);
        } catch (Error e) {
            throw core.engine.stopAfter(e);
        }
        Failure failure = found != null || core.engine.isHealthy() ? null : core.rank.failureOf(peer, core.members);
        if (failure != null && failure.status() != CompletionStatus.PEER_LEFT) {
            throw core.waiter.explain(failure, describe(peer, tag));
        }
        return found;
    }

    @Override
    public int source() {
        return peer;
    }

    @Override
    public int tag() {
        return tag;
    }

    @Override
    public boolean isDone() {
        if (found == null) {
            found = core.engine.probe(peer, core.comm.ownContext(), tag, claim);
        }
        return found != null;
    }

    private ProbeResult search(long timeoutNanos) {
        long start = Waiter.startOf(timeoutNanos);
        if (!core.waiter.awaitBriefly(this, timeoutNanos, start)) {
            core.waiter.awaitRest(this, timeoutNanos, start, () -> describe(peer, tag), () -> {
                core.checkStillOpen();
                return core.rank.failureOf(peer, core.members);
            });
        }
        return Objects.requireNonNull(found);
    }

    private static String describe(int source, int tag) {
        return Operations.describe("probe for", source, tag);
    }
}
