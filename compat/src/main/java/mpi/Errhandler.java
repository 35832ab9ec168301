package mpi;

/**
 * Says what happens when a call fails: the job ends, or the call throws an {@link MPIException}. The handlers are the
 * constants {@link MPI#ERRORS_ARE_FATAL}, {@link MPI#ERRORS_ABORT} and {@link MPI#ERRORS_RETURN}. Each communicator,
 * window and file has its own, and other calls use that of {@link MPI#COMM_WORLD}.
 */
public final class Errhandler {
    static final Errhandler FATAL = new Errhandler("ERRORS_ARE_FATAL");
    static final Errhandler ABORT = new Errhandler("ERRORS_ABORT");
    static final Errhandler RETURN = new Errhandler("ERRORS_RETURN");

    private final String name;

    private Errhandler(String name) {
        this.name = name;
    }

    /**
     * Names the handler.
     *
     * @return the name of its constant
     */
    @Override
    public String toString() {
        return name;
    }
}
