package io.jmpi.mtl;

import io.jmpi.mtl.progress.EngineLock;
import io.jmpi.mtl.progress.Progress;

/** Tells a rank what would become of a message to itself, so that it can decide whether the message needs a copy. */
public final class OwnMessages {
    private static final int POLLS_FOR_OWN_MESSAGES = 4;

    private final EngineLock lock;
    private final Matcher matcher;
    private final Progress progress;
    private final PeerFailureHandler failures;

    OwnMessages(EngineLock lock, Matcher matcher, Progress progress, PeerFailureHandler failures) {
        this.lock = lock;
        this.matcher = matcher;
        this.progress = progress;
        this.failures = failures;
    }

    /** Whether a posted receive is sure to take a message that this rank now sent to itself. */
    public boolean isExpected(int self, long context, int tag) {
        try (var _ = lock.hold()) {
            return matcher.hasPosted(context, self, tag)
                    && takeInOwnMessages()
                    && matcher.hasPosted(context, self, tag);
        }
    }

    /** Whether an earlier message from this rank to itself might match a receive that it now posted. */
    public boolean mayHaveUnexpected(int self, long context, int tag) {
        try (var _ = lock.hold()) {
            return !takeInOwnMessages() || matcher.probe(context, self, tag, false) != null;
        }
    }

    /** Returns false if some may still be on their way, which only a poll without any work rules out. */
    private boolean takeInOwnMessages() {
        for (int polls = 0; polls < POLLS_FOR_OWN_MESSAGES; polls++) {
            if (progress.poll() == 0) {
                return !failures.isStopped();
            }
        }
        return false;
    }
}
