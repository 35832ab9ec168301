package io.jmpi.btl.ofi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.ofi.Endpoint;
import io.jmpi.sys.SystemException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The operations to one peer. They are posted in the order in which they were started, as the provider has room. */
final class OfiRmaPeer implements RmaPeer {
    private static final int MAX_IN_FLIGHT = 64;
    private static final int MAX_STAGED = 8;

    /** How long the provider gets to give up the caller's memory once the peer is gone. */
    private static final long GIVE_UP_NANOS = TimeUnit.SECONDS.toNanos(2);

    final OfiRma btl;
    final Route route;
    boolean watched;

    private final ArrayDeque<RmaOperation> queue = new ArrayDeque<>(0);
    private final List<RmaFragment> inFlight = new ArrayList<>(0);

    /** The lanes on which a fragment has ended. */
    private final BitSet answered = new BitSet();

    private int updatesInFlight;
    private int stagedInFlight;
    private boolean cutShort;
    private boolean forgotten;
    private boolean hasClosed;

    private long givenUpAt;

    private @Nullable String goneBecause;

    OfiRmaPeer(OfiRma btl, Route route) {
        this.btl = btl;
        this.route = route;
        route.hasGetsInNic = this::hasGetsInNic;
    }

    @Override
    public RemoteMemory attach(byte[] descriptor) {
        return new FabricMemory(this, RemoteKey.decode(descriptor));
    }

    @Override
    public boolean tryDisconnect(String cause, boolean hasClosed) {
        this.hasClosed |= hasClosed;
        giveUp(CompletionStatus.PEER_FAILED, cause);
        return true;
    }

    void start(RmaOperation operation) {
        if (goneBecause != null) {
            operation.fail(CompletionStatus.PEER_FAILED, goneBecause);
            operation.release();
            return;
        }
        if (operation.access.length() > 0 && operation.access.length() <= RemoteMemory.REUSABLE_LENGTH) {
            nextFragment(operation);
        }
        queue.add(operation);
        resume(false);
    }

    /**
     * Posts what the provider will take, and returns how many fragments that was.
     *
     * @param quiet whether a poll has just found nothing, so that a pause of this process is not blamed on the peer
     */
    int resume(boolean quiet) {
        if (quiet && hasDeadline() && !(queue.isEmpty() && inFlight.isEmpty())) {
            checkDeadlines();
        }
        int posted = 0;
        for (RmaOperation head = queue.peek(); head != null; head = queue.peek()) {
            if (head.hasFailed() || (head.waiting == null && head.position == head.access.length())) {
                dequeue();
            } else if (mayPost(head) && tryPost(head)) {
                posted++;
            } else if (!head.hasFailed()) {
                break;
            }
        }
        if (!queue.isEmpty() || (hasDeadline() && !inFlight.isEmpty())) {
            btl.watch(this);
        }
        return posted;
    }

    void onEnded(RmaFragment fragment) {
        cutShort |= fragment.operation().hasFailed();
        answered.set(fragment.lane().index);
        inFlight.remove(fragment);
        count(fragment, -1);
    }

    boolean hasUnfinished() {
        return cutShort || !inFlight.isEmpty();
    }

    /** Called once the endpoint has closed, and so dropped all operations. */
    void onClosed() {
        giveUp(CompletionStatus.PEER_FAILED, "this rank has closed its transport");
        inFlight.forEach(fragment -> fragment.operation().report());
        inFlight.clear();
    }

    private boolean mayPost(RmaOperation head) {
        // The news of an evicted peer's end is about to come, and fails what is queued with the true cause.
        return !route.isEvicted()
                && inFlight.size() < MAX_IN_FLIGHT
                && stagedInFlight < Math.max(MAX_STAGED, 2 * route.laneCount())
                && btl.copyingFragments.size() < MAX_STAGED
                && btl.room > 0
                && (!head.access.isAtomic() || updatesInFlight == 0 || btl.rma.ordersAtomics());
    }

