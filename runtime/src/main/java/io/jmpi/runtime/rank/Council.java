package io.jmpi.runtime.rank;

import io.jmpi.mtl.Engine;
import io.jmpi.runtime.bootstrap.ContextMap;
import io.jmpi.runtime.bootstrap.Membership;
import io.jmpi.runtime.bootstrap.Verdict;
import io.jmpi.runtime.bootstrap.Vote;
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
public final class Council {
    private final Membership membership;
    private final Engine engine;
    private final Contexts contexts;

    // These are guarded by this, and the first three go by this rank's own context.
    private final Map<Long, Revocation> open = new HashMap<>();

    /** Revocations that have come before this rank has finished making the communicator. */
    private final Map<Long, Revocation> early = new HashMap<>();

    /** Communicators that the program has closed, and that a window or a pending collective keeps open. */
    private final Set<Long> closing = new HashSet<>();

    private final Map<Vote.Poll, CompletableFuture<Verdict>> awaited = new HashMap<>();

    Council(Membership membership, Engine engine, Contexts contexts) {
        this.membership = membership;
        this.engine = engine;
        this.contexts = contexts;
    }

    public synchronized Revocation open(Scope scope) {
        Revocation known = early.remove(scope.ownContext());
        Revocation revocation = known == null ? new Revocation(engine, membership.rank()) : known;
        revocation.attach(scope);
        open.put(scope.ownContext(), revocation);
        return revocation;
    }

    /** Forgets a communicator. Its context must have been closed first. */
    public synchronized void close(Scope scope) {
        open.remove(scope.ownContext());
        closing.remove(scope.ownContext());
    }

    /** From now on, this rank abstains from the communicator's polls. */
    synchronized void stopVoting(Scope scope) {
        if (open.containsKey(scope.ownContext())) {
            closing.add(scope.ownContext());
        }
    }

    void revoke(Scope scope, Revocation revocation) {
        if (!revocation.isRevoked()) {
            // The others are told first, since a thread of this rank may close its Mpi as soon as its own call throws.
            membership.revoke(scope.id(), contextMapOf(scope));
            revocation.revoke(membership.rank());
        }
    }

    CompletableFuture<Verdict> cast(Scope scope, Vote vote) {
        CompletableFuture<Verdict> verdict = new CompletableFuture<>();
        synchronized (this) {
            // Another thread may have closed it just now, and this rank must not both abstain and vote.
            if (isClosed(scope.ownContext())) {
                throw new IllegalStateException("this communicator is closed; use it only inside its try block");
            }
            awaited.put(vote.poll(), verdict);
        }
        membership.vote(vote);
        return verdict;
    }

    void remind(Vote.Poll poll) {
        membership.remind(poll);
    }

    void onReminder(Vote.Poll poll, long context) {
        boolean abstains;
        synchronized (this) {
            abstains = isClosed(context) && !awaited.containsKey(poll);
        }
        if (abstains) {
            membership.abstain(poll);
        }
    }

    void onVerdict(Verdict verdict) {
        CompletableFuture<Verdict> waiting;
        synchronized (this) {
            waiting = awaited.remove(verdict.poll());
        }
        if (waiting != null) {
            waiting.complete(verdict);
            engine.wake();
        }
    }

    void onRevoked(ContextMap members, int byRank) {
        revocationOf(members).revoke(byRank);
    }

    static ContextMap contextMapOf(Scope scope) {
        Members members = scope.members();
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
        late.attach(new Scope(new Members(members.ranks().stream().toArray(), membership.rank()), members.contexts()));
        return late;
    }

    private boolean isClosed(long context) {
        return closing.contains(context) || !contexts.isInUse(context);
    }
}
