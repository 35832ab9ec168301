package io.jmpi.btl.rma;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.Failure;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Is told how an operation ended, exactly once for each operation that it was given to. Nothing touches the
 * operation's local memory afterwards. One instance may serve any number of operations, as a counter does.
 *
 * <p>It is called before the operation's own call returns, or from {@link RmaBtl#poll}, {@link RmaPeer#tryDisconnect},
 * {@link RmaBtl#tryCutOff} or {@link RmaBtl#close}. It must not throw, nor call the transport.
 */
public interface Completion {
    /** The operation has taken effect at the target, and what it fetched is in place. */
    void completed();

    /** Any part of the operation may have taken effect. */
    void failed(CompletionStatus status, String cause);

    /** Reports either outcome. Null means that the operation has completed. */
    default void ended(@Nullable Failure failure) {
        if (failure == null) {
            completed();
        } else {
            failed(failure.status(), failure.cause());
        }
    }

    /** Reports what a copy to or from the operation's local memory threw. */
    default void failedLocally(RuntimeException thrown) {
        failed(CompletionStatus.BUFFER_FREED, Objects.requireNonNullElse(thrown.getMessage(), thrown.toString()));
    }
}
