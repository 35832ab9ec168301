package io.jmpi.runtime.coll;

import io.jmpi.MpiException;
import io.jmpi.mtl.ActiveMessageHandler;
import io.jmpi.mtl.Engine;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the disagreements over collectives that no call of this rank has reported by the time that it closes. It also
 * handles the active messages for all communicators that the rank has closed. Thread-safe, by the engine's lock.
 *
 * <p>A closed communicator is remembered only until its {@link HistoryComparison} is complete.
 */
public final class ClosingCheck implements ActiveMessageHandler {
    private final Engine engine;

    /** The communicators that are open or wait for a neighbour's summary, by their collective context. */
    private final Map<Long, MismatchDetector> undecided = new LinkedHashMap<>();

    private @Nullable String firstFinding;
    private long findings;

    ClosingCheck(Engine engine) {
        this.engine = engine;
    }

    /** Tells the neighbours what was called on each open communicator. The flush at close delivers that. */
    public void beforeQuiesce() {
        try (var _ = engine.hold()) {
            undecided.values().forEach(detector -> detector.comparison.close());
        }
    }

    /** Takes note of the ranks that have left or failed, since a stopped engine no longer reports them. */
    public void afterQuiesce() {
        try (var _ = engine.hold()) {
            undecided.values().forEach(detector -> detector.comparison.noteDepartures());
        }
    }

    /** Called once the engine has stopped, so that every summary that this rank has acknowledged counts. */
    public void throwIfRanksDisagreed() {
        try (var _ = engine.hold()) {
            undecided.values().forEach(this::decide);
            undecided.clear();
            if (firstFinding != null) {
                throw new MpiException(firstFinding
                        + (findings > 1 ? ". They also disagree on " + (findings - 1) + " more communicators" : "")
                        + ". All ranks must make the same collective calls in the same order");
            }
        }
    }

    @Override
    public void onActiveMessage(int peer, long context, byte[] bytes) {
        MismatchDetector detector = undecided.get(context);
        if (!MismatchDetector.answerForClosed(engine, peer, bytes) && detector != null) {
            detector.onActiveMessage(peer, context, bytes);
            decideIfComplete(context, detector);
        }
    }

    void open(long context, MismatchDetector detector) {
        try (var _ = engine.hold()) {
            undecided.put(context, detector);
        }
    }

    /** A second call does nothing. */
    void close(long context) {
        try (var _ = engine.hold()) {
            MismatchDetector detector = undecided.get(context);
            if (detector != null) {
                detector.comparison.close();
                decideIfComplete(context, detector);
            }
        }
    }

    /** How many communicators it remembers. */
    public int remembered() {
        try (var _ = engine.hold()) {
            return undecided.size();
        }
    }

    private void decideIfComplete(long context, MismatchDetector detector) {
        detector.comparison.noteDepartures();
        if (detector.comparison.isComplete()) {
            undecided.remove(context);
            decide(detector);
        }
    }

    private void decide(MismatchDetector detector) {
        String finding = detector.comparison.finding();
        if (finding != null && findings++ == 0) {
            firstFinding = finding;
        }
    }
}
