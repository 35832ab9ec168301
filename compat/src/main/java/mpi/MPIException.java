package mpi;

import org.jspecify.annotations.Nullable;

/**
 * An error that a call returns, under {@link MPI#ERRORS_RETURN}. Its cause is what jmpi threw. It is unchecked, so a
 * program may declare it, as those for Open MPI do, or leave it out, as those for MVAPICH2-J do.
 */
public final class MPIException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int errorClass;

    public MPIException(String message) {
        super(message);
        this.errorClass = MPI.SUCCESS;
    }

    public MPIException(Throwable cause) {
        super(cause);
        this.errorClass = MPI.SUCCESS;
    }

    MPIException(int errorClass, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    /** The same as the class. */
    public int getErrorCode() {
        return errorClass;
    }

    /** A constant such as {@link MPI#ERR_RANK}, or 0 in an exception that the program has made. */
    public int getErrorClass() {
        return errorClass;
    }
}
