package io.jmpi.mtl;

/** Why nothing more will come from a peer. */
public record Absence(Kind kind, int peer, String cause) {
    /** The cause of a peer that has {@link Kind#LEFT} the job. */
    public static final String CLOSED_RANK = "it closed its Mpi";

    /** The cause of a peer that has {@link Kind#LEFT} only the communicator in question. */
    public static final String CLOSED_COMMUNICATOR = "it closed the communicator";

    /** How the peer came to be out of reach. */
    public enum Kind {
        LEFT,
        FAILED,
        /** It is this rank's own engine that has stopped. */
        STOPPED
    }
}
