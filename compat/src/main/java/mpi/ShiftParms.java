package mpi;

/** The two ranks that {@link CartComm#shift} finds. */
public final class ShiftParms {
    private final int source;
    private final int destination;

    ShiftParms(int source, int destination) {
        this.source = source;
        this.destination = destination;
    }

    /**
     * Returns the rank to receive from.
     *
     * @return that rank, or {@link MPI#PROC_NULL} beyond the edge of the grid
     */
    public int getRankSource() {
        return source;
    }

    /**
     * Returns the rank to send to.
     *
     * @return that rank, or {@link MPI#PROC_NULL} beyond the edge of the grid
     */
    public int getRankDest() {
        return destination;
    }
}
