package io.jmpi.it.random;

import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.TruncatedException;
import java.util.EnumSet;
import java.util.Set;
import mpi.MPIException;

/** How a call ended. */
enum Outcome {
    DONE,
    /** The call threw one of the exceptions for misuse. */
    REFUSED,
    TRUNCATED,
    TIMED_OUT,
    INTERRUPTED,
    CANCELLED,
    FAILED;

    /** Classifies an exception of either API, or throws it again if no fault may cause one like it. */
    static Outcome of(RuntimeException thrown) {
        return switch (thrown instanceof MPIException ? thrown.getCause() : thrown) {
            case TruncatedException _ -> TRUNCATED;
            case MpiTimeoutException _ -> TIMED_OUT;
            case MpiException e -> e.getCause() instanceof InterruptedException ? INTERRUPTED : FAILED;
            case Operator.Failure _ -> FAILED;
            case IllegalArgumentException _, IllegalStateException _, IndexOutOfBoundsException _ -> REFUSED;
            case io.jmpi.compat.base.MpiError _ -> REFUSED;
            case null, default -> throw thrown;
        };
    }

    /** How a call may end if this fault strikes it. */
    static Set<Outcome> after(Fault.Kind fault) {
        return switch (fault) {
            case BAD_ARGUMENT -> EnumSet.of(REFUSED);
            case TRUNCATION -> EnumSet.of(TRUNCATED);
            case TIMEOUT -> EnumSet.of(DONE, TIMED_OUT);
            case CANCEL -> EnumSet.of(DONE, CANCELLED);
            case INTERRUPT -> EnumSet.of(DONE, INTERRUPTED);
            case THROWING_OPERATOR, REVOCATION -> EnumSet.of(DONE, FAILED);
            case CLOSED_ARENA, SHORTENED_FILE, SHORTENED_WINDOW -> EnumSet.of(DONE, REFUSED, FAILED);
        };
    }
}
