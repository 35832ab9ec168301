package io.jmpi.runtime.window;

import io.jmpi.MpiException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.progress.ProgressCallback;
import io.jmpi.runtime.comm.RankContext;
import io.jmpi.runtime.wireup.RmaTransports;
import io.jmpi.sys.SystemException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Runs a rank's windows inside its engine's progress: polls their transports, and acts on active messages. */
public final class WindowService implements ProgressCallback {
    private static final int MESSAGES_PER_POLL = 64;

    /** How often to check whether a peer has left memory that is being taken back. */
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** Windows that are abandoned within this time of each other are taken to have the same cause. */
    private static final long SAME_CAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    final RankContext rank;
    final Engine engine;
    final Transports transports;
    final AmOrigin amOrigin;

    private final AmTarget amTarget;
    private final Map<Long, WindowCore> windows = new HashMap<>();
    private final ArrayDeque<InboundAm> inbox = new ArrayDeque<>();

    /** The peers that have left or failed, and may still be in the middle of an access to this rank's memory. */
    private final List<Failure> departing = new ArrayList<>();

    /** Memory that has left its window, while a peer may still be in the middle of accessing it. */
    private final List<LocalRegion> retiring = new ArrayList<>();

    /** Memory that a frozen peer could still reach, and that is therefore kept for as long as the rank lives. */
    private final List<LocalRegion> quarantined = new ArrayList<>();

    /** How often a rank has told this one that it abandons a window. */
    final AtomicLong abandonmentsHeard = new AtomicLong();

    /** Whether the engine has begun to cut the transports off, after which nothing else may call them. */
    boolean stopping;

    private volatile boolean inDemand;
    private long lastWindow;
    private boolean polling;
    private boolean stopped;
    private volatile long lastAbandonment = System.nanoTime() - SAME_CAUSE_NANOS;
    private volatile long lastConsequence = lastAbandonment;

    private record InboundAm(int sender, AmHeader header) {}

    private WindowService(RankContext rank, Transports transports) {
        this.rank = rank;
        this.engine = rank.engine();
        this.transports = transports;
        this.amOrigin = new AmOrigin(engine);
        this.amTarget = new AmTarget(engine);
    }

    public static WindowService start(RankContext rank, RmaTransports choice) {
        WindowService service;
        try {
            service = new WindowService(rank, new Transports(choice));
        } catch (SystemException e) {
            throw new MpiException("rank " + rank.rank() + " cannot make windows: " + e.getMessage(), e);
        }
        rank.contexts.listen(AmHeader.CONTEXT, (sender, _, bytes) -> service.onActiveMessage(sender, bytes));
        rank.hangReports.setLockWaits(
                action -> service.windows.values().forEach(window -> window.locks.forEachWait(action)));
        rank.engine().attach(service);
        return service;
    }

    @Override
    public int poll() {
        if (polling || (!inDemand && inbox.isEmpty())) {
            return 0;
        }
        polling = true;
        try {
            int work = transports.poll();
            for (int count = 0; count < MESSAGES_PER_POLL && !inbox.isEmpty(); count++, work++) {
                InboundAm message = inbox.remove();
                act(message.sender, message.header);
            }
            return work + amTarget.poll() + amOrigin.poll() + (isReclaiming() ? reclaim() : 0);
        } finally {
            polling = false;
        }
    }

    /** A provider serves a peer's access only while it is polled, and cannot wake a sleeping thread. */
    @Override
    public long longestSleepNanos() {
        return inDemand && transports.hasFabric() ? 0 : isReclaiming() ? RETRY_NANOS : Long.MAX_VALUE;
    }

    @Override
    public boolean isInDemand() {
        return inDemand;
    }

    @Override
    public void onDeparture(int peer, String cause) {
        inbox.removeIf(message -> message.sender == peer);
        Failure departure = engine.failureOf(peer);
        departing.add(new Failure(departure == null ? CompletionStatus.PEER_FAILED : departure.status(), peer, cause));
        reclaim();
        amOrigin.failAll(each -> each == peer, cause);
    }

