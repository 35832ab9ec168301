package io.jmpi.mtl;

/** Hears of each message that the engine drops because no receive can take it any more. It holds the engine's lock. */
@FunctionalInterface
public interface DiscardListener {
    void onDiscarded(long context, int source, int tag);
}
