package io.jmpi.compat.base;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static io.jmpi.compat.base.ErrorClass.ERR_COUNT;
import static io.jmpi.compat.base.ErrorClass.ERR_OTHER;
import static io.jmpi.compat.base.ErrorClass.ERR_TRUNCATE;
import static io.jmpi.compat.base.ErrorClass.ERR_UNSUPPORTED_OPERATION;

import io.jmpi.TruncatedException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An error with its MPI class, on its way to the error handler of the call that it ends. */
public final class MpiError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorClass errorClass;

    MpiError(ErrorClass errorClass, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    public static MpiError unsupported(String what, String cure) {
        return ERR_UNSUPPORTED_OPERATION.error("jmpi does not support " + what + "; " + cure);
    }

    /** The class of anything that this layer or the runtime throws. */
    public static ErrorClass classOf(RuntimeException failure) {
        return switch (failure) {
            case MpiError error -> error.errorClass;

            case TruncatedException _ -> ERR_TRUNCATE;
            case IllegalArgumentException _,
                    IndexOutOfBoundsException _,
                    NullPointerException _,
                    ArithmeticException _ -> ERR_ARG;
            default -> ERR_OTHER;
        };
    }

    public static String messageOf(RuntimeException failure) {
        return Objects.requireNonNullElseGet(failure.getMessage(), failure::toString);
    }

    /** The same failure under another class. */
    public static MpiError as(ErrorClass errorClass, RuntimeException failure) {
        return errorClass.error(messageOf(failure), failure);
    }

    /** Throws if the thread is interrupted. A collective that throws here has not begun, and can be made again. */
    public static void checkNotInterrupted(String call) {
        if (Thread.currentThread().isInterrupted()) {
            throw ERR_OTHER.error(call + " was interrupted", new InterruptedException());
        }
    }

    public static int checkCount(int count) {
        if (count < 0) {
            throw ERR_COUNT.error("a count of " + count + " is negative; give 0 or more");
        }
        return count;
    }
}