    @Override
    public boolean tryCutOff() {
        stopping = true;
        return transports.tryCutOff();
    }

    @Override
    public void onStop(String cause) {
        stopped = true;
        inbox.clear();
        departing.clear();
        transports.close();
        amOrigin.failAll(_ -> true, cause);
        // The engine has waited for the accesses to devices, each of which releases its own memory.
        var _ = amTarget.tryDropAll(_ -> true);
        List.copyOf(windows.values()).forEach(window -> window.dismantle(true));
        retiring.removeIf(LocalRegion::tryClose);
        quarantined.removeIf(LocalRegion::tryClose);
    }

    /** Returns this rank's number for the window. */
    long add(WindowCore window) {
        windows.put(++lastWindow, window);
        inDemand = true;
        return lastWindow;
    }

    void remove(long number) {
        windows.remove(number);
        inDemand = !windows.isEmpty() || isReclaiming();
    }

    /**
     * Begins to take memory back from the peers. It is not safe to reuse while {@link #isReclaiming} is true.
     *
     * @param quiet whether they are known to have ended their accesses. A late access may make a provider abort
     */
    void retire(LocalRegion region, boolean quiet) {
        region.quarantined = !quiet && !stopped && !region.isRevocable();
        retiring.add(region);
        if (stopped || !stopping) {
            reclaim();
        }
    }

    /** Whether a peer that is gone, or an access to retired memory, may still touch this rank's memory. */
    boolean isReclaiming() {
        return !departing.isEmpty() || !retiring.isEmpty();
    }

    /** Records that a window was abandoned, here or by another rank. Needs no lock. */
    void recordAbandonment() {
        lastAbandonment = System.nanoTime();
    }

    /** Records that this rank's exception follows from another rank's. */
    void recordConsequence() {
        recordAbandonment();
        lastConsequence = lastAbandonment;
    }

    /** Whether this rank has just thrown an exception that follows from another rank's. */
    boolean isAwaitingCause() {
        return System.nanoTime() - lastConsequence < SAME_CAUSE_NANOS;
    }

    boolean hasJustAbandoned() {
        return System.nanoTime() - lastAbandonment < SAME_CAUSE_NANOS;
    }

    /** Checks whether the peers have left the memory that is being taken back. Returns how many waits have ended. */
    private int reclaim() {
        int ended = 0;
        for (Failure departure : List.copyOf(departing)) {
            int peer = departure.peer();
            boolean out =
                    transports.tryDisconnect(peer, departure.cause(), departure.status() == CompletionStatus.PEER_LEFT);
            // A lock may pass on only when its holder can no longer write to the memory that it guards.
            if (amTarget.tryDropAll(each -> each == peer) && out && departing.remove(departure)) {
                List.copyOf(windows.values()).forEach(window -> window.locks.release(peer));
                ended++;
            }
        }
        int before = retiring.size();
        retiring.removeIf(
                region -> region.quarantined ? region.tryWithdraw() && quarantined.add(region) : region.tryClose());
        inDemand = !windows.isEmpty() || isReclaiming();
        return ended + before - retiring.size();
    }

    /** Only queues the message. Acting on it may send another, which a handler must not do. */
    private void onActiveMessage(int sender, byte[] bytes) {
        AmHeader header = AmHeader.decode(bytes);
        if (header != null) {
            inbox.add(new InboundAm(sender, header));
        }
    }

    private void act(int sender, AmHeader header) {
        WindowCore window = windows.get(header.window());
        switch (header.type()) {
            case DONE, REFUSED -> amOrigin.onAnswer(sender, header);
            case CANCEL -> amTarget.onCancel(sender, header.id());
            case PUT, GET, UPDATE, FETCH, SWAP ->
                amTarget.onAccess(sender, header, window == null ? null : window.regions.bytesFor(header));
            default -> {
                if (header.type() == AmHeader.Type.ABANDON) {
                    abandonmentsHeard.incrementAndGet();
                }
                if (window == null) {
                    header.refused(WindowCore.CLOSED).sendTo(sender, engine);
                } else {
                    window.onRequest(sender, header);
                }
            }
        }
    }
}
