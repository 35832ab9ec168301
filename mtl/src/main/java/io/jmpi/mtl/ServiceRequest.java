package io.jmpi.mtl;

import io.jmpi.btl.CompletionStatus;

/**
 * Work that a layer above the engine carries out and ends, such as a collective or an access to a window. A thread
 * awaits it like a send or a receive.
 */
public abstract non-sealed class ServiceRequest extends Operation {
    /**
     * Begins the work.
     *
     * @param confined whether only the calling thread can advance it
     */
    @SuppressWarnings("this-escape") // Operation's methods call no code of a subclass
    protected ServiceRequest(int peer, boolean confined) {
        begin(peer, 0, Engine.ANY_TAG, NO_MEMORY, 0, 0, false);
        if (confined) {
            confineToCurrentThread();
        }
    }

    /** Ends the work and wakes the thread that waits for it. The caller holds the engine's lock. */
    protected final void finish(CompletionStatus status, String cause) {
        fail(status, peer, cause);
    }
}
