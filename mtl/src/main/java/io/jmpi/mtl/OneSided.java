package io.jmpi.mtl;

import org.jspecify.annotations.Nullable;

/** An access to a window, which a {@link Service} carries out and ends, and which is awaited like any operation. */
public final class OneSided extends Operation {
    private final @Nullable OneSided whole;
    private long partsLeft = 1;
    private Outcome verdict = Outcome.DONE;
    private String why = "";

    public OneSided(int target) {
        this(target, null);
    }

    private OneSided(int target, @Nullable OneSided whole) {
        this.whole = whole;
        begin(target, 0, Engine.ANY_TAG, NO_MEMORY, 0, 0, false);
    }

    /** Makes an access that has yet to start end with the last of that many {@linkplain #part parts}. */
    public void divide(long parts) {
        partsLeft = parts;
    }

    public OneSided part() {
        return new OneSided(peer, this);
    }

    /** Needs the engine's lock, as does {@link #end(Outcome, String)}. */
    public void end() {
        end(Outcome.DONE, "");
    }

    public void end(Outcome outcome, String cause) {
        if (verdict == Outcome.DONE) {
            verdict = outcome;
            why = cause;
        }
        if (--partsLeft == 0) {
            if (verdict == Outcome.DONE) {
                complete(verdict);
            } else {
                fail(verdict, peer, why);
            }
            if (whole != null) {
                whole.end(verdict, why);
            }
        }
    }
}
