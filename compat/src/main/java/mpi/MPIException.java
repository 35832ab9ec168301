package mpi;

import org.jspecify.annotations.Nullable;

/**
 * Reports that a call has failed, if the error handler is {@link MPI#ERRORS_RETURN}. Its cause is the exception that
 * jmpi threw. It is unchecked, so a program may declare it, as those for Open MPI do, or leave it out, as those for
 * MVAPICH2-J do.
 *
 * {@snippet :
 * MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
 * try {
 *     MPI.COMM_WORLD.send(new int[1], 1, MPI.INT, MPI.COMM_WORLD.getSize(), 0);
 * } catch (MPIException e) {
 *     System.out.println(e.getErrorClass() == MPI.ERR_RANK); // true
 * }
 * }
 */
public final class MPIException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** One of the error classes of {@link MPI}, or 0 in an exception that the program has made. */
    private final int errorClass;

    /**
     * Makes an exception with the error class 0.
     *
     * @param message what went wrong
     */
    public MPIException(String message) {
        super(message);
        this.errorClass = MPI.SUCCESS;
    }

    /**
     * Wraps another exception, with the error class 0.
     *
     * @param cause what went wrong
     */
    public MPIException(Throwable cause) {
        super(cause);
        this.errorClass = MPI.SUCCESS;
    }

    MPIException(int errorClass, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    /**
     * Returns the error code, which in jmpi is always the error class.
     *
     * @return the same as {@link #getErrorClass}
     */
    public int getErrorCode() {
        return errorClass;
    }

    /**
     * Tells what kind of error this is ({@code MPI_Error_class}).
     *
     * @return a constant such as {@link MPI#ERR_RANK}, or 0 in an exception that the program has made
     */
    public int getErrorClass() {
        return errorClass;
    }
}
