package io.jmpi.train;

import org.jspecify.annotations.Nullable;

/**
 * Thrown if a checkpoint cannot be written or read, is damaged, or holds other tensors than the program's. When a save
 * or a load fails, all ranks get the same message.
 */
public final class CheckpointException extends TrainingException {
    private static final long serialVersionUID = 1L;

    CheckpointException(String message) {
        super(message);
    }

    CheckpointException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
