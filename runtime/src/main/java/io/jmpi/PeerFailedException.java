package io.jmpi;

/** An operation needs a rank that has died, thrown, aborted or left the job. */
public final class PeerFailedException extends MpiException {
    private static final long serialVersionUID = 1L;

    private final int rank;

    public PeerFailedException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** The rank that is gone, as numbered in {@code Mpi.world()}. */
    public int rank() {
        return rank;
    }
}
