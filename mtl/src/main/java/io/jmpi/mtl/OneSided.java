package io.jmpi.mtl;

/** An access to a window, which a {@link Service} carries out and ends, and which is awaited like any operation. */
public final class OneSided extends Operation {
    public OneSided(int target) {
        begin(target, 0, Engine.ANY_TAG, NO_MEMORY, 0, 0, false);
    }

    /** Needs the engine's lock, as does {@link #end(Outcome, String)}. */
    public void end() {
        complete(Outcome.DONE);
    }

    public void end(Outcome failure, String cause) {
        fail(failure, peer, cause);
    }
}
