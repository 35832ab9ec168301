package io.jmpi.runtime.window;

import io.jmpi.btl.CompletionStatus;

/** Why an operation on a window failed. */
record RmaError(CompletionStatus failure, String cause) {
    /** Whether it may be the first sign of its target's death. */
    boolean pointsToPeer() {
        return failure != CompletionStatus.BUFFER_FREED && failure != CompletionStatus.ACCESS_FAILED;
    }
}