    private boolean tryPost(RmaOperation head) {
        RmaFragment fragment = head.waiting != null ? head.waiting : nextFragment(head);
        boolean ready = fragment.isReady();
        // The wait for our own device is not the peer's fault.
        if (ready && !answered.get(fragment.lane().index)) {
            fragment.startClock();
        }
        long result = !ready || head.hasFailed() ? Endpoint.AGAIN : fragment.post();
        if (result == 0) {
            head.waiting = null;
            inFlight.add(fragment);
            count(fragment, 1);
        } else if (result != Endpoint.AGAIN) {
            head.fail(CompletionStatus.TRANSFER_FAILED, fragment.lane().describe(result));
        }
        return result == 0;
    }

    private RmaFragment nextFragment(RmaOperation operation) {
        RmaFragment fragment = btl.freeFragments.isEmpty() ? new RmaFragment(btl) : btl.freeFragments.pop();
        fragment.assign(this, operation);
        operation.waiting = fragment;
        return fragment;
    }

    private void count(RmaFragment fragment, int change) {
        updatesInFlight += fragment.operation().access.isAtomic() ? change : 0;
        stagedInFlight += fragment.hasLargeStaging() ? change : 0;
        btl.room -= change;
    }

    private void dequeue() {
        RmaOperation operation = queue.remove();
        if (operation.waiting != null) {
            operation.waiting.recycle();
        }
        operation.release();
    }

    /** A provider cannot be made to drop an operation, so what it has keeps its staging buffers and registrations. */
    private void giveUp(CompletionStatus failure, String cause) {
        if (goneBecause != null) {
            return;
        }
        goneBecause = cause;
        givenUpAt = System.nanoTime();
        while (!queue.isEmpty()) {
            queue.element().fail(failure, cause);
            dequeue();
        }
        for (RmaFragment fragment : inFlight) {
            fragment.operation().fail(failure, cause);
            if (!fragment.operation().isDirectGet()) {
                fragment.operation().report();
            }
        }
        btl.watch(this);
    }

    private boolean hasDeadline() {
        return goneBecause == null ? answered.cardinality() < route.laneCount() : !forgotten;
    }

    private void checkDeadlines() {
        long now = System.nanoTime();
        if (goneBecause != null) {
            long waited = now - givenUpAt;
            if (waited > GIVE_UP_NANOS && (waited > btl.connectLimit.toNanos() || !hasGetsInNic())) {
                forget();
            }
            return;
        }
        RmaFragment overdue = queue.isEmpty() ? null : queue.element().waiting;
        for (int i = 0; i < inFlight.size() && !isOverdue(overdue, now); i++) {
            overdue = inFlight.get(i);
        }
        if (overdue != null && isOverdue(overdue, now)) {
            giveUp(
                    CompletionStatus.TRANSFER_FAILED,
                    "no answer" + overdue.lane().where() + " within " + btl.connectLimit.toSeconds() + " s; "
                            + btl.endpoint.adviceOnSilence());
        }
    }

    /** Once a lane has answered, the provider hands each get straight to the NIC, which will report its end. */
    private boolean hasGetsInNic() {
        return btl.endpoint.hasRdmaRead()
                && route.peerHasRdmaRead
                && !route.isEvicted()
                && inFlight.stream()
                        .anyMatch(
                                fragment -> fragment.operation().isDirectGet() && answered.get(fragment.lane().index));
    }

    private boolean isOverdue(@Nullable RmaFragment fragment, long now) {
        return fragment != null
                && !answered.get(fragment.lane().index)
                && fragment.waitedNanos(now) > btl.connectLimit.toNanos();
    }

    /** Gives up on the fragments that the provider has not ended. Their staging buffers are never used again. */
    private void forget() {
        forgotten = true;
        cutShort = true;
        if (route.tryEvict() || hasClosed) {
            btl.room += inFlight.size();
            inFlight.forEach(RmaFragment::discard);
            inFlight.clear();
        } else if (inFlight.stream().anyMatch(fragment -> fragment.operation().isDirectGet())) {
            // Only closing the endpoint now keeps the provider from writing to a buffer that is about to be freed.
            throw new SystemException(btl.endpoint.provider() + " will not give up a get from a rank that is gone");
        }
    }
}
