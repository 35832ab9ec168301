package io.jmpi;

/**
 * An operation needs a rank that has died, thrown an exception, aborted or left the job. {@link RecoveryCalls} shows
 * how the other ranks can go on.
 */
public final class PeerFailedException extends MpiException {
    private static final long serialVersionUID = 1L;

    /** The rank that is gone. */
    private final int rank;

    /**
     * Makes the exception.
     *
     * @param rank the rank that is gone, as numbered in {@link Mpi#world}
     * @param message which operation failed, and what became of that rank
     */
    public PeerFailedException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** {@return the rank that is gone, as numbered in {@link Mpi#world}} */
    public int rank() {
        return rank;
    }
}
