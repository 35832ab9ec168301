package io.jmpi.btl.ofi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.rma.RemoteMemory;
import io.jmpi.btl.rma.RmaPeer;
import io.jmpi.ofi.Endpoint;
import io.jmpi.sys.SystemException;
import java.util.ArrayDeque;
import java.util.ArrayList;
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
    final long address;
    boolean watched;

    private final ArrayDeque<RmaOperation> queue = new ArrayDeque<>(0);
    private final List<RmaFragment> inFlight = new ArrayList<>(0);
    private int updatesInFlight;
    private int stagedInFlight;
    private boolean hasAnswered;
    private boolean cutShort;
    private boolean forgotten;
    private boolean hasClosed;

    /** When the first operation started, or the peer was given up. */
    private long since;

    private @Nullable String goneBecause;

    OfiRmaPeer(OfiRma btl, long address) {
        this.btl = btl;
        this.address = address;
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
        if (!hasAnswered && queue.isEmpty() && inFlight.isEmpty()) {
            since = System.nanoTime();
        }
        operation.tryRegister(btl.endpoint.registrar());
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
        hasAnswered = true;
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
        return inFlight.size() < MAX_IN_FLIGHT
                && stagedInFlight < MAX_STAGED
                && btl.copyingFragments.size() < MAX_STAGED
                && btl.room > 0
                && (!head.access.isAtomic() || updatesInFlight == 0 || btl.rma.ordersAtomics());
    }

    private boolean tryPost(RmaOperation head) {
        RmaFragment fragment = head.waiting != null ? head.waiting : nextFragment(head);
        boolean ready = fragment.isReady();
        if (!ready && !hasAnswered && inFlight.isEmpty()) {
            since = System.nanoTime(); // the wait for our own device is not the peer's fault
        }
        long result = !ready || head.hasFailed() ? Endpoint.AGAIN : fragment.post();
        if (result == 0) {
            head.waiting = null;
            inFlight.add(fragment);
            count(fragment, 1);
        } else if (result != Endpoint.AGAIN) {
            head.fail(CompletionStatus.TRANSFER_FAILED, btl.endpoint.describe(result));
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
        since = System.nanoTime();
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
        return goneBecause == null ? !hasAnswered : !forgotten;
    }

    private void checkDeadlines() {
        long waited = System.nanoTime() - since;
        if (goneBecause == null && waited > btl.connectLimit.toNanos()) {
            giveUp(
                    CompletionStatus.TRANSFER_FAILED,
                    "no answer within " + btl.connectLimit.toSeconds() + " s; " + btl.endpoint.adviceOnSilence());
        } else if (goneBecause != null && waited > GIVE_UP_NANOS) {
            forget();
        }
    }

    /** Gives up on the fragments that the provider has not ended. Their staging buffers are never used again. */
    private void forget() {
        forgotten = true;
        cutShort = true;
        if (btl.endpoint.tryEvict(address) || hasClosed) {
            btl.room += inFlight.size();
            inFlight.forEach(RmaFragment::discard);
            inFlight.clear();
        } else if (inFlight.stream().anyMatch(fragment -> fragment.operation().isDirectGet())) {
            // Only closing the endpoint now keeps the provider from writing to a buffer that is about to be freed.
            throw new SystemException(btl.endpoint.provider() + " will not give up a get from a rank that is gone");
        }
    }
}
