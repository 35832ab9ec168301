package io.jmpi.mtl;

/** Hears what peers pass to {@link Engine#sendActiveMessage}. */
@FunctionalInterface
public interface ActiveMessageHandler {
    /** Called with the engine's lock held. May send active messages, but must neither wait nor poll. */
    void onActiveMessage(int peer, long context, byte[] bytes);
}
