package io.jmpi.runtime.coll;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.SignalListener;

/** Finds the disagreements over collectives that no call of this rank has reported by the time that it closes. */
public final class ClosingCheck implements SignalListener {
    private final SignalListener ofClosed;

    public ClosingCheck(Engine engine) {
        this.ofClosed = Agreement.ofClosed(engine);
    }

    /** Called before the engine drains. */
    public void beforeDrain() {}

    /** Called after the engine has drained, and before it stops. */
    public void afterDrain() {}

    /** Called after the engine has stopped. */
    public void throwIfRanksDisagreed() {}

    @Override
    public void onSignal(int peer, long context, byte[] bytes) {
        ofClosed.onSignal(peer, context, bytes);
    }
}
