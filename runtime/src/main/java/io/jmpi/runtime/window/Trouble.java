package io.jmpi.runtime.window;

import io.jmpi.btl.rma.Completion;

/** Why an operation on a window failed. */
record Trouble(Completion.Failure failure, String cause) {
    /** Whether it may be the first sign of its target's death. */
    boolean pointsToPeer() {
        return failure != Completion.Failure.LOCAL_MEMORY && failure != Completion.Failure.REFUSED;
    }
}
