package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.mtl.ActiveMessageHandler;
import io.jmpi.mtl.Engine;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the disagreements over collectives that no call of this rank has reported by the time that it closes. It also
 * hears the signals for all communicators that the rank has closed. Thread-safe, by the engine's lock.
 *
 * <p>A closed communicator is remembered only until its {@link HistoryComparison} is complete.
 */
public final class ClosingCheck implements ActiveMessageHandler {
    private final Engine engine;

    /** The communicators that are open or wait for a neighbour's summary, by their collective context. */
    private final Map<Long, MismatchDetector> undecided = new LinkedHashMap<>();

    private @Nullable String firstFinding;
    private long findings;

    public ClosingCheck(Engine engine) {
        this.engine = engine;
    }

    /** Tells the neighbours what was called on each open communicator. The drain's fence sees that they hear it. */
    public void beforeDrain() {
        locked(() -> undecided.values().forEach(agreement -> agreement.comparison.close()));
    }

    /** Takes note of the ranks that have left or failed, which a stopped engine no longer tells. */
    public void afterDrain() {
        locked(() -> undecided.values().forEach(agreement -> agreement.comparison.noteDepartures()));
    }

    /** Called once the engine has stopped, so that every summary that this rank has acknowledged counts. */
    public void throwIfRanksDisagreed() {
        locked(() -> {
            undecided.values().forEach(this::decide);
            undecided.clear();
            if (firstFinding != null) {
                throw new MpiException(firstFinding
                        + (findings > 1 ? ". They also disagree on " + (findings - 1) + " more communicators" : "")
                        + ". All ranks must make the same collective calls in the same order");
            }
        });
    }

    @Override
    public void onActiveMessage(int peer, long context, byte[] bytes) {
        MismatchDetector agreement = undecided.get(context);
        if (!MismatchDetector.answerForClosed(engine, peer, bytes) && agreement != null) {
            agreement.onActiveMessage(peer, context, bytes);
            decideIfComplete(context, agreement);
        }
    }

    void open(long context, MismatchDetector agreement) {
        locked(() -> undecided.put(context, agreement));
    }

    /** A second call does nothing. */
    void close(long context) {
        locked(() -> {
            MismatchDetector agreement = undecided.get(context);
            if (agreement != null) {
                agreement.comparison.close();
                decideIfComplete(context, agreement);
            }
        });
    }

    /** How many communicators it remembers. */
    public int remembered() {
        engine.lock();
        try {
            return undecided.size();
        } finally {
            engine.unlock();
        }
    }

    private void decideIfComplete(long context, MismatchDetector agreement) {
        agreement.comparison.noteDepartures();
        if (agreement.comparison.isComplete()) {
            undecided.remove(context);
            decide(agreement);
        }
    }

    private void decide(MismatchDetector agreement) {
        String finding = agreement.comparison.finding();
        if (finding != null && findings++ == 0) {
            firstFinding = finding;
        }
    }

    private void locked(Runnable step) {
        engine.lock();
        try {
            step.run();
        } finally {
            engine.unlock();
        }
    }
}
