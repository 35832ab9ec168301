package io.jmpi.mtl;

/** Hears what peers pass to {@link Engine#signal}. */
@FunctionalInterface
public interface SignalListener {
    /** Called with the engine's lock held. May send signals, but must neither wait nor poll. */
    void onSignal(int peer, long context, byte[] bytes);
}
