package io.jmpi.train;

import org.jspecify.annotations.Nullable;

/**
 * Thrown if training cannot go on, even with fewer ranks. A program may recover from an {@link io.jmpi.MpiException}
 * and try again, but after this exception it should stop and report the message.
 */
public sealed class TrainingException extends RuntimeException permits CheckpointException {
    private static final long serialVersionUID = 1L;

    TrainingException(String message) {
        super(message);
    }

    TrainingException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
