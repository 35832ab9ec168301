package io.jmpi.mtl;

/** When a send may end, and whether its thread waits for that. See {@link Engine} for what blocking implies. */
public enum SendMode {
    BLOCKING(true, false),
    BLOCKING_SYNCHRONOUS(true, true),
    NONBLOCKING(false, false),
    NONBLOCKING_SYNCHRONOUS(false, true);

    final boolean blocking;
    final boolean synchronous;

    SendMode(boolean blocking, boolean synchronous) {
        this.blocking = blocking;
        this.synchronous = synchronous;
    }

    public boolean isBlocking() {
        return blocking;
    }
}
