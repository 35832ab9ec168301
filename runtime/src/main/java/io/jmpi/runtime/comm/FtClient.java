package io.jmpi.runtime.comm;

import io.jmpi.mtl.Engine;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A rank's dealings with its coordinator over revocations and polls. They go that way because the coordinator is the
 * job's failure detector, and the one process whose loss ends the job anyway. It keeps nothing for a communicator that
 * is closed. Thread-safe.
 */
public final class FtClient {
    private final Membership membership;
    private final Engine engine;
    private final ContextIdAllocator contexts;

    // These are guarded by this, and the first three go by this rank's own context.
    private final Map<Long, Revocation> open = new HashMap<>();

    /** Revocations that have come before this rank has finished making the communicator. */
    private final Map<Long, Revocation> early = new HashMap<>();

    /** Communicators that the program has closed, and that a window or a pending collective keeps open. */
    private final Set<Long> closing = new HashSet<>();

    private final Map<Vote.Poll, CompletableFuture<Decision>> awaited = new HashMap<>();

    public FtClient(Membership membership, Engine engine, ContextIdAllocator contexts) {
        this.membership = membership;
        this.engine = engine;
        this.contexts = contexts;
    }

    public synchronized Revocation open(CommContext scope) {
        Revocation known = early.remove(scope.ownContext());
        Revocation revocation = known == null ? new Revocation(engine, membership.rank()) : known;
        revocation.attach(scope);
        open.put(scope.ownContext(), revocation);
        return revocation;
    }

    /** Forgets a communicator. Its context must have been closed first. */
    public synchronized void close(CommContext scope) {
        open.remove(scope.ownContext());
        closing.remove(scope.ownContext());
    }

    /** From now on, this rank abstains from the communicator's polls. */
    synchronized void stopVoting(CommContext scope) {
        if (open.containsKey(scope.ownContext())) {
            closing.add(scope.ownContext());
        }
    }

    void revoke(CommContext scope, Revocation revocation) {
        if (!revocation.isRevoked()) {
            // The others are told first, since a thread of this rank may close its Mpi as soon as its own call throws.
            membership.revoke(scope.id(), contextMapOf(scope));
            revocation.revoke(membership.rank());
        }
    }

    CompletableFuture<Decision> cast(CommContext scope, Vote vote) {
        CompletableFuture<Decision> verdict = new CompletableFuture<>();
        synchronized (this) {
            // Another thread may have closed it just now, and this rank must not both abstain and vote.
            if (isClosed(scope.ownContext())) {
                throw CommCore.closedError();
            }
            awaited.put(vote.poll(), verdict);
        }
        membership.vote(vote);
        return verdict;
    }

    void remind(Vote.Poll poll) {
        membership.remind(poll);
    }

    public void onReminder(Vote.Poll poll, long context) {
        boolean abstains;
        synchronized (this) {
            abstains = isClosed(context) && !awaited.containsKey(poll);
        }
        if (abstains) {
            membership.abstain(poll);
        }
    }

    public void onVerdict(Decision verdict) {
        CompletableFuture<Decision> waiting;
        synchronized (this) {
            waiting = awaited.remove(verdict.poll());
        }
        if (waiting != null) {
            waiting.complete(verdict);
            engine.wake();
        }
    }

    public void onRevoked(ContextMap members, int byRank) {
        revocationOf(members).revoke(byRank);
    }

    static ContextMap contextMapOf(CommContext scope) {
        RankMap members = scope.members();
        return new ContextMap(
                members.peerSet(),
                members.peers()
                        .sorted()
                        .mapToLong(peer -> scope.messageContext(members.rankOf(peer)))
                        .toArray());
    }

    private synchronized Revocation revocationOf(ContextMap members) {
        long context = members.contextOf(membership.rank());
        Revocation known = open.get(context);
        if (known != null) {
            return known;
        }
        if (contexts.isInUse(context)) {
            early.keySet().removeIf(abandoned -> !contexts.isInUse(abandoned));
            return early.computeIfAbsent(context, _ -> new Revocation(engine, membership.rank()));
        }
        // It is closed, but its pending requests have outlived it, and must not go on waiting.
        Revocation late = new Revocation(engine, membership.rank());
        late.attach(new CommContext(
                new RankMap(members.ranks().stream().toArray(), membership.rank()), members.contexts()));
        return late;
    }

    private boolean isClosed(long context) {
        return closing.contains(context) || !contexts.isInUse(context);
    }
}
