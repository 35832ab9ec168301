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

/** The operations to one peer, which the provider gets in the order started and as fast as it takes them. */
final class OfiRmaPeer implements RmaPeer {
    private static final int MAX_IN_FLIGHT = 64;
    private static final int MAX_STAGED = 8;

    /** How long the provider gets to give up the caller's memory once the peer is gone. */
    private static final long GIVE_UP_NANOS = TimeUnit.SECONDS.toNanos(2);

    final OfiRma btl;
    final long address;
    boolean onAgenda;

    private final ArrayDeque<RmaOperation> queue = new ArrayDeque<>(0);
    private final List<RmaFragment> inFlight = new ArrayList<>(0);
    private int updatesInFlight;
    private int stagedInFlight;
    private boolean answered;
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
    public void disconnect(String cause, boolean hasClosed) {
        this.hasClosed |= hasClosed;
        giveUp(CompletionStatus.PEER_FAILED, cause);
    }

    void start(RmaOperation transfer) {
        if (goneBecause != null) {
            transfer.fail(CompletionStatus.PEER_FAILED, goneBecause);
            transfer.release();
            return;
        }
        if (!answered && queue.isEmpty() && inFlight.isEmpty()) {
            since = System.nanoTime();
        }
        transfer.tryRegister(btl.endpoint.registrar());
        if (transfer.length > 0 && transfer.length <= RemoteMemory.REUSABLE_LENGTH) {
            cut(transfer);
        }
        queue.add(transfer);
        resume(false);
    }

    /**
     * Posts what the provider will take, and returns how many chunks that was.
     *
     * @param quiet whether a poll has just found nothing, so that silence is the peer's and not ours
     */
    int resume(boolean quiet) {
        if (quiet && hasDeadline() && !(queue.isEmpty() && inFlight.isEmpty())) {
            checkDeadlines();
        }
        int posted = 0;
        for (RmaOperation head = queue.peek(); head != null; head = queue.peek()) {
            if (head.hasFailed() || (head.waiting == null && head.position == head.length)) {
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

    void onEnded(RmaFragment chunk) {
        cutShort |= chunk.transfer().hasFailed();
        answered = true;
        inFlight.remove(chunk);
        count(chunk, -1);
    }

    boolean hasUnfinished() {
        return cutShort || !inFlight.isEmpty();
    }

    /** Learns that the endpoint has dropped all that it had. */
    void onClosed() {
        giveUp(CompletionStatus.PEER_FAILED, "this rank has closed its transport");
        inFlight.forEach(chunk -> chunk.transfer().report());
        inFlight.clear();
    }

    private boolean mayPost(RmaOperation head) {
        return inFlight.size() < MAX_IN_FLIGHT
                && stagedInFlight < MAX_STAGED
                && btl.hasRoom()
                && (!head.isUpdate() || updatesInFlight == 0 || btl.rma.ordersAtomics());
    }

    private boolean tryPost(RmaOperation head) {
        RmaFragment chunk = head.waiting != null ? head.waiting : cut(head);
        long result = head.hasFailed() ? Endpoint.AGAIN : chunk.postSend();
        if (result == 0) {
            head.waiting = null;
            inFlight.add(chunk);
            count(chunk, 1);
        } else if (result != Endpoint.AGAIN) {
            head.fail(CompletionStatus.TRANSFER_FAILED, btl.endpoint.describe(result));
        }
        return result == 0;
    }

    private RmaFragment cut(RmaOperation transfer) {
        RmaFragment chunk = btl.takeChunk();
        chunk.cut(this, transfer);
        transfer.waiting = chunk;
        return chunk;
    }

    private void count(RmaFragment chunk, int change) {
        updatesInFlight += chunk.transfer().isUpdate() ? change : 0;
        stagedInFlight += chunk.isStaged() ? change : 0;
        btl.changeRoom(-change);
    }

    private void dequeue() {
        RmaOperation transfer = queue.remove();
        if (transfer.waiting != null) {
            transfer.waiting.recycle();
        }
        transfer.release();
    }

    /** A provider cannot be made to drop an operation, so what it has keeps its copies and registrations. */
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
        for (RmaFragment chunk : inFlight) {
            chunk.transfer().fail(failure, cause);
            if (!chunk.transfer().isDirectGet()) {
                chunk.transfer().report();
            }
        }
        btl.watch(this);
    }

    private boolean hasDeadline() {
        return goneBecause == null ? !answered : !forgotten;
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

    /** Gives up on the chunks that the provider has not ended. Their copies are never used again. */
    private void forget() {
        forgotten = true;
        cutShort = true;
        if (btl.endpoint.tryEvict(address) || hasClosed) {
            btl.changeRoom(inFlight.size());
            inFlight.forEach(RmaFragment::discard);
            inFlight.clear();
        } else if (inFlight.stream().anyMatch(chunk -> chunk.transfer().isDirectGet())) {
            // Only closing the endpoint now keeps the provider from writing to a buffer that is about to be freed.
            throw new SystemException(btl.endpoint.provider() + " will not give up a get from a rank that is gone");
        }
    }
}
