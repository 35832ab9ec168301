package io.jmpi.runtime.comm;

import io.jmpi.mtl.Engine;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A rank's side of revocations and agreement rounds. They go through the coordinator, because it is the job's failure
 * detector, and its loss ends the job anyway. Thread-safe.
 */
final class FtClient {
    private final Membership membership;
    private final Engine engine;
    private final ContextIdAllocator contexts;

    /** Guarded by this. */
    private final Map<Vote.RoundId, CompletableFuture<Decision>> awaited = new HashMap<>();

    FtClient(Membership membership, Engine engine, ContextIdAllocator contexts) {
        this.membership = membership;
        this.engine = engine;
        this.contexts = contexts;
    }

    CompletableFuture<Decision> cast(CommContext comm, Vote vote) {
        CompletableFuture<Decision> decision = new CompletableFuture<>();
        synchronized (this) {
            // Another thread may have closed it just now, and this rank must not both abstain and vote.
            if (contexts.isClosedByProgram(comm.ownContext())) {
                throw CommCore.closedError();
            }
            awaited.put(vote.round(), decision);
        }
        membership.send(new ClientMessage.CastVote(vote));
        return decision;
    }

    void onReminder(Vote.RoundId id, long context) {
        boolean abstains;
        synchronized (this) {
            abstains = contexts.isClosedByProgram(context) && !awaited.containsKey(id);
        }
        if (abstains) {
            membership.send(new ClientMessage.Abstain(id));
        }
    }

    void onDecision(Decision decision) {
        CompletableFuture<Decision> waiting;
        synchronized (this) {
            waiting = awaited.remove(decision.round());
        }
        if (waiting != null) {
            waiting.complete(decision);
            engine.wake();
        }
    }

    void onRevoked(ContextMap members, int byRank) {
        ContextIdAllocator.Entry entry = contexts.inUse.get(members.contextOf(membership.rank()));
        Revocation revocation = entry == null ? new Revocation(engine, membership.rank()) : entry.revocation;
        if (entry == null) {
            // The communicator is closed, but it may have pending requests, which must not go on waiting.
            RankMap ranks = new RankMap(members.ranks().stream().toArray(), membership.rank());
            revocation.attach(new CommContext(ranks, members.contexts()));
        }
        revocation.revoke(byRank);
    }
}
