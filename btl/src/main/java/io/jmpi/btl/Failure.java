package io.jmpi.btl;

/**
 * Why an operation failed, or why nothing more will come from a peer.
 *
 * @param peer the rank that the failure concerns
 * @param cause a phrase that can follow a colon in a message for the user
 */
public record Failure(CompletionStatus status, int peer, String cause) {
    /** The cause of a peer that has left the job. */
    public static final String CLOSED_RANK = "it closed its Mpi";

    /** The cause of a peer that has left only the communicator in question. */
    public static final String CLOSED_COMMUNICATOR = "it closed the communicator";
}
