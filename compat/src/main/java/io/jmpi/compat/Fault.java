package io.jmpi.compat;

import static mpi.MPI.ERR_ARG;
import static mpi.MPI.ERR_COUNT;
import static mpi.MPI.ERR_OTHER;
import static mpi.MPI.ERR_TRUNCATE;
import static mpi.MPI.ERR_UNSUPPORTED_OPERATION;
import static mpi.MPI.SUCCESS;

import io.jmpi.TruncatedException;
import java.util.Objects;
import mpi.MPIException;
import org.jspecify.annotations.Nullable;

/** An error with its MPI class, on its way to the error handler of the call that it ends. */
public final class Fault extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int errorClass;

    public Fault(int errorClass, String message) {
        this(errorClass, message, null);
    }

    public Fault(int errorClass, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    public static Fault unsupported(String what, String cure) {
        return new Fault(ERR_UNSUPPORTED_OPERATION, "jmpi does not support " + what + "; " + cure);
    }

    /** The class of anything that this layer or the runtime throws. */
    public static int classOf(RuntimeException trouble) {
        return switch (trouble) {
            case Fault fault -> fault.errorClass;
            case MPIException raised when raised.getErrorClass() != SUCCESS -> raised.getErrorClass();
            case TruncatedException _ -> ERR_TRUNCATE;
            case IllegalArgumentException _,
                    IndexOutOfBoundsException _,
                    NullPointerException _,
                    ArithmeticException _ -> ERR_ARG;
            default -> ERR_OTHER;
        };
    }

    public static String messageOf(RuntimeException trouble) {
        return Objects.requireNonNullElseGet(trouble.getMessage(), trouble::toString);
    }

    /** The same trouble under another class. */
    public static Fault as(int errorClass, RuntimeException trouble) {
        return new Fault(errorClass, messageOf(trouble), trouble);
    }

    /** Throws if the thread is interrupted. A collective that throws here has not begun, and can be made again. */
    public static void checkNotInterrupted(String call) {
        if (Thread.currentThread().isInterrupted()) {
            throw new Fault(ERR_OTHER, call + " was interrupted", new InterruptedException());
        }
    }

    public static int checkCount(int count) {
        if (count < 0) {
            throw new Fault(ERR_COUNT, "a count of " + count + " is negative; give 0 or more");
        }
        return count;
    }
}
