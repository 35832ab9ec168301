package mpi;

/** What an error does: it ends the job, or is thrown as an {@link MPIException}. The constants are in {@link MPI}. */
public final class Errhandler {
    static final Errhandler FATAL = new Errhandler("ERRORS_ARE_FATAL");
    static final Errhandler ABORT = new Errhandler("ERRORS_ABORT");
    static final Errhandler RETURN = new Errhandler("ERRORS_RETURN");

    private final String name;

    private Errhandler(String name) {
        this.name = name;
    }

    @Override
    public String toString() {
        return name;
    }
}
