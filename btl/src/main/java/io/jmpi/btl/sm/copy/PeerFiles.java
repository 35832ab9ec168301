package io.jmpi.btl.sm.copy;

/** Unused, and kept only until {@code SharedHeap} stops naming it. */
public final class PeerFiles {
    public void close() {}
}
