package io.jmpi.runtime.rank;

import io.jmpi.mtl.Engine;
import io.jmpi.runtime.bootstrap.CommunicatorId;
import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.bootstrap.Verdict;
import io.jmpi.runtime.bootstrap.Vote;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A rank's dealings with its coordinator over revocations and polls. They go that way because the coordinator is the
 * job's failure detector, and the one process whose loss ends the job anyway. Thread-safe.
 */
public final class Council {
    private final Membership membership;
    private final Engine engine;
    private final Map<CommunicatorId, Revocation> revocations = new ConcurrentHashMap<>();
    private final Map<Vote.Poll, CompletableFuture<Verdict>> awaited = new ConcurrentHashMap<>();

    Council(Membership membership, Engine engine) {
        this.membership = membership;
        this.engine = engine;
    }

    @SuppressWarnings("UnusedVariable")
    Council(Membership membership, Engine engine, Contexts contexts) {
        this(membership, engine);
    }

    public Revocation open(Scope scope) {
        Revocation revocation = revocationOf(scope.id());
        revocation.attach(scope);
        return revocation;
    }

    public void close(Scope scope) {
        revocations.remove(scope.id());
    }

    void revoke(Scope scope, Revocation revocation) {
        if (revocation.revoke(membership.rank())) {
            membership.revoke(scope.id(), scope.members().peerSet());
        }
    }

    CompletableFuture<Verdict> cast(Vote vote) {
        CompletableFuture<Verdict> verdict = new CompletableFuture<>();
        awaited.put(vote.poll(), verdict);
        membership.vote(vote);
        return verdict;
    }

    void onVerdict(Verdict verdict) {
        CompletableFuture<Verdict> waiting = awaited.remove(verdict.poll());
        if (waiting != null) {
            waiting.complete(verdict);
            engine.wake();
        }
    }

    void onRevoked(CommunicatorId communicator, int byRank) {
        revocationOf(communicator).revoke(byRank);
    }

    private Revocation revocationOf(CommunicatorId communicator) {
        return revocations.computeIfAbsent(communicator, _ -> new Revocation(engine, membership.rank()));
    }
}
