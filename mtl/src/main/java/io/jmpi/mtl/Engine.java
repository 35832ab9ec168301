package io.jmpi.mtl;

import io.jmpi.accelerator.BufferRange;
import io.jmpi.btl.Btl;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.btl.memory.Memory;
import io.jmpi.mtl.progress.Awaitable;
import io.jmpi.mtl.progress.EngineLock;
import io.jmpi.mtl.progress.PendingWork;
import io.jmpi.mtl.progress.Progress;
import io.jmpi.mtl.progress.ProgressCallback;
import io.jmpi.mtl.progress.UnlockedWork;
import io.jmpi.mtl.progress.WaitResult;
import io.jmpi.mtl.unexpected.MatchKey;
import io.jmpi.mtl.unexpected.UnexpectedHeader;
import io.jmpi.sys.DontInline;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One rank's matching engine, over all of its transports. It is thread-safe by one lock, which is never held while
 * waiting.
 *
 * <p>Callers check their arguments. Failures are not thrown: they end operations with a {@link CompletionStatus}.
 * Peers are named by the ids that {@link #addPeer} returns. A message is matched by its context, source and tag, and
 * also carries header data: a number that the engine passes on without looking at it.
 *
 * <p>An operation is <em>blocking</em> if its thread stays inside the runtime until it is done. That makes a confined
 * buffer stable, and the caller must {@linkplain Operation#recycle recycle} the operation afterwards.
 */
public final class Engine {
    public static final int ANY_SOURCE = MatchKey.ANY_SOURCE;
    public static final int ANY_TAG = MatchKey.ANY_TAG;
    public static final long NOT_RECEIVED = -1;

    /** An active message of this length fits the smallest frame of any transport. */
    public static final int MAX_ACTIVE_MESSAGE_BYTES = 960;

    /** Within a host, a payload lands in pieces that each start at a multiple of this. */
    public static final int PIECE_ALIGNMENT = 16;

    private static final int POLLS_FOR_CREDIT = 16;

    private final EngineLock lock = new EngineLock();
    private final PeerTable peers = new PeerTable();
    private final Matcher matcher = new Matcher(peers);
    private final OperationPool pool = new OperationPool();
    private final Peer.Shared shared;
    private final Progress progress;
    private final PeerFailureHandler failures;
    private final Shutdown shutdown;
    private final FailStop failStop;
    private final Quiesce quiesce;
    private final RecvFastPath fastPath;
    private final OwnMessages ownMessages;
    private final StreamOrder streamOrder;
    private final UnlockedWork unlockedWork;
    private final List<Btl> btls;
    private volatile @Nullable ProgressThread progressThread;

    /** Makes an engine that owns {@code btls} from now on. */
    public Engine(EngineConfig config, List<Btl> btls, ActiveMessageHandler activeMessages) {
        PendingWork pendingWork = new PendingWork();
        this.btls = List.copyOf(btls);
        this.progress =
                new Progress(lock, btls, pendingWork, config.spinNanos(), config.heavilyOversubscribed(), this::crash);
        this.unlockedWork = new UnlockedWork(lock, progress);
        this.shared = new Peer.Shared(
                config,
                matcher,
                pendingWork,
                unlockedWork,
                new DeviceCopies(pendingWork),
                new PendingGates(pendingWork),
                new SuspectedPeers(),
                activeMessages);
        this.failures = new PeerFailureHandler(peers, matcher, shared.gates(), progress);
        this.shutdown = new Shutdown(peers, shared, progress, failures, btls);
        this.failStop = new FailStop(lock, shutdown, unlockedWork);
        this.quiesce = new Quiesce(this, lock, peers, matcher, failures);
        this.ownMessages = new OwnMessages(lock, matcher, progress, failures);
        this.streamOrder = new StreamOrder(this, shared);
        this.fastPath = new RecvFastPath(lock, peers, shared, progress);
    }

    /**
     * Introduces a rank, this one included, and returns its id. Ids count up from 0.
     *
     * @param credit that rank's {@link EngineConfig#creditPerPeer}
     */
    public int addPeer(Btl btl, byte[] address, long credit) {
        try (var _ = lock.hold()) {
            Peer peer = new Peer(peers.nextId(), shared, btl, address, credit);
            peers.add(peer);
            return peer.id;
        }
    }

    /**
     * Starts the thread that keeps the engine answering its peers while no caller polls.
     *
     * @param overlaps whether it also drives nonblocking operations at full speed
     * @param onCrash told on that thread, without the lock, if the engine has had to stop itself
     */
    public void startProgressThread(String threadName, boolean overlaps, Consumer<String> onCrash) {
        ProgressThread thread =
                new ProgressThread(threadName, this, lock, progress, shared.suspects(), failStop, overlaps, onCrash);
        thread.start();
        progressThread = thread;
        failStop.delegateTo(thread);
    }

    /** Has a callback run with every poll from now on, or tells it at once that the engine has stopped. */
    public void attach(ProgressCallback callback) {
        try (var _ = lock.hold()) {
            Failure stop = failures.isStopped() ? failures.failureOf(ANY_SOURCE) : null;
            if (stop == null) {
                progress.attach(callback);
            } else {
                callback.onStop(stop.cause());
            }
        }
    }

    /** Says which peers send in a context, so that other peers' failures spare its receives. Null forgets it. */
    public void setSenders(long context, @Nullable IntPredicate senders) {
        try (var _ = lock.hold()) {
            failures.setSenders(context, senders);
        }
    }

    /** Says who hears of the messages that {@link #closeContext} and {@link Quiesce#stopReceiving} discard. */
    public void setDiscardListener(DiscardListener listener) {
        try (var _ = lock.hold()) {
            matcher.setListener(listener);
        }
    }

    /**
     * Learns that no further receive will be posted in a context. Its unmatched messages are discarded, now and as they
     * arrive, which returns their credit. The sender of a long one hears of that by {@link Send#refusal}.
     */
    public void closeContext(long context) {
        lock.lock();
        try {
            if (!failures.isStopped()) {
                matcher.closeContext(context);
            }
        } catch (RuntimeException | Error e) {
            crash(e);
        } finally {
            lock.unlock();
        }
    }

    /** Takes the engine's lock, which also guards each {@link ProgressCallback}. Nothing slow may run under it. */
    public void lock() {
        lock.lock();
    }

    /** Takes the lock for a {@code try} statement. */
    public EngineLock hold() {
        return lock.hold();
    }

    public boolean tryLock(Duration limit) {
        return lock.tryLock(limit.toNanos());
    }

    public void unlock() {
        lock.unlock();
    }

    /**
     * Has the calling thread, which holds the lock, run {@code work} as soon as it has released the lock entirely, and
     * afterwards {@code then} with the lock again. A stopping engine waits for work that has begun, and skips work that
     * has not, but {@code then} runs in any case. If either throws, the engine stops.
     */
    public void runUnlocked(Runnable work, Runnable then) {
        unlockedWork.add(work, then);
    }

    /** Registers memory with the fabrics that will carry it, until its range ends. */
    public void pin(BufferRange range) {
        try (var _ = lock.hold()) {
            for (Btl btl : btls) {
                if (!failures.isStopping()) {
                    btl.pin(range);
                }
            }
        }
    }

    /** Sends a message if that needs no waiting at all. Returns false if it does, and then nothing has been sent. */
    @DontInline
    public boolean trySend(int peer, long context, int tag, long headerData, Memory memory, long offset, long length) {
        lock.lock();
        try {
            return trySendEagerly(peers.get(peer), context, tag, headerData, memory, offset, length);
        } catch (IllegalStateException reportedByTheGeneralPath) {
            return false;
        } finally {
            lock.unlock();
        }
    }

    /** Starts a send, and returns null if it has already succeeded. */
    @DontInline
    public @Nullable Send send(
            int peer, long context, int tag, long headerData, Memory memory, long offset, long length, SendMode mode) {
        lock.lock();
        try {
            Peer to = peers.get(peer);
            try {
                if (!mode.synchronous && trySendEagerly(to, context, tag, headerData, memory, offset, length)) {
                    return null;
                }
            } catch (IllegalStateException gone) {
                return Send.withoutBuffer(peer, context, tag);
            }
            // A rank that only sends has not read the credit that came back, which may lie behind other frames.
            for (int polls = 0; polls < POLLS_FOR_CREDIT && to.sendQueue.lacksOnlyCredit(length); polls++) {
                if (progress.poll() == 0) {
                    break;
                }
            }
            Send send = pool.takeSend(mode.blocking);
            send.begin(peer, context, tag, memory, offset, length, mode.blocking);
            send.queue(headerData, mode.synchronous);
            start(send, UnexpectedHeader.NONE, mode.blocking);
            return send;
        } finally {
            lock.unlock();
        }
    }

    /**
     * Receives the peer's next message if it fits, and has this tag and header data. A call tries this before {@link
     * #receive}.
     *
     * @param limitNanos how long it may wait for the message. It never waits for more than some milliseconds
     * @return the length of the message, or {@link #NOT_RECEIVED}
     */
    public long tryReceiveNext(
            int source,
            long context,
            int tag,
            long headerData,
            Memory memory,
            long offset,
            long length,
            long limitNanos) {
        return fastPath.receive(source, context, tag, headerData, memory, offset, length, limitNanos);
    }

    /** Starts a receive. */
    @DontInline
    public Receive receive(
            int source, long context, int tag, Memory memory, long offset, long length, boolean blocking) {
        lock.lock();
        try {
            Receive receive = pool.takeReceive(blocking);
            receive.begin(source, context, tag, memory, offset, length, blocking);
            start(receive, UnexpectedHeader.NONE, blocking);
            return receive;
        } finally {
            lock.unlock();
        }
    }

    /** Starts to receive a message that {@link #probe} claimed. */
    public Receive receive(ProbeResult probed, Memory memory, long offset, long length, boolean blocking) {
        lock.lock();
        try {
            probed.checkClaimed();
            Receive receive = pool.takeReceive(blocking);
            receive.begin(probed.peer(), 0, probed.tag(), memory, offset, length, blocking);
            start(receive, matcher.take(probed), blocking);
            return receive;
        } finally {
            lock.unlock();
        }
    }

    /** Takes back a nonblocking receive that has succeeded, and that nobody will look at again. Needs the lock. */
    public void reuse(Receive receive) {
        pool.reuse(receive);
    }

    /** Finds the message that a receive would match now, without polling, and claims it if asked to. */
    public @Nullable ProbeResult probe(int source, long context, int tag, boolean claim) {
        try (var _ = lock.hold()) {
            return failures.isStopped() ? null : matcher.probe(context, source, tag, claim);
        }
    }

    public OwnMessages ownMessages() {
        return ownMessages;
    }

    public StreamOrder streamOrder() {
        return streamOrder;
    }

    /** Whether a send or receive is pending and, as far as this side has heard, has no counterpart. */
    public boolean isUnmatched(Operation operation) {
        try (var _ = lock.hold()) {
            return !operation.isDone()
                    && (operation instanceof Send send
                            ? send.stage != Send.Stage.MATCHED
                            : matcher.isPosted((Receive) operation));
        }
    }

    /** Withdraws an operation if it is unmatched. A send whose RTS has gone stays pending until its peer answers. */
    public void cancel(Operation operation) {
        try (var _ = lock.hold()) {
            if (operation.hasEnded()) {
                return;
            }
            if (failures.isStopping() && !(operation instanceof ServiceRequest)) {
                // An Error may have struck while it was between two of the engine's lists, where stopping missed it.
                failures.failIfStopped(operation);
            } else if (operation instanceof Send send) {
                peers.get(send.peer).rndv.cancel(send);
            } else if (operation instanceof Receive receive && matcher.withdraw(receive)) {
                operation.complete(CompletionStatus.CANCELLED);
            }
            progress.wakeSleepers();
        }
    }

    /**
     * Ends a cancelled send whose peer has not answered. Should a receive match it after all, that receive fails. A
     * receive that waits for its sender's stream tries to {@linkplain HeldPayloads give its message back}.
     */
    public void detach(Operation operation) {
        try (var _ = lock.hold()) {
            if (operation instanceof Send send && !send.isDone() && !failures.isStopping()) {
                send.detach();
            } else if (operation instanceof Receive receive && receive.awaitsOffer && !receive.isDone()) {
                peers.get(receive.peer).held.unmatch(receive);
            }
        }
    }

    /**
     * Fails the unmatched sends to a peer in one of its contexts. If the peer is this rank, the receives fail too, and
     * the context is closed as by {@link #closeContext}, except that the listener is not told.
     */
    public void revoke(int peer, long context, String cause) {
        try (var _ = lock.hold()) {
            failures.revoke(peers.get(peer), context, cause);
        }
    }

    /** Has waiting threads check again what they wait for. */
    public void wake() {
        try (var _ = lock.hold()) {
            progress.wakeSleepers();
        }
    }

    /** Has the sleeping threads of a peer on this host check again what they wait for. */
    public void wake(int peer) {
        try (var _ = lock.hold()) {
            peers.get(peer).wake();
        }
    }

    /** Whether a waiting thread may spin, which it does not on an oversubscribed host. */
    public boolean spins() {
        return shared.config().spinNanos() > 0;
    }

    /**
     * Sends up to {@link #MAX_ACTIVE_MESSAGE_BYTES} to a peer's {@link ActiveMessageHandler}. It overtakes only sends
     * that are not done.
     */
    public void sendActiveMessage(int peer, long context, byte[] bytes) {
        try (var _ = lock.hold()) {
            peers.get(peer).sendBytes(FrameLayout.ACTIVE_MESSAGE, context, bytes);
        }
    }

    /** Whether frames for a peer are queued because its channel is full. */
    public boolean isBacklogged(int peer) {
        try (var _ = lock.hold()) {
            return peers.get(peer).sendQueue.isBacklogged();
        }
    }

    /** Makes a bounded amount of progress, and returns how much work that was. */
    public int poll() {
        lock.lock();
        try {
            // A ring hands over only one frame after a lull.
            int work = progress.poll();
            return work == 0 ? 0 : work + progress.poll();
        } finally {
            lock.unlock();
        }
    }

    /** As {@link Progress#pause}. */
    public boolean pause(long start, boolean peersCopy) {
        return progress.pause(start, Long.MAX_VALUE, peersCopy);
    }

    /** Makes progress until {@code awaited} is done. */
    public WaitResult await(Awaitable awaited, long timeoutNanos) {
        return progress.await(awaited, timeoutNanos);
    }

    /**
     * As {@link #await}, for a caller whose last wait timed out, and who need not start by spinning again. Among many
     * parked threads it may wait beyond the timeout, for up to {@code limitNanos} in all.
     */
    public WaitResult awaitFurther(Awaitable awaited, long timeoutNanos, long limitNanos) {
        return progress.awaitFurther(awaited, timeoutNanos, limitNanos);
    }

    public EngineDump dump() {
        return new EngineDump(peers, failures, btls, shared);
    }

    /** Whether the engine runs and no peer has failed. */
    public boolean isHealthy() {
        return failures.losses() == 0;
    }

    /** Starts at 0, and grows whenever a peer fails or the engine stops. */
    public int losses() {
        return failures.losses();
    }

    /**
     * Learns that the program has recovered from a peer's failure, so that it no longer cuts {@link #quiesce} short.
     */
    public void acknowledge(int peer) {
        try (var _ = lock.hold()) {
            failures.acknowledge(peer);
        }
    }

    /** What has become of a peer, or for {@link #ANY_SOURCE} of the first to fail. Null if all is well. */
    public @Nullable Failure failureOf(int peer) {
        try (var _ = lock.hold()) {
            return failures.failureOf(peer);
        }
    }

    /** Learns that a peer has closed. Receives that wait for it stay pending, since they may yet be cancelled. */
    public void peerLeft(int peer) {
        removePeer(new Failure(CompletionStatus.PEER_LEFT, peer, Failure.CLOSED_RANK));
    }

    /** Learns that a peer has failed, and fails every operation that might need it. */
    public void peerFailed(int peer, String cause) {
        removePeer(new Failure(CompletionStatus.PEER_FAILED, peer, cause));
    }

    /**
     * Makes one attempt at {@link #peerLeft} or {@link #peerFailed}. It returns false, and must be repeated, while the
     * peer may still be copying to this rank's memory. Those two methods wait for that, without the lock.
     */
    public boolean tryRemovePeer(Failure why) {
        lock.lock();
        try {
            return failures.tryRemove(why);
        } catch (RuntimeException | Error e) {
            crash(e);
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** The steps by which the engine closes in good order, before {@link #close}. */
    public Quiesce quiesce() {
        return quiesce;
    }

    /** Closes the transports and fails every operation, present and future. */
    public void stop(String cause) {
        while (!tryStop(cause)) {
            PeerFailureHandler.pauseForPeer();
        }
    }

    /** Makes one attempt at {@link #stop}, which must be repeated until it returns true. */
    public boolean tryStop(String cause) {
        lock.lock();
        try {
            if (!shutdown.tryStop(cause)) {
                return false;
            }
            failStop.onStopped();
            return true;
        } catch (RuntimeException | Error e) {
            crash(e);
            return true;
        } finally {
            lock.unlock();
        }
    }

    /**
     * Stops the engine because an error has struck a call at an unknown point, and returns that error for the call to
     * throw. Nothing touches any buffer afterwards. Every call that starts or awaits an operation must catch {@link
     * Error} and come here, without the lock. This works with a full heap and at the end of the stack.
     */
    public Error stopAfter(Error error) {
        failStop.stopAndWait(error, false);
        return error;
    }

    /** As {@link #stop}, and also ends the progress thread. */
    public void close(String cause) {
        stop(cause);
        if (progressThread != null) {
            progressThread.end();
        }
        shared.deviceCopies().close();
    }

    /** Whether no operation is under way. Needs the lock. */
    boolean isIdle() {
        return !matcher.hasPosted()
                && peers.all().stream().allMatch(Peer::isQuiet)
                && shared.gates().isEmpty()
                && shared.deviceCopies().isIdle();
    }

    private boolean trySendEagerly(
            Peer to, long context, int tag, long headerData, Memory memory, long offset, long length) {
        boolean sent = to.sendQueue.trySendEagerly(context, tag, headerData, memory, offset, length);
        if (sent && to.isSelf) {
            progress.wakeSleepers();
        }
        return sent;
    }

    /** Needs the lock. */
    void start(Operation operation, long claimed, boolean blocking) {
        if (failures.failIfStopped(operation)) {
            return;
        }
        if (!blocking && progressThread != null) {
            progressThread.onNonblockingStart();
        }
        try {
            if (operation instanceof Send send) {
                peers.get(send.peer).send(send);
            } else if (!match((Receive) operation, claimed)) {
                return;
            }
            if (peers.get(operation.peer).isSelf) {
                progress.wakeSleepers();
            }
        } catch (RuntimeException | Error e) {
            // The operation may be in some of the engine's lists and not in others, and its buffer must not be touched
            // once its caller has thrown.
            crash(e);
            failures.failIfStopped(operation);
        }
    }

    /** Returns false if the receive has no message yet. */
    private boolean match(Receive receive, long claimed) {
        if (claimed != UnexpectedHeader.NONE) {
            matcher.consumeClaimed(claimed, receive);
        } else if (!matcher.tryMatch(receive)) {
            if (!failures.failIfSourceFailed(receive)) {
                matcher.post(receive);
            }
            return false;
        }
        return true;
    }

    private void removePeer(Failure why) {
        while (!tryRemovePeer(why)) {
            PeerFailureHandler.pauseForPeer();
        }
    }

    /** Needs the lock. */
    private void crash(Throwable cause) {
        failStop.stopAndWait(cause, true);
    }
}
