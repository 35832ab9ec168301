package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;

import io.jmpi.MpiException;
import io.jmpi.TruncatedException;
import io.jmpi.compat.base.ErrorClass;
import io.jmpi.compat.base.MpiError;
import java.lang.reflect.Field;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The error handler of one communicator, window or file. Every exception that a call throws goes through one. */
final class Errors {
    /** Also serves the calls that have no object with a handler. */
    static final Errors WORLD = new Errors(Errhandler.FATAL);

    /** A rank that has lost a peer waits this long before it aborts, so that the peer's error is reported first. */
    private static final long CULPRIT_FIRST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private volatile Errhandler handler;

    Errors(Errhandler handler) {
        this.handler = handler;
    }

    /** A copy, for an object that inherits this handler. */
    Errors inherited() {
        return new Errors(handler);
    }

    Errhandler handler() {
        return handler;
    }

    void setHandler(@Nullable Errhandler other) throws MPIException {
        if (other == null) {
            throw raise(ERR_ARG.error("the error handler is null; give ERRORS_RETURN or ERRORS_ARE_FATAL"));
        }
        handler = other;
    }

    <T extends @Nullable Object> T call(Supplier<T> body) throws MPIException {
        try {
            return body.get();
        } catch (RuntimeException e) {
            throw raise(e);
        }
    }

    void run(Runnable body) throws MPIException {
        try {
            body.run();
        } catch (RuntimeException e) {
            throw raise(e);
        }
    }

    /** Ends the job, or returns the exception to throw. Outside of Init and Finalize there is no job to end. */
    MPIException raise(RuntimeException failure) {
        // One public call may be made of others, whose exception has its class already.
        int errorClass = failure instanceof MPIException raised && raised.getErrorClass() != MPI.SUCCESS
                ? raised.getErrorClass()
                : MpiError.classOf(failure).code;
        MPIException exception =
                new MPIException(errorClass, nameOf(errorClass) + ": " + MpiError.messageOf(failure), failure);
        if (isFatal()) {
            if (failure instanceof MpiException && !(failure instanceof TruncatedException)) {
                LockSupport.parkNanos(CULPRIT_FIRST_NANOS);
            }
            abort(errorClass, exception.getMessage());
        }
        return exception;
    }

    /** {@code MPI_Comm_call_errhandler} and the like, which succeed if the handler returns. */
    void invoke(int errorCode) {
        if (isFatal()) {
            abort(errorCode, nameOf(errorCode) + " was given to callErrhandler");
        }
    }

    private boolean isFatal() {
        return !handler.equals(Errhandler.RETURN) && Session.isRunning();
    }

    private void abort(int errorClass, @Nullable String message) {
        String place = StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::toStackTraceElement)
                        .filter(frame -> !frame.getClassName().matches("mpi\\.[^.]*|java\\..*"))
                        .findFirst())
                .map(frame -> ", at " + frame)
                .orElse("");
        Session.universe()
                .abort(errorClass, message + place + " (" + handler + " ends the job; ERRORS_RETURN would throw)");
    }

    private static String nameOf(int errorClass) {
        for (Field field : MPI.class.getFields()) {
            try {
                if (field.getName().startsWith("ERR_") && field.getInt(null) == errorClass) {
                    return "MPI_" + field.getName();
                }
            } catch (IllegalAccessException e) {
                throw new LinkageError(field.toString(), e);
            }
        }
        // Open MPI's Java API, and so the class MPI, has no constant for some classes.
        for (ErrorClass each : ErrorClass.values()) {
            if (each.code == errorClass) {
                return "MPI_" + each;
            }
        }
        return "error " + errorClass;
    }
}
