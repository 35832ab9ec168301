package io.jmpi.runtime.comm;

import io.jmpi.mtl.Engine;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A rank's side of revocations and agreement rounds. They go through the coordinator, because it is the job's failure
 * detector, and its loss ends the job anyway. This class keeps nothing for a communicator that is closed. Thread-safe.
 */
public final class FtClient {
    private final Membership membership;
    private final Engine engine;
    private final ContextIdAllocator contexts;

    // These are guarded by this, and the keys of the first three are this rank's own context ids.
    private final Map<Long, Revocation> open = new HashMap<>();

    /** Revocations that have come before this rank has finished making the communicator. */
    private final Map<Long, Revocation> early = new HashMap<>();

    /** Communicators that the program has closed, and that a window or a pending collective keeps open. */
    private final Set<Long> closing = new HashSet<>();

    private final Map<Vote.RoundId, CompletableFuture<Decision>> awaited = new HashMap<>();

    FtClient(Membership membership, Engine engine, ContextIdAllocator contexts) {
        this.membership = membership;
        this.engine = engine;
        this.contexts = contexts;
    }

    public synchronized Revocation open(CommContext comm) {
        Revocation known = early.remove(comm.ownContext());
        Revocation revocation = known == null ? new Revocation(engine, membership.rank()) : known;
        revocation.attach(comm);
        open.put(comm.ownContext(), revocation);
        return revocation;
    }

    /** Forgets a communicator. Its context must have been closed first. */
    public synchronized void close(CommContext comm) {
        open.remove(comm.ownContext());
        closing.remove(comm.ownContext());
    }

    /** From now on, this rank abstains from the communicator's agreement rounds. */
    synchronized void stopVoting(CommContext comm) {
        if (open.containsKey(comm.ownContext())) {
            closing.add(comm.ownContext());
        }
    }

    void revoke(CommContext comm, Revocation revocation) {
        if (!revocation.isRevoked()) {
            // The others are told first, since a thread of this rank may close its Mpi as soon as its own call throws.
            membership.send(new ClientMessage.Revoke(comm.id(), contextMapOf(comm)));
            revocation.revoke(membership.rank());
        }
    }

    CompletableFuture<Decision> cast(CommContext comm, Vote vote) {
        CompletableFuture<Decision> decision = new CompletableFuture<>();
        synchronized (this) {
            // Another thread may have closed it just now, and this rank must not both abstain and vote.
            if (isClosed(comm.ownContext())) {
                throw CommCore.closedError();
            }
            awaited.put(vote.round(), decision);
        }
        membership.send(new ClientMessage.CastVote(vote));
        return decision;
    }

    void remind(Vote.RoundId id) {
        membership.send(new ClientMessage.Remind(id));
    }

    public void onReminder(Vote.RoundId id, long context) {
        boolean abstains;
        synchronized (this) {
            abstains = isClosed(context) && !awaited.containsKey(id);
        }
        if (abstains) {
            membership.send(new ClientMessage.Abstain(id));
        }
    }

    public void onDecision(Decision decision) {
        CompletableFuture<Decision> waiting;
        synchronized (this) {
            waiting = awaited.remove(decision.round());
        }
        if (waiting != null) {
            waiting.complete(decision);
            engine.wake();
        }
    }

    public void onRevoked(ContextMap members, int byRank) {
        revocationOf(members).revoke(byRank);
    }

    static ContextMap contextMapOf(CommContext comm) {
        RankMap members = comm.members();
        return new ContextMap(
                members.peerSet(),
                members.peers()
                        .sorted()
                        .mapToLong(peer -> comm.messageContext(members.rankOf(peer)))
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
        // The communicator is closed, but it may have pending requests, which must not go on waiting.
        Revocation late = new Revocation(engine, membership.rank());
        late.attach(new CommContext(
                new RankMap(members.ranks().stream().toArray(), membership.rank()), members.contexts()));
        return late;
    }

    private boolean isClosed(long context) {
        return closing.contains(context) || !contexts.isInUse(context);
    }
}
