package io.jmpi.mtl;

/** Why nothing more will come from a peer. */
public record Absence(Kind kind, int peer, String cause) {
    /** How the peer came to be out of reach. */
    public enum Kind {
        LEFT,
        FAILED,
        /** It is this rank's own engine that has stopped. */
        STOPPED
    }
}
