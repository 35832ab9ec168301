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
import java.util.function.Consumer;

/** Runs a rank's windows inside its engine's progress: polls their transports, and acts on other ranks' notes. */
public final class WindowService implements ProgressCallback {
    private static final int NOTES_PER_POLL = 64;

    /** Windows that are abandoned within this time of each other are taken to have the same cause. */
    private static final long SAME_CAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    final RankContext rank;
    final Engine engine;
    final Transports transports;
    final AmOrigin errands;

    private final AmTarget agent;
    private final Map<Long, WindowCore> windows = new HashMap<>();
    private final ArrayDeque<Letter> inbox = new ArrayDeque<>();

    /** Memory that a frozen peer could still reach, and that is therefore kept for as long as the rank lives. */
    private final List<LocalRegion> quarantined = new ArrayList<>();

    private final AtomicLong abandonmentsHeard = new AtomicLong();

    private volatile boolean inDemand;
    private long lastWindow;
    private boolean polling;
    private boolean stopped;
    private volatile long lastAbandonment = System.nanoTime() - SAME_CAUSE_NANOS;
    private volatile long lastConsequence = lastAbandonment;

    private record Letter(int sender, AmHeader note) {}

    private WindowService(RankContext rank, Transports transports) {
        this.rank = rank;
        this.engine = rank.engine();
        this.transports = transports;
        this.errands = new AmOrigin(engine);
        this.agent = new AmTarget(engine);
    }

    public static WindowService start(RankContext rank, RmaTransports choice) {
        WindowService service;
        try {
            service = new WindowService(rank, new Transports(choice));
        } catch (SystemException e) {
            throw new MpiException("rank " + rank.rank() + " cannot make windows: " + e.getMessage(), e);
        }
        rank.contexts().listen(AmHeader.SIGNALS, (sender, _, bytes) -> service.onSignal(sender, bytes));
        rank.waits()
                .setLockWaits(action -> service.windows.values().forEach(window -> window.locks.forEachWait(action)));
        rank.engine().attach(service);
        return service;
    }

    @Override
    public int poll() {
        if (polling || !(inDemand || !inbox.isEmpty())) {
            return 0;
        }
        polling = true;
        try {
            int work = transports.poll();
            for (int notes = 0; notes < NOTES_PER_POLL && !inbox.isEmpty(); notes++, work++) {
                Letter letter = inbox.remove();
                act(letter.sender, letter.note);
            }
            return work + agent.poll() + errands.poll();
        } finally {
            polling = false;
        }
    }

    /** A provider serves a peer's access only while it is polled, and wakes nobody. */
    @Override
    public long longestSleepNanos() {
        return inDemand && transports.hasFabric() ? 0 : Long.MAX_VALUE;
    }

    @Override
    public boolean isInDemand() {
        return inDemand;
    }

    @Override
    public void onDeparture(int peer, String cause) {
        inbox.removeIf(letter -> letter.sender == peer);
        Failure absence = engine.failureOf(peer);
        transports.disconnect(peer, cause, absence != null && absence.status() == CompletionStatus.PEER_LEFT);
        errands.failAll(each -> each == peer, cause);
        agent.dropAll(each -> each == peer);
        windows.values().forEach(window -> window.locks.release(peer));
    }

    @Override
    public void onStop(String cause) {
        stopped = true;
        inbox.clear();
        transports.close();
        errands.failAll(_ -> true, cause);
        agent.dropAll(_ -> true);
        List.copyOf(windows.values()).forEach(window -> window.dismantle(true));
        quarantined.forEach(LocalRegion::close);
        quarantined.clear();
    }

    long nextWindow() {
        return ++lastWindow;
    }

    void add(long number, WindowCore window) {
        windows.put(number, window);
        inDemand = true;
    }

    void remove(long number) {
        windows.remove(number);
        inDemand = !windows.isEmpty();
    }

    /**
     * Takes memory back from the peers.
     *
     * @param quiet whether they are known to have ended their accesses. A provider may abort over one that comes late
     */
    void retire(LocalRegion region, boolean quiet) {
        if (quiet || stopped || region.isRevocable()) {
            region.close();
        } else {
            quarantined.add(region);
        }
    }

    /** Records that a window was abandoned, here or by another rank. Needs no lock. */
    void noteAbandonment() {
        lastAbandonment = System.nanoTime();
    }

    /** Records that this rank's exception follows from another rank's. */
    void noteConsequence() {
        noteAbandonment();
        lastConsequence = lastAbandonment;
    }

    /** Counts the notes by which ranks have abandoned windows. */
    long abandonmentsHeard() {
        return abandonmentsHeard.get();
    }

    boolean isAwaitingCause() {
        return System.nanoTime() - lastConsequence < SAME_CAUSE_NANOS;
    }

    boolean hasJustAbandoned() {
        return System.nanoTime() - lastAbandonment < SAME_CAUSE_NANOS;
    }

    /** Acting on a note may send a message, which a listener must not. */
    private void onSignal(int sender, byte[] bytes) {
        AmHeader note = AmHeader.decode(bytes);
        if (note != null) {
            inbox.add(new Letter(sender, note));
        }
    }

    private void act(int sender, AmHeader note) {
        WindowCore window = windows.get(note.window());
        switch (note.type()) {
            case DONE, REFUSED -> errands.onAnswer(sender, note);
            case CANCEL -> agent.onCancel(sender, note.errand());
            case PUT, GET, UPDATE, FETCH, SWAP -> {
                Bytes place = window == null ? null : window.regions.bytesAt(note.address(), note.length());
                agent.onAccess(sender, note, place);
            }
            default -> {
                if (note.type() == AmHeader.Type.ABANDON) {
                    abandonmentsHeard.incrementAndGet();
                }
                Consumer<AmHeader> answer = reply -> engine.sendActiveMessage(sender, AmHeader.SIGNALS, reply.encode());
                if (window == null) {
                    answer.accept(note.refused("the target has closed the window"));
                } else {
                    window.onRequest(sender, note, answer);
                }
            }
        }
    }
}
